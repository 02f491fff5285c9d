#include "cli/try/attribute.h"

#include "common/text.h"
#include "dotnet/source/source_tokens.h"

#include <sys/param.h>

#define SERVICES "System.Runtime.CompilerServices"
#define LINES_BEFORE 200
#define BLANKS " \t"

/* The tokens end where the statement starts, so every bracket around it is still open. */
struct placing {
	const struct source_text *source;
	const struct attribute_request *request;
	struct source_tokens tokens;
	struct edits *edits;
	struct arena *arena;
};

/* The tokens of a declaration, up to the { or => of its body. */
struct header {
	size_t start;
	size_t first_word; /* after the attributes */
	size_t end;
	size_t depth;
};

static struct header header_before(const struct source_tokens *tokens, size_t end, size_t depth)
{
	struct header header = { .start = end, .depth = depth };

	while (header.start > 0 && tokens->items[header.start - 1].depth >= depth &&
	       !(tokens->items[header.start - 1].depth == depth &&
		 source_token_among(tokens, header.start - 1, "; }")))
		header.start--;
	header.first_word = header.start;
	while (header.first_word < end && source_token_is(tokens, header.first_word, "["))
		header.first_word = MIN(tokens->items[header.first_word].partner + 1, end);
	header.end = header.first_word;
	while (header.end < end && !(tokens->items[header.end].depth == depth &&
				     source_token_is(tokens, header.end, "=>")))
		header.end++;
	return header;
}

static bool has_word(const struct source_tokens *tokens, struct header header, const char *words)
{
	for (size_t i = header.first_word; i < header.end; i++) {
		if (tokens->items[i].depth == header.depth && source_token_among(tokens, i, words))
			return true;
	}
	return false;
}

/* Whether the name at that index has parameters after it, and then the body. */
static bool is_declared_at(const struct source_tokens *tokens, struct header header, size_t at)
{
	size_t next = at + 1;

	if (source_token_is(tokens, next, "<")) {
		while (next < header.end && !source_token_is(tokens, next, "("))
			next++;
	}
	if (next >= header.end || !source_token_is(tokens, next, "("))
		return false;
	next = tokens->items[next].partner + 1;
	return next == header.end || source_token_among(tokens, next, "where :");
}

static bool declares(const struct source_tokens *tokens, struct header header, const char *name)
{
	if (has_word(tokens, header, "= return case await throw"))
		return false;
	for (size_t i = header.first_word; i < header.end; i++) {
		if (i > header.first_word &&
		    source_token_among(tokens, i - 1, "class struct record"))
			return false;
		if (tokens->items[i].depth == header.depth && source_token_is(tokens, i, name) &&
		    is_declared_at(tokens, header, i))
			return true;
	}
	return false;
}

/* The name less the interface that it implements explicitly. */
static const char *bare_name(const struct attribute_request *request)
{
	const char *dot = strrchr(request->name, '.');

	if (text_equal(request->name, ".ctor"))
		return request->type;
	return dot ? dot + 1 : request->name;
}

static bool is_header_of(const struct source_tokens *tokens, struct header header, const char *name)
{
	if (header.end == header.first_word || !source_token_among(tokens, header.end, "{ =>"))
		return false;
	if (declares(tokens, header, name))
		return true;
	if (text_starts_with(name, "op_"))
		return has_word(tokens, header, "operator");
	if (text_starts_with(name, "get_"))
		return source_token_is(tokens, header.end - 1, "get");
	return text_starts_with(name, "set_") &&
	       source_token_among(tokens, header.end - 1, "set init");
}

/* As in `int Count => count;` and `int this[int i] => items[i];`. */
static bool is_bare_getter(const struct source_tokens *tokens, struct header header,
			   const char *name)
{
	if (!text_starts_with(name, "get_") || header.end <= header.first_word + 1 ||
	    !source_token_is(tokens, header.end, "=>") || has_word(tokens, header, "="))
		return false;
	return source_token_is(tokens, header.end - 1, name + strlen("get_")) ||
	       (source_token_is(tokens, header.end - 1, "]") && has_word(tokens, header, "this"));
}

static size_t offset_of(const struct placing *placing, struct position position)
{
	return line_offset_of_column(source_text_line(placing->source, position.line),
				     position.column);
}

static void edit_token(struct placing *placing, size_t index, size_t removed, const char *text)
{
	struct position start = placing->tokens.items[index].extent.start;

	LIST_ADD(placing->arena, *placing->edits,
		 (struct edit){ start.line, offset_of(placing, start), removed, text });
}

static const char *option_name_of(bool forbids)
{
	return forbids ? "NoInlining" : "AggressiveInlining";
}

/* A directive that is indented, or follows an #if, may not hold for the whole file. */
static const char *qualifier(const struct source_text *source)
{
	for (size_t i = 0; i < source->line_count && !text_starts_with(source->lines[i], "#if");
	     i++) {
		if (text_starts_with(source->lines[i], "using " SERVICES ";"))
			return "";
	}
	/* In the namespace Game, a Game.System from any file would hide System. */
	return "global::" SERVICES ".";
}

static const char *attribute_text(const struct placing *placing)
{
	const char *prefix = qualifier(placing->source);

	return arena_printf(placing->arena, "[%sMethodImpl(%sMethodImplOptions.%s)]", prefix,
			    prefix, option_name_of(placing->request->forbids));
}

/* A method may have only one such attribute. `name` is the index of the one that it has. */
static int change_attribute(struct placing *placing, size_t name, struct error *error)
{
	const struct source_tokens *tokens = &placing->tokens;
	const char *wanted = option_name_of(placing->request->forbids);
	const char *opposite = option_name_of(!placing->request->forbids);

	if (!source_token_is(tokens, name + 1, "(") ||
	    !source_token_among(tokens, name + 2, "MethodImplOptions System global"))
		return error_set(error, -ENOTSUP,
				 "its MethodImpl attribute does not spell out its options");
	for (size_t i = name + 2; i < tokens->items[name + 1].partner; i++) {
		if (source_token_is(tokens, i, wanted))
			return 0;
		if (source_token_is(tokens, i, opposite)) {
			edit_token(placing, i, strlen(opposite), wanted);
			return 0;
		}
	}
	edit_token(placing, name + 2, 0,
		   arena_printf(placing->arena, "%sMethodImplOptions.%s | ",
				qualifier(placing->source), wanted));
	return 0;
}

/* The first token of the dotted name that ends at that index. */
static size_t start_of_name(const struct source_tokens *tokens, size_t last)
{
	while (last >= 2 && source_token_among(tokens, last - 1, ". ::"))
		last -= 2;
	return last;
}

static int remove_between(struct placing *placing, struct position start, struct position end,
			  struct error *error)
{
	const char *line = source_text_line(placing->source, start.line);
	struct edit edit = { start.line, offset_of(placing, start), .text = "" };

	if (start.line != end.line)
		return error_set(error, -ENOTSUP, "its attribute takes several lines");
	edit.removed = offset_of(placing, end) - edit.offset;
	if (line[edit.offset] == '[')
		edit.removed += strspn(line + edit.offset + edit.removed, BLANKS);
	if (edit.offset == strspn(line, BLANKS) && !line[edit.offset + edit.removed])
		edit = (struct edit){ start.line, 0, strlen(line) + 1, "" };
	LIST_ADD(placing->arena, *placing->edits, edit);
	return 0;
}

/* Removes an item of a list with one separator. -ENOENT if it has none beside it. */
static int remove_item(struct placing *placing, size_t first, size_t last, const char *separator,
		       struct error *error)
{
	const struct source_tokens *tokens = &placing->tokens;
	const struct source_token *items = tokens->items;

	if (source_token_is(tokens, last + 1, separator) && last + 2 < tokens->count)
		return remove_between(placing, items[first].extent.start,
				      items[last + 2].extent.start, error);
	if (first >= 2 && source_token_is(tokens, first - 1, separator))
		return remove_between(placing, items[first - 2].extent.end, items[last].extent.end,
				      error);
	return -ENOENT;
}

/* The attribute goes with its last option, and the brackets with their last attribute. */
static int remove_option(struct placing *placing, size_t name, struct error *error)
{
	const struct source_tokens *tokens = &placing->tokens;
	size_t end = source_token_is(tokens, name + 1, "(") ? tokens->items[name + 1].partner : 0;
	size_t first = start_of_name(tokens, name);
	size_t option = name;

	while (option < end &&
	       !source_token_is(tokens, option, option_name_of(placing->request->forbids)))
		option++;
	if (option >= end || end >= tokens->count)
		return error_set(error, -ENOTSUP, "its attribute does not spell out that option");

	int result = remove_item(placing, start_of_name(tokens, option), option, "|", error);
	if (result != -ENOENT)
		return result;
	if (start_of_name(tokens, option) != name + 2 || option + 1 != end)
		return error_set(error, -ENOTSUP, "its attribute has further arguments");
	result = remove_item(placing, first, end, ",", error);
	if (result != -ENOENT)
		return result;
	if (!source_token_is(tokens, first - 1, "[") || !source_token_is(tokens, end + 1, "]"))
		return error_set(error, -ENOTSUP, "its attribute has a target");
	return remove_between(placing, tokens->items[first - 1].extent.start,
			      tokens->items[end + 1].extent.end, error);
}

/* Whether the token is in a branch of an #if that ends before the statement. */
static bool is_conditional(const struct placing *placing, size_t index)
{
	size_t depth = 0;

	for (int64_t i = placing->tokens.items[index].extent.start.line;
	     i < placing->request->statement.start.line; i++) {
		const char *line = source_text_line(placing->source, i);
		const char *directive = line + strspn(line, "#" BLANKS);

		if (line[strspn(line, BLANKS)] != '#')
			continue;
		if (text_starts_with(directive, "if"))
			depth++;
		else if (depth > 0 && text_starts_with(directive, "endif"))
			depth--;
		else if (depth == 0 && (text_starts_with(directive, "el") ||
					text_starts_with(directive, "endif")))
			return true;
	}
	return false;
}

/* The index of its name, or else that of the header's first word. */
static size_t find_attribute(const struct source_tokens *tokens, struct header header)
{
	size_t i = header.start;

	while (i < header.first_word &&
	       !source_token_among(tokens, i, "MethodImpl MethodImplAttribute"))
		i++;
	return i;
}

static int add_before(struct placing *placing, struct header header, struct error *error)
{
	struct position start = placing->tokens.items[header.first_word].extent.start;
	const char *line = source_text_line(placing->source, start.line);
	size_t indent = strspn(line, BLANKS);
	size_t attribute = find_attribute(&placing->tokens, header);

	if (is_conditional(placing, attribute))
		return error_set(error, -ENOTSUP, "its declaration depends on an #if");
	if (attribute < header.first_word && placing->request->removes)
		return remove_option(placing, attribute, error);
	if (attribute < header.first_word)
		return change_attribute(placing, attribute, error);
	if (placing->request->has_options || placing->request->removes)
		return error_set(
			error, -ENOTSUP,
			"it has a MethodImpl attribute under an alias, or on another part");
	if (indent == offset_of(placing, start))
		edit_token(placing, header.first_word, 0,
			   arena_printf(placing->arena, "%s\n%.*s", attribute_text(placing),
					(int)indent, line));
	else
		edit_token(placing, header.first_word, 0,
			   arena_printf(placing->arena, "%s ", attribute_text(placing)));
	return 0;
}

/* A property cannot bear the attribute, so it gets an accessor that can. */
static int add_getter(struct placing *placing, struct header header, struct error *error)
{
	struct position end = placing->request->statement.end;
	const char *line = source_text_line(placing->source, end.line);
	size_t offset = offset_of(placing, end);

	if (is_conditional(placing, header.end))
		return error_set(error, -ENOTSUP, "its declaration depends on an #if");
	offset += strspn(line + offset, BLANKS);
	if (line[offset] != ';')
		return error_set(error, -ENOTSUP, "the end of its expression was not found");
	edit_token(placing, header.end, 0,
		   arena_printf(placing->arena, "{ %s get ", attribute_text(placing)));
	LIST_ADD(placing->arena, *placing->edits, (struct edit){ end.line, offset + 1, 0, " }" });
	return 0;
}

static bool is_open(const struct source_tokens *tokens, size_t index)
{
	return source_token_among(tokens, index, "( [ {") &&
	       tokens->items[index].partner >= tokens->count;
}

/* Goes outward from the statement, through each bracket around it. */
static int place(struct placing *placing, struct error *error)
{
	const struct source_tokens *tokens = &placing->tokens;
	const char *name = bare_name(placing->request);
	size_t depth = 0;

	for (size_t i = 0; i < tokens->count; i++)
		depth += is_open(tokens, i);
	for (size_t end = tokens->count; end > 0; end--) {
		if (end < tokens->count && !is_open(tokens, end))
			continue;

		struct header header = header_before(tokens, end, depth--);
		if (is_header_of(tokens, header, name))
			return add_before(placing, header, error);
		if (!placing->request->removes && is_bare_getter(tokens, header, name))
			return add_getter(placing, header, error);
	}
	return error_set(error, -ENOTSUP, "no declaration that could bear the attribute was found");
}

int attribute_add(const struct source_text *source, const struct attribute_request *request,
		  struct edits *edits, struct arena *arena, struct error *error)
{
	struct placing placing = { source, request, .edits = edits, .arena = arena };
	struct extent before = { { 1, 1 }, request->statement.start };

	if (!source_tokenize(source, before, &placing.tokens)) {
		source_tokens_free(&placing.tokens);
		before.start.line = MAX(before.end.line - LINES_BEFORE, 1);
		source_tokenize(source, before, &placing.tokens);
	}

	int result = placing.tokens.count < SOURCE_TOKENS_MAX
			     ? place(&placing, error)
			     : error_set(error, -ENOTSUP, "its source is too dense to read");
	source_tokens_free(&placing.tokens);
	return result;
}
