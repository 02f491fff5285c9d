/* Parses a METHOD argument, and undoes what stack traces, listings and declarations add to it. */
#include "analysis/naming/naming_pattern.h"

#include "common/buffer.h"
#include "common/letter_case.h"
#include "common/utf.h"
#include "dotnet/names/stable.h"

#include <ctype.h>
#include <limits.h>

#define MANGLING_DEPTH_MAX 4
#define QUOTED_MAX 200

static const struct {
	const char *symbol;
	const char *name;
} operators[] = {
	{ "==", "op_Equality" },	{ "!=", "op_Inequality" },
	{ "<=", "op_LessThanOrEqual" }, { ">=", "op_GreaterThanOrEqual" },
	{ "<<", "op_LeftShift" },	{ ">>>", "op_UnsignedRightShift" },
	{ ">>", "op_RightShift" },	{ "++", "op_Increment" },
	{ "--", "op_Decrement" },	{ "<", "op_LessThan" },
	{ ">", "op_GreaterThan" },	{ "+", "op_Addition" },
	{ "-", "op_Subtraction" },	{ "*", "op_Multiply" },
	{ "/", "op_Division" },		{ "%", "op_Modulus" },
	{ "&", "op_BitwiseAnd" },	{ "|", "op_BitwiseOr" },
	{ "^", "op_ExclusiveOr" },	{ "!", "op_LogicalNot" },
	{ "~", "op_OnesComplement" },
};

struct slice pattern_cut_assembly(struct slice *text)
{
	struct slice assembly = slice_trim(*text);

	*text = assembly;
	assembly.length = slice_find_outside_brackets(*text, "! ");
	if (assembly.length == 0 || assembly.length + 1 >= text->length ||
	    text->start[assembly.length] != '!' || strchr("=(", text->start[assembly.length + 1]))
		return (struct slice){ 0 };
	*text = slice_from(*text, assembly.length + 1);
	if (!slice_cut_suffix(&assembly, ".dll"))
		slice_cut_suffix(&assembly, ".exe");
	return assembly;
}

struct slice pattern_longest_literal(const char *text)
{
	struct slice best = { text, 0 };

	while (*text) {
		size_t length =
			length_before_foreign_case(text, strcspn(text, ".*?#" ANY_NAMESAKE));

		if (length > best.length)
			best = (struct slice){ text, length };
		text += length;
		if (*text)
			text = utf8_after_character(text);
	}
	return best;
}

static bool cut_trailing_number(struct slice *text, int *number)
{
	size_t start = text->length;
	long value = 0;

	while (start > 0 && isdigit((unsigned char)text->start[start - 1]))
		start--;
	if (start == text->length)
		return false;
	for (size_t i = start; i < text->length && value < INT_MAX / 10; i++)
		value = value * 10 + (text->start[i] - '0');
	*number = (int)value;
	text->length = start;
	return true;
}

/* FILE:7, FILE:7:12, FILE:line 7, and the compiler's FILE(7) and FILE(7,12). */
static bool parse_source_line(struct slice text, struct method_pattern *pattern)
{
	bool bracketed = slice_cut_suffix(&text, ")");
	struct slice before_column;
	int line;

	if (!cut_trailing_number(&text, &line))
		return false;
	before_column = text;
	if (slice_cut_suffix(&before_column, bracketed ? "," : ":") &&
	    cut_trailing_number(&before_column, &line))
		text = before_column;
	slice_cut_suffix(&text, "line ");
	if (!slice_cut_suffix(&text, bracketed ? "(" : ":") || text.length == 0)
		return false;
	/* A stack frame ends the same way, but names its method. */
	if (memmem(text.start, text.length, ") ", 2) && memchr(text.start, '(', text.length) &&
	    memmem(text.start, text.length, " in ", 4))
		return false;
	while (slice_cut_prefix(&text, "./") || slice_cut_prefix(&text, "../"))
		continue;
	pattern->kind = PATTERN_SOURCE_LINE;
	pattern->file = arena_strndup(&pattern->arena, text.start, text.length);
	pattern->line = line;
	return true;
}

/* Replaces `operator +` by the method's name in metadata. */
static struct slice spell_out_operator(struct slice text, struct arena *arena)
{
	const char *found = memmem(text.start, text.length, "operator", strlen("operator"));
	struct slice rest;
	int before;

	if (!found || (found > text.start && !strchr(".: ", found[-1])))
		return text;
	before = (int)(found - text.start);
	rest = slice_trim(slice_from(text, (size_t)before + strlen("operator")));
	for (size_t i = 0; i < ARRAY_LENGTH(operators); i++)
		if (slice_cut_prefix(&rest, operators[i].symbol))
			return slice_of(arena_printf(arena, "%.*s%s%.*s", before, text.start,
						     operators[i].name, (int)rest.length,
						     rest.start));
	return text;
}

/* Drops what follows the parameters: ` in Cart.cs:line 7`, `:int:this`, ` (Tier1)`, ` Line 7`. */
static struct slice without_trailer(struct slice text)
{
	size_t end = 0;

	for (;;) {
		size_t length;

		end += slice_find_outside_brackets(slice_from(text, end), "(");
		length = slice_bracketed_length(slice_from(text, end));
		if (length == 0)
			return text;
		end += length;
		if (end == text.length || strchr(".+~", text.start[end]))
			continue;
		if (text.length - end >= strlen(" MoveNext") &&
		    memcmp(text.start + end, " MoveNext", strlen(" MoveNext")) == 0)
			continue;
		return (struct slice){ text.start, end };
	}
}

/* `public static int Total(int)` and `async Task Load()` lose all but the method. */
static struct slice without_modifiers(struct slice text)
{
	static const char *const modifiers[] = { "public ",   "private ", "protected ", "internal ",
						 "static ",   "async ",	  "virtual ",	"override ",
						 "instance ", "void " };
	bool declared = false;

	for (size_t i = 0; i < ARRAY_LENGTH(modifiers) && !declared; i++)
		declared = slice_cut_prefix(&text, modifiers[i]);
	while (declared) {
		size_t space = slice_find_outside_brackets(text, " ");

		if (space + 1 >= text.length || text.start[space + 1] == '(')
			break;
		text = slice_from(text, space + 1);
	}
	return text;
}

static bool append_segment(struct segments *segments, struct segment segment)
{
	if (segments->count == SEGMENTS_MAX)
		return false;
	segments->items[segments->count++] = segment;
	return true;
}

static bool append_unmangled(struct segments *segments, struct segment segment, unsigned depth);

/* An explicit implementation is System.IDisposable.Dispose, or with dashes in a type's name. */
static bool append_owner(struct segments *segments, struct slice name, unsigned depth)
{
	size_t end;

	while ((end = slice_find_outside_brackets(name, "-.")) > 0 && end < name.length) {
		if (!segments_split((struct slice){ name.start, end }, segments))
			return false;
		name = slice_from(name, end + 1);
	}
	return append_unmangled(segments, (struct segment){ .name = name }, depth + 1);
}

static struct slice up_to_number(struct slice name)
{
	size_t mark = slice_find_outside_brackets(name, ANY_NAMESAKE);

	return mark < name.length ? (struct slice){ name.start, mark + 1 } : name;
}

/* Roslyn writes <OWNER>b__N for a lambda, <OWNER>g__NAME|N for a local function, <OWNER>d__N for a
 * state machine's type. */
static bool append_unmangled(struct segments *segments, struct segment segment, unsigned depth)
{
	size_t length = slice_bracketed_length(segment.name);
	struct slice kind = slice_from(segment.name, length);

	if (length == 0 || depth > MANGLING_DEPTH_MAX)
		return append_segment(segments, segment);

	struct slice owner = { segment.name.start + 1, length - 2 };
	if (slice_is(kind, "d") || slice_cut_prefix(&kind, "d__"))
		return append_owner(segments, owner, depth);
	if (slice_cut_prefix(&kind, "b__"))
		segment.name = slice_of(ANY_LAMBDA);
	else if (slice_cut_prefix(&kind, "g__"))
		segment.name = up_to_number(kind);
	else
		return append_segment(segments, segment);
	/* The compiler passes captured variables as further parameters, and may add type ones. */
	segment = (struct segment){ .name = segment.name };
	return append_owner(segments, owner, depth) && append_segment(segments, segment);
}

/* <>c or <>c__DisplayClassN before a lambda: we name that after its owner instead. */
static bool holds_lambda(const struct segments *typed, size_t index)
{
	struct slice name = typed->items[index].name;

	return slice_cut_prefix(&name, "<>c") && index + 1 < typed->count &&
	       slice_bracketed_length(typed->items[index + 1].name) > 0;
}

static bool append_ownerless(struct segments *segments, const char *part)
{
	return append_segment(segments, (struct segment){ .name = slice_of(ANY_OWNER) }) &&
	       append_segment(segments, (struct segment){ .name = slice_of(part) });
}

static bool append_normalised(struct method_pattern *pattern, struct segment segment)
{
	struct segments *segments = &pattern->segments;
	struct span stable = stable_csharp_type_name(
		span_of(segment.name.start, segment.name.length), &pattern->arena);

	segment.name = (struct slice){ (const char *)stable.data, stable.size };
	if (slice_cut_prefix(&segment.name, "<>c__DisplayClass"))
		return append_ownerless(segments, ANY_CLOSURE);
	if (slice_cut_prefix(&segment.name, "<>c__"))
		return append_ownerless(segments, "lambdas" ANY_NAMESAKE);
	/* An iterator's finally blocks are <>m__Finally1 and so on. */
	slice_cut_prefix(&segment.name, "<>m__");
	if (slice_is(segment.name, "this"))
		segment = (struct segment){ .name = slice_of("Item") };
	return append_unmangled(segments, segment, 0);
}

static void recognise_glob(struct method_pattern *pattern)
{
	AUTO_BUFFER struct buffer glob = { 0 };

	for (size_t i = 0; i < pattern->segments.count; i++) {
		const struct segment *segment = &pattern->segments.items[i];

		if (i > 0)
			buffer_add_char(&glob, '.');
		buffer_add(&glob, segment->name.start, segment->name.length);
	}
	if (!strpbrk(buffer_text(&glob), "*?"))
		return;
	pattern->kind = PATTERN_GLOB;
	pattern->glob = arena_strdup(&pattern->arena, buffer_text(&glob));
}

static int parse_name(struct slice text, struct method_pattern *pattern, struct error *error)
{
	int quoted = (int)utf8_prefix_length(pattern->text, QUOTED_MAX);
	struct segments typed = { .count = 0 };
	bool valid;

	slice_cut_prefix(&text, "at ");
	text = spell_out_operator(slice_trim(text), &pattern->arena);
	text = without_modifiers(without_trailer(text));
	slice_cut_prefix(&text, "global::");
	valid = segments_split(text, &typed);
	for (size_t i = 0; valid && i < typed.count; i++) {
		valid = holds_lambda(&typed, i) || append_normalised(pattern, typed.items[i]);
		if (typed.items[i].arguments.start)
			pattern->instantiated = true;
	}
	if (!valid && (typed.count == SEGMENTS_MAX || pattern->segments.count == SEGMENTS_MAX))
		return error_set(error, -EINVAL, "a method name has at most %d parts",
				 SEGMENTS_MAX);
	if (!valid)
		return error_set(error, -EINVAL, "the brackets of \"%.*s\" do not pair up", quoted,
				 pattern->text);
	if (pattern->segments.count == 0)
		return error_set(error, -EINVAL,
				 "\"%.*s\" names no method; try Cart.Total, Shop.* or Cart.cs:7",
				 quoted, pattern->text);
	recognise_glob(pattern);
	return 0;
}

int method_pattern_parse(const char *text, struct method_pattern **ret, struct error *error)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	struct slice rest = slice_of(text);
	struct slice assembly;

	if (rest.length > METHOD_PATTERN_MAX)
		return error_set(error, -EINVAL, "a method name has at most %d bytes",
				 METHOD_PATTERN_MAX);
	pattern = xcalloc(1, sizeof(*pattern));
	assembly = pattern_cut_assembly(&rest);
	if (assembly.start)
		pattern->assembly = arena_strndup(&pattern->arena, assembly.start, assembly.length);
	pattern->text = arena_strndup(&pattern->arena, rest.start, rest.length);
	if (!parse_source_line(slice_of(pattern->text), pattern)) {
		int result = parse_name(slice_of(pattern->text), pattern, error);

		if (result < 0)
			return result;
	}
	*ret = TAKE(pattern);
	return 0;
}

void method_pattern_free(struct method_pattern *pattern)
{
	if (!pattern)
		return;
	arena_free(&pattern->arena);
	free(pattern);
}

bool method_pattern_is_compiled_name(const struct method_pattern *pattern)
{
	const struct segments *segments = &pattern->segments;

	for (size_t i = 0; pattern->kind == PATTERN_NAME && i < segments->count; i++) {
		struct slice name = segments->items[i].name;

		if (slice_find_outside_brackets(name, "@$") < name.length)
			return true;
	}
	return false;
}

bool method_pattern_is_source_line(const struct method_pattern *pattern)
{
	return pattern->kind == PATTERN_SOURCE_LINE;
}
