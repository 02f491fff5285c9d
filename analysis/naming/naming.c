/* Ranks a method against a parsed pattern. */
#include "analysis/naming/naming_pattern.h"

#include "analysis/naming/naming_types.h"
#include "common/buffer.h"
#include "common/letter_case.h"
#include "common/text.h"
#include "common/utf.h"

#include <ctype.h>

/* A rank is the way in which the pattern reaches the method, plus the bits for what was exact. */
enum {
	RANK_DETAIL = 1 << 0,
	RANK_LETTER_CASE = 1 << 1,
	RANK_BY_TYPE = 1 << 2,	  /* Cart, for every method of that type */
	RANK_BY_PART = 2 << 2,	  /* a local function or MoveNext, without its owner */
	RANK_BY_NAME = 3 << 2,	  /* a suffix */
	RANK_FROM_START = 4 << 2, /* System.*, which should not find Shop.Cart.System.IFoo.Bar */
};

/* A declaration stands a few lines above its first statement, and its `}` below the last. */
#define LINES_ABOVE_BODY 4
#define LINES_BELOW_BODY 1
#define LINE_SPAN_MAX (1 << 20)
#define NESTING_MAX 7

/* A method's segments: its type's, an explicitly implemented interface's, its own, its part's. */
struct candidate {
	struct segments segments;
	size_t type_count;
	size_t member; /* the index of the method's own segment */
};

static int higher(int a, int b)
{
	return a > b ? a : b;
}

static int rank_with(int way, struct concessions concessions)
{
	return way + (concessions.letter_case ? 0 : RANK_LETTER_CASE) +
	       (concessions.detail ? 0 : RANK_DETAIL);
}

/* The name that the source has: Count for get_Count, Main for top-level statements. */
static struct slice source_name(struct slice name)
{
	static const char *const accessors[] = { "get_", "set_", "add_", "remove_", "." };

	if (slice_is(name, "<Main>$"))
		return slice_of("Main");
	for (size_t i = 0; i < ARRAY_LENGTH(accessors); i++)
		if (slice_cut_prefix(&name, accessors[i]))
			break;
	return name;
}

static bool is_numbered(struct slice name, const char *word)
{
	return slice_cut_prefix(&name, word) && name.length > 0 &&
	       isdigit((unsigned char)name.start[0]);
}

static bool names_match(struct slice typed, const struct candidate *candidate, size_t index,
			struct concessions *concessions)
{
	struct slice stored = candidate->segments.items[index].name;
	enum likeness likeness = slice_compare(typed, stored);

	if (index > candidate->member && slice_is(typed, ANY_LAMBDA))
		return is_numbered(stored, "lambda");
	if (index > candidate->member && slice_is(typed, ANY_CLOSURE))
		return is_numbered(stored, "closure");
	if (index > candidate->member && slice_cut_suffix(&typed, ANY_NAMESAKE)) {
		stored.length = slice_find_outside_brackets(stored, "#");
		likeness = slice_compare(typed, stored);
	}
	if (index == candidate->member && slice_is(typed, ANY_OWNER))
		return true;
	if (likeness == UNLIKE && index < candidate->type_count) {
		likeness = slice_compare(typed, slice_without_origin(stored));
		concessions->detail = true;
	}
	if (likeness == UNLIKE && index == candidate->member)
		likeness = slice_compare(typed, source_name(stored));
	if (likeness == ALIKE_BUT_FOR_CASE)
		concessions->letter_case = true;
	return likeness != UNLIKE;
}

static bool details_match(const struct method_pattern *pattern, const struct segment *typed,
			  const struct segment *stored, struct concessions *concessions)
{
	if (typed->arity > 0 && typed->arity != stored->arity)
		return false;
	if (!typed->parameters.start)
		return true;
	if (!stored->parameters.start)
		return false;
	if (typed->arity != stored->arity)
		concessions->detail = true;
	if (typed->result.start &&
	    !(stored->result.start &&
	      parameters_match(typed->result, stored->result, false, concessions)))
		return false;
	return parameters_match(typed->parameters, stored->parameters, pattern->instantiated,
				concessions);
}

/* Cart.Cart(int), as debuggers write a constructor. */
static bool names_constructor(const struct method_pattern *pattern, size_t typed,
			      const struct candidate *candidate, size_t index)
{
	const struct segment *items = pattern->segments.items;

	return index == candidate->member &&
	       slice_is(candidate->segments.items[index].name, ".ctor") && typed > 0 &&
	       slice_compare(items[typed].name, items[typed - 1].name) == ALIKE;
}

/* A run of the candidate's segments that a pattern leaves out. */
struct omission {
	size_t first;
	size_t end;
};

/* Whether the pattern is a suffix of the candidate's segments before `end`. */
static bool suffix_matches(const struct method_pattern *pattern, const struct candidate *candidate,
			   size_t end, struct omission omitted, struct concessions *concessions)
{
	size_t index = end;

	for (size_t typed = pattern->segments.count; typed-- > 0;) {
		const struct segment *segment = &pattern->segments.items[typed];

		if (index == omitted.end)
			index = omitted.first;
		if (index-- == 0)
			return false;
		if (!names_match(segment->name, candidate, index, concessions) &&
		    !names_constructor(pattern, typed, candidate, index))
			return false;
		if (!details_match(pattern, segment, &candidate->segments.items[index],
				   concessions))
			return false;
	}
	return true;
}

static int rank_suffix(const struct method_pattern *pattern, const struct candidate *candidate,
		       size_t end, struct omission omitted, int way)
{
	struct concessions concessions = { 0 };

	if (!suffix_matches(pattern, candidate, end, omitted, &concessions))
		return 0;
	return rank_with(way, concessions);
}

static int rank_by_name(const struct method_pattern *pattern, const struct candidate *candidate)
{
	const struct omission nothing = { 0, 0 };
	const struct omission interface = { candidate->type_count, candidate->member };
	const struct omission owner = { candidate->type_count, candidate->member + 1 };
	int rank = rank_suffix(pattern, candidate, candidate->type_count, nothing, RANK_BY_TYPE);

	/* Ending before the last segment names a method that this one was generated from. */
	for (size_t end = candidate->member + 1; end <= candidate->segments.count; end++) {
		bool reaches_member = pattern->segments.count >= end - candidate->member;
		int way = reaches_member ? RANK_BY_NAME : RANK_BY_PART;

		rank = higher(rank, rank_suffix(pattern, candidate, end, nothing, way));
		if (interface.first < interface.end)
			rank = higher(rank, rank_suffix(pattern, candidate, end, interface, way));
		if (end > owner.end)
			rank = higher(rank,
				      rank_suffix(pattern, candidate, end, owner, RANK_BY_PART));
	}
	return rank;
}

/* Only the last star is ever retried, which keeps this quadratic at worst. */
static bool glob_matches(const char *glob, const char *text, bool fold_case)
{
	const char *after_star = NULL;
	const char *retry = NULL;

	while (*text) {
		size_t shared = fold_case ? letter_in_common(glob, text) : *glob == *text;

		if (*glob == '*') {
			after_star = ++glob;
			retry = text;
		} else if (*glob == '?') {
			glob++;
			text = utf8_after_character(text);
		} else if (shared > 0) {
			glob += shared;
			text += shared;
		} else if (after_star) {
			glob = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	return glob[strspn(glob, "*")] == '\0';
}

static int rank_glob_on(const char *glob, const char *name, struct concessions concessions)
{
	int way = strchr(glob, '.') ? RANK_FROM_START : RANK_BY_NAME;

	for (const char *suffix = name; suffix; way = RANK_BY_NAME) {
		if (glob_matches(glob, suffix, true)) {
			concessions.letter_case |= !glob_matches(glob, suffix, false);
			return rank_with(way, concessions);
		}
		suffix = glob[0] == '*' ? NULL : strchr(suffix, '.');
		if (suffix)
			suffix++;
	}
	return 0;
}

static int rank_glob_ending_at(const struct method_pattern *pattern, const struct segment *last,
			       struct slice name, struct buffer *path)
{
	const struct segment *typed = &pattern->segments.items[pattern->segments.count - 1];
	struct concessions concessions = { 0 };
	size_t length = path->size;
	int rank;

	if (!details_match(pattern, typed, last, &concessions))
		return 0;
	buffer_add(path, name.start, name.length);
	rank = rank_glob_on(pattern->glob, buffer_text(path), concessions);
	buffer_truncate(path, length);
	return rank;
}

static int rank_glob_on_path(const struct method_pattern *pattern,
			     const struct candidate *candidate)
{
	AUTO_BUFFER struct buffer path = { 0 };
	int rank = 0;

	for (size_t i = 0; i < candidate->segments.count; i++) {
		const struct segment *segment = &candidate->segments.items[i];
		struct slice in_source = source_name(segment->name);

		if (i >= candidate->member)
			rank = higher(rank,
				      rank_glob_ending_at(pattern, segment, segment->name, &path));
		if (i == candidate->member && in_source.length != segment->name.length)
			rank = higher(rank,
				      rank_glob_ending_at(pattern, segment, in_source, &path));
		buffer_add(&path, segment->name.start, segment->name.length);
		buffer_add_char(&path, '.');
	}
	return rank;
}

static int rank_by_glob(const struct method_pattern *pattern, const struct candidate *candidate)
{
	int rank = rank_glob_on_path(pattern, candidate);

	for (size_t i = 0; rank == 0 && i < candidate->type_count; i++) {
		struct slice stored = candidate->segments.items[i].name;
		struct slice in_source = slice_without_origin(stored);

		if (in_source.length < stored.length) {
			struct candidate as_written = *candidate;

			as_written.segments.items[i].name = in_source;
			return rank_glob_on_path(pattern, &as_written);
		}
	}
	return rank;
}

static bool is_path_separator(char character)
{
	return character == '/' || character == '\\';
}

enum likeness compare_paths(const char *typed, const char *stored)
{
	size_t left = strlen(typed);
	size_t right = strlen(stored);
	enum likeness likeness = ALIKE;

	while (left > 0 && right > 0) {
		char wanted = typed[--left];
		char found = stored[--right];

		if (wanted == found || (is_path_separator(wanted) && is_path_separator(found)))
			continue;
		if (tolower((unsigned char)wanted) != tolower((unsigned char)found))
			return UNLIKE;
		likeness = ALIKE_BUT_FOR_CASE;
	}
	if (left > 0)
		return is_path_separator(typed[left - 1]) ? likeness : UNLIKE;
	if (right > 0 && !is_path_separator(typed[0]))
		return is_path_separator(stored[right - 1]) ? likeness : UNLIKE;
	return likeness;
}

static int count_nesting(const char *part)
{
	struct segments segments = { .count = 0 };

	if (part)
		segments_split(slice_of(part), &segments);
	return segments.count < NESTING_MAX ? (int)segments.count : NESTING_MAX;
}

static int rank_by_line(const struct method_pattern *pattern, const struct named_method *method)
{
	int64_t above = (int64_t)method->line - pattern->line;
	int64_t below = (int64_t)pattern->line - method->end_line;
	int64_t span = (int64_t)method->end_line - method->line;
	int nesting = count_nesting(method->part);

	if (!method->file || method->line <= 0 || span < 0 ||
	    compare_paths(pattern->file, method->file) == UNLIKE)
		return 0;
	if (above > LINES_ABOVE_BODY || below > LINES_BELOW_BODY)
		return 0;
	if (above > 0)
		return (int)(LINES_ABOVE_BODY + 1 - above) * (NESTING_MAX + 1) - nesting;
	if (below > 0)
		return (LINES_ABOVE_BODY + 2) * (NESTING_MAX + 1) - nesting;
	if (span >= LINE_SPAN_MAX)
		span = LINE_SPAN_MAX - 1;
	return (int)(2 * LINE_SPAN_MAX - span) * (NESTING_MAX + 1) + nesting;
}

static bool is_printed_name(const char *text, const struct named_method *method)
{
	struct slice rest = slice_of(text);

	return slice_cut_prefix(&rest, method->type) && slice_cut_prefix(&rest, ".") &&
	       slice_cut_prefix(&rest, method->name) &&
	       slice_cut_prefix(&rest, method->signature) &&
	       slice_is(rest, method->part ? method->part : "");
}

static bool split_method(const struct named_method *method, struct candidate *candidate)
{
	struct segments *segments = &candidate->segments;
	struct slice signature = slice_of(method->signature);

	segments->count = 0;
	if (!segments_split(slice_of(method->type), segments))
		return false;
	candidate->type_count = segments->count;
	if (!segments_split(slice_of(method->name), segments) ||
	    segments->count == candidate->type_count)
		return false;
	candidate->member = segments->count - 1;
	return segment_read_details(&signature, &segments->items[candidate->member]) &&
	       segments_split(slice_of(method->part ? method->part : ""), segments);
}

static int rank_candidate(const struct method_pattern *pattern, const struct candidate *candidate)
{
	if (pattern->kind == PATTERN_GLOB)
		return rank_by_glob(pattern, candidate);
	return rank_by_name(pattern, candidate);
}

/* A name that we cannot split, as obfuscators make them, still matches a glob. */
static int rank_unsplit(const struct method_pattern *pattern, const char *name)
{
	if (pattern->kind != PATTERN_GLOB)
		return 0;
	return rank_glob_on(pattern->glob, name, (struct concessions){ 0 });
}

/* Its numbers make a compiled name exact, so parameters and type arguments are not compared. */
static bool is_compiled_name(const struct method_pattern *pattern, const char *compiled)
{
	const struct segments *typed = &pattern->segments;
	struct segments stored = { .count = 0 };

	if (!compiled || !method_pattern_is_compiled_name(pattern) ||
	    !segments_split(slice_of(compiled), &stored) || typed->count > stored.count)
		return false;
	for (size_t back = 1; back <= typed->count; back++)
		if (slice_compare(typed->items[typed->count - back].name,
				  stored.items[stored.count - back].name) != ALIKE)
			return false;
	return true;
}

/* Shop.* matches thousands of methods, and needs none of their names split. */
static bool type_has_glob_prefix(const struct method_pattern *pattern, const char *type)
{
	size_t length = strcspn(pattern->text, "*?");

	return text_equal(pattern->glob, pattern->text) &&
	       text_equal(pattern->text + length, "*") && strncmp(type, pattern->text, length) == 0;
}

int method_pattern_rank(const struct method_pattern *pattern, const struct named_method *method)
{
	struct candidate candidate;
	AUTO_FREE char *name = NULL;

	if (pattern->assembly &&
	    (!method->assembly || !glob_matches(pattern->assembly, method->assembly, true)))
		return 0;
	if (pattern->kind == PATTERN_SOURCE_LINE)
		return rank_by_line(pattern, method);
	if (is_printed_name(pattern->text, method))
		return RANK_PRINTED;
	if (is_compiled_name(pattern, method->compiled))
		return rank_with(RANK_BY_NAME, (struct concessions){ 0 });
	if (type_has_glob_prefix(pattern, method->type))
		return rank_unsplit(pattern, method->type);
	if (split_method(method, &candidate))
		return rank_candidate(pattern, &candidate);
	name = xasprintf("%s.%s", method->type, method->name);
	return rank_unsplit(pattern, name);
}

int method_pattern_rank_name(const struct method_pattern *pattern, const char *printed_name)
{
	struct candidate candidate = { .member = 0 };

	if (pattern->kind == PATTERN_SOURCE_LINE)
		return 0;
	if (text_equal(pattern->text, printed_name))
		return RANK_PRINTED;
	if (!segments_split(slice_of(printed_name), &candidate.segments) ||
	    candidate.segments.count == 0)
		return rank_unsplit(pattern, printed_name);
	while (candidate.member + 1 < candidate.segments.count &&
	       !candidate.segments.items[candidate.member].parameters.start)
		candidate.member++;
	candidate.type_count = candidate.member;
	return rank_candidate(pattern, &candidate);
}
