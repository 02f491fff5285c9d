#include "analysis/explain/method_lines.h"

#include "analysis/naming/naming_syntax.h"
#include "common/text.h"
#include "dotnet/source/source_tokens.h"

#define LINES_ADDED_MAX 30

static const char *without_indent(const char *line)
{
	return line + strspn(line, " \t");
}

static bool ends_with_any(const struct source_text *text, int64_t line, const char *const *endings)
{
	AUTO_SOURCE_TOKENS struct source_tokens tokens = { 0 };

	source_tokenize(text, (struct extent){ { line, 1 }, { line + 1, 1 } }, &tokens);
	for (; *endings; endings++)
		if (source_token_is(&tokens, tokens.count - 1, *endings))
			return true;
	return false;
}

static bool holds_only_attributes(const struct source_text *text, int64_t line)
{
	static const char *const attribute_ends[] = { "]", NULL };

	return *without_indent(source_text_line(text, line)) == '[' &&
	       ends_with_any(text, line, attribute_ends);
}

/* The name that a declaration would hold: Count for get_Count, Cart for Cart..ctor. */
static char *declared_name(const char *printed_name)
{
	struct segments segments = { .count = 0 };
	struct slice name = { "", 0 };

	segments_split(slice_of(printed_name), &segments);
	for (size_t i = 0; i < segments.count; i++) {
		struct slice next = segments.items[i].name;

		if (!slice_cut_prefix(&next, ".") && !(slice_is(next, "MoveNext") && i > 0 &&
						       segments.items[i - 1].parameters.start))
			name = next;
	}
	if (slice_cut_prefix(&name, "op_"))
		return xstrdup("operator");
	if (!slice_cut_prefix(&name, "get_"))
		slice_cut_prefix(&name, "set_");
	return xstrndup(name.start, name.length);
}

/* The nearest line with the name that is not itself a statement, as a recursive call would be. */
static int64_t find_declaration(const struct source_text *text, int64_t first, const char *name)
{
	static const char *const member_ends[] = { "}", NULL };
	int64_t found = first;

	for (int64_t line = first; line > 0 && line > first - LINES_ADDED_MAX; line--) {
		const char *code = without_indent(source_text_line(text, line));

		if (line < first && ends_with_any(text, line, member_ends))
			break;
		if (!strstr(code, name) || text_starts_with(code, "//"))
			continue;
		found = line;
		if (line < first || strstr(code, "=>") || strchr(code, '{'))
			break;
	}
	while (found > 1 && holds_only_attributes(text, found - 1))
		found--;
	return found;
}

/* Where the braces that are open after the last statement close. */
static int64_t find_end(const struct source_text *text, struct line_range range)
{
	AUTO_SOURCE_TOKENS struct source_tokens tokens = { 0 };
	int64_t last = range.last;

	source_tokenize(text,
			(struct extent){ { range.first, 1 }, { range.last + LINES_ADDED_MAX, 1 } },
			&tokens);
	for (size_t i = 0; i < tokens.count && tokens.items[i].extent.start.line <= range.last;
	     i++) {
		size_t partner = tokens.items[i].partner;

		if (source_token_is(&tokens, i, "{") && partner < tokens.count &&
		    tokens.items[partner].extent.start.line > last)
			last = tokens.items[partner].extent.start.line;
	}
	return last;
}

int64_t method_declaration_line(const struct source_text *text, int64_t first_statement,
				const char *printed_name)
{
	AUTO_FREE char *name = declared_name(printed_name);

	return find_declaration(text, first_statement, name);
}

struct line_range method_lines(const struct source_text *text, struct line_range statements,
			       const char *printed_name)
{
	struct line_range range = statements;

	if (text->line_count == 0 || range.first < 1)
		return statements;
	if (range.last > (int64_t)text->line_count)
		range.last = (int64_t)text->line_count;
	range.first = method_declaration_line(text, range.first, printed_name);
	range.last = find_end(text, range);
	return range;
}
