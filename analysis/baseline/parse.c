#include "analysis/baseline/syntax.h"
#include "analysis/typed_lines.h"
#include "common/hash.h"
#include "common/io.h"
#include "common/text.h"
#include "common/utf.h"

#include <ctype.h>
#include <fcntl.h>
#include <strings.h>

#define SYNTAX "expected `ASSEMBLY: CALLER -> CALLEE #1 | VERDICT`"
#define REWRITE "write the file again with `inlinewatch baseline`"
#define QUOTED_MAX 60

struct parser {
	struct baseline *baseline;
	unsigned line;
	bool has_title;
	bool has_mode;
};

static int quoted_length(const char *text)
{
	return (int)utf8_prefix_length(text, strnlen(text, QUOTED_MAX));
}

/* Ends `text` at the first separator, and returns what follows that; or NULL. */
static char *split(char *text, const char *separator)
{
	char *found = strstr(text, separator);

	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(separator);
}

/* What follows the word, in any letter case; or NULL. */
static char *after(char *text, const char *word)
{
	return strncasecmp(text, word, strlen(word)) == 0 ? text_trim(text + strlen(word)) : NULL;
}

/* NULL if there is nothing but space. */
static const char *keep(struct parser *parser, char *text)
{
	text = text ? text_trim(text) : NULL;
	return text && *text ? arena_strdup(&parser->baseline->arena, text) : NULL;
}

static int parse_title(struct parser *parser, const char *format, struct error *error)
{
	uint64_t number;

	if (!text_to_u64(format, UINT32_MAX, &number) || number != BASELINE_FORMAT)
		return error_set(error, -EINVAL,
				 "this release reads baselines of format %d, not `%.*s`",
				 BASELINE_FORMAT, quoted_length(format), format);
	parser->has_title = true;
	return 0;
}

static int parse_mode(struct parser *parser, const char *name, struct error *error)
{
	enum process_mode mode = 0;

	while (mode_names[mode] && strcasecmp(name, mode_names[mode]) != 0)
		mode++;
	if (!mode_names[mode])
		return error_set(error, -EINVAL,
				 "the mode is tiered, untiered or analyze, not `%.*s`",
				 quoted_length(name), name);
	if (parser->has_mode && mode != parser->baseline->mode)
		return error_set(error, -EINVAL, "an earlier line names another mode; " REWRITE);
	parser->has_mode = true;
	parser->baseline->mode = mode;
	return 0;
}

static int parse_comment(struct parser *parser, char *text, struct error *error)
{
	struct baseline *baseline = parser->baseline;
	char *value;

	if ((value = after(text, BASELINE_TITLE)))
		return parse_title(parser, value, error);
	if ((value = after(text, BASELINE_MODE)))
		return parse_mode(parser, value, error);
	if ((value = after(text, BASELINE_ASSEMBLY)) && *value)
		LIST_ADD(&baseline->arena, baseline->assemblies, keep(parser, value));
	value = after(text, BASELINE_RUNTIME);
	if (value && baseline->runtime && !text_equal(value, baseline->runtime))
		return error_set(error, -EINVAL, "an earlier line names another runtime; " REWRITE);
	if (value)
		baseline->runtime = keep(parser, value);
	return 0;
}

static int parse_fact(char *text, struct baseline_verdict *verdict, struct error *error)
{
	const char *callee_size = after(text, BASELINE_CALLEE_SIZE);
	const char *size_text = callee_size ?: after(text, BASELINE_CALLER_SIZE);
	uint64_t size;

	if (size_text && text_to_u64(size_text, UINT32_MAX, &size)) {
		*(callee_size ? &verdict->callee_il_size : &verdict->caller_il_size) =
			(int64_t)size;
		verdict->has_facts = true;
		return 0;
	}
	for (const struct baseline_word *word = baseline_words; word->text; word++) {
		if (strcasecmp(text, word->text) != 0)
			continue;
		verdict->callee_flags |= word->callee_flag;
		verdict->call_flags |= word->call_flag;
		verdict->marks |= word->mark;
		return 0;
	}
	return error_set(error, -EINVAL, "`%.*s` means nothing between the braces",
			 quoted_length(text), text);
}

static int parse_facts(char *text, struct baseline_verdict *verdict, struct error *error)
{
	char *rest = split(text, "}");
	int result = 0;

	if (!rest)
		return error_set(error, -EINVAL, "a `{` is not closed");
	if (*text_trim(rest))
		return error_set(error, -EINVAL, "expected `|` or the line's end after `}`");
	for (char *fact; result == 0 && (fact = strtok_r(text, " ", &text));)
		result = parse_fact(fact, verdict, error);
	return result;
}

static int parse_verdict(struct parser *parser, char *text, struct baseline_site *site,
			 struct error *error)
{
	struct baseline_verdict verdict = { 0 };
	char *facts = split(text, "{");
	char *reason = split(text, ": ");
	char *word = text_trim(text);
	char *callee = split(word, " ");

	verdict.inlined = strcasecmp(word, "inlined") == 0;
	if (!verdict.inlined && strcasecmp(word, "refused") != 0)
		return error_set(error, -EINVAL,
				 "a verdict is inlined, refused, " BASELINE_UNREPORTED
				 " or " BASELINE_NOT_OPTIMIZED ", not `%.*s`",
				 quoted_length(word), word);
	if (callee && *text_trim(callee) && !strchr(callee, '('))
		return error_set(error, -EINVAL,
				 "`%.*s` is no method; a reason follows the verdict after `: `",
				 quoted_length(callee), callee);
	if (site->verdicts.count == BASELINE_VERDICTS_MAX)
		return error_set(error, -EINVAL, "more than %d verdicts", BASELINE_VERDICTS_MAX);
	verdict.callee = keep(parser, callee) ?: site->target;
	verdict.reason = verdict.inlined ? NULL : keep(parser, reason);

	int result = facts ? parse_facts(facts, &verdict, error) : 0;
	LIST_ADD(&parser->baseline->arena, site->verdicts, verdict);
	return result;
}

static int parse_verdicts(struct parser *parser, char *text, struct baseline_site *site,
			  struct error *error)
{
	int result = 0;

	text = text_trim(text);
	site->is_optimized = strcasecmp(text, BASELINE_NOT_OPTIMIZED) != 0;
	if (!site->is_optimized || strcasecmp(text, BASELINE_UNREPORTED) == 0)
		return 0;
	for (char *part; result == 0 && (part = strsep(&text, "|"));) {
		char *root = after(text_trim(part), BASELINE_ROOT);

		if (root && site->verdicts.count > 0)
			LIST_ADD(&parser->baseline->arena,
				 site->verdicts.items[site->verdicts.count - 1].roots,
				 keep(parser, root));
		else
			result = parse_verdict(parser, part, site, error);
	}
	LIST_FOREACH (verdict, site->verdicts)
		baseline_sort_names(&verdict->roots);
	return result;
}

static int parse_names(struct parser *parser, char *text, struct baseline_site *site,
		       struct error *error)
{
	char *nth_text = split(text, "#");
	char *target = split(text, "->");
	char *caller = split(text, ": ");
	uint64_t nth = 1;

	if (!target || strstr(target, "->"))
		return error_set(error, -EINVAL, "there is %s `->`: " SYNTAX,
				 target ? "more than one" : "no");
	site->assembly = keep(parser, text);
	site->caller = keep(parser, caller);
	site->target = keep(parser, target);
	if (!site->assembly || !site->caller || !site->target)
		return error_set(error, -EINVAL, "a name is missing: " SYNTAX);
	if (nth_text && (!text_to_u64(text_trim(nth_text), INT32_MAX, &nth) || nth == 0))
		return error_set(error, -EINVAL, "the calls are numbered from #1: " SYNTAX);
	site->nth = (int64_t)nth;
	return 0;
}

/* A merge that keeps both sides may repeat a line. */
static int parse_site(struct parser *parser, char *text, struct error *error)
{
	struct baseline_site site = { .line = parser->line };
	char *verdicts = split(text, "|");
	bool added;

	if (!verdicts)
		return error_set(error, -EINVAL, "there is no `|`: " SYNTAX);
	if (parse_names(parser, text, &site, error) < 0 ||
	    parse_verdicts(parser, verdicts, &site, error) < 0)
		return -EINVAL;

	const struct baseline_site *kept = baseline_ensure(parser->baseline, &site, &added);
	if (!added && !baseline_verdicts_agree(kept, &site))
		return error_set(error, -EINVAL,
				 "line %u gives this call another verdict; keep one, or " REWRITE,
				 kept->line);
	return 0;
}

static bool is_conflict_marker(const char *text)
{
	static const char *const markers[] = { "<<<<<<<", "|||||||", "=======", ">>>>>>>" };

	for (size_t i = 0; i < ARRAY_LENGTH(markers); i++) {
		if (text_starts_with(text, markers[i]))
			return true;
	}
	return false;
}

/* A '#' before a digit and before the verdicts numbers the call. */
static void drop_comment(char *text)
{
	char *mark = strchr(text, '#');

	if (mark && isdigit((unsigned char)mark[1]) && !memchr(text, '|', (size_t)(mark - text)))
		mark = strchr(mark + 1, '#');
	if (mark)
		*mark = '\0';
}

static int parse_line(struct parser *parser, char *text, struct error *error)
{
	if (*text == '#')
		return parse_comment(parser, text_trim(text + 1), error);
	if (is_conflict_marker(text))
		return error_set(error, -EINVAL,
				 "this is the marker of a merge conflict; resolve it, or " REWRITE);
	drop_comment(text);
	if (!typed_line_is_utf8(text))
		return error_set(error, -EINVAL, "this line is not UTF-8; save the file as UTF-8");
	return *text ? parse_site(parser, text, error) : 0;
}

static const char *missing_heading(const struct parser *parser)
{
	if (!parser->has_title)
		return BASELINE_TITLE;
	if (!parser->has_mode)
		return BASELINE_MODE;
	return parser->baseline->runtime ? NULL : BASELINE_RUNTIME;
}

int baseline_parse(const char *path, struct span content, struct baseline *baseline,
		   struct error *error)
{
	AUTO_BUFFER struct buffer room = { 0 };
	AUTO_BUFFER struct buffer line = { 0 };
	struct parser parser = { .baseline = baseline };
	struct span text = utf8_of_file(content, &room);
	struct span taken;

	baseline->path = arena_strdup(&baseline->arena, path);
	baseline->hash = hash_fast(content.data, content.size);
	for (parser.line = 1; span_line(&text, &taken); parser.line++) {
		typed_line_clean(taken, &line);
		if (parse_line(&parser, text_trim(line.data), error) < 0) {
			error_prefix(error, "%s:%u", path, parser.line);
			return -EINVAL;
		}
	}
	if (missing_heading(&parser))
		return error_set(error, -EINVAL, "%s: no line starts with `# %s`; " REWRITE, path,
				 missing_heading(&parser));
	return 0;
}

int baseline_read(const char *path, struct baseline *baseline, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	int result = text_equal(path, "-")
			     ? io_read_all(STDIN_FILENO, BASELINE_FILE_MAX, &content)
			     : io_read_file(AT_FDCWD, path, BASELINE_FILE_MAX, &content);

	if (result == -EFBIG)
		return error_set(error, result, "%s: a baseline may have at most %zu MiB", path,
				 BASELINE_FILE_MAX >> 20);
	if (result == -ENOENT)
		return error_set(error, result,
				 "there is no baseline %s; write one with `inlinewatch baseline`",
				 path);
	if (result < 0)
		return error_set(error, result, "cannot read %s: %s", path, strerror(-result));
	return baseline_parse(path, buffer_span(&content), baseline, error);
}
