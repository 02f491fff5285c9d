/* The store narrows the methods down as cheaply as it can; method_pattern_rank() alone decides. */
#include "analysis/naming/naming_find.h"

#include "analysis/naming/naming_pattern.h"
#include "common/text.h"
#include "store/read/compiled_names.h"
#include "store/read/sources.h"

/* A part has at most a lambda or local function, its state machine or closure, and a member. */
#define PART_SEGMENTS_MAX 3

struct search {
	struct reader *reader;
	struct search_scope scope;
	const char *typed;
	const struct method_pattern *pattern;
	int rank; /* of the methods found so far */
	struct ids found;
};

static struct method_set set_of(struct ids ids)
{
	ids_sort_unique(&ids);
	return (struct method_set){ ids.items, ids.count };
}

static const char *kept_text(struct search *search, struct slice text)
{
	if (!text.start)
		return NULL;
	return arena_strndup(reader_arena(search->reader), text.start, text.length);
}

static void consider(struct search *search, int64_t method, int rank)
{
	if (rank == 0 || rank < search->rank ||
	    !method_may_be_in(search->reader, search->scope, method))
		return;
	if (rank > search->rank)
		search->found.count = 0;
	search->rank = rank;
	LIST_ADD(reader_arena(search->reader), search->found, method);
}

static struct named_method name_of(const struct stored_method *method)
{
	return (struct named_method){ .assembly = method->assembly,
				      .type = method->type,
				      .name = method->name,
				      .signature = method->signature,
				      .part = method->part };
}

static int rank_method(const void *pattern, const struct stored_method *method)
{
	struct named_method named = name_of(method);

	return method_pattern_rank(pattern, &named);
}

/* The best come first, which spares asking whether the others are in the scope. */
static void rank_methods(struct search *search, enum search_kind kind, const char *text)
{
	const struct method_ranking ranking = { search->typed, rank_method, search->pattern };
	struct ranked_methods matches = rank_found_methods(search->reader, kind, text, &ranking);

	LIST_FOREACH (match, matches)
		consider(search, match->id, match->rank);
}

/* Needs no parsing, so that even the oddest name that we print is accepted back. */
static void find_printed(struct search *search, const char *text)
{
	struct slice name = slice_of(text);
	const char *assembly = kept_text(search, pattern_cut_assembly(&name));
	size_t tries = 0;

	if (name.length > METHOD_PATTERN_MAX || !memchr(name.start, '(', name.length))
		return;
	for (size_t dot = 0; dot < name.length; dot++) {
		if (name.start[dot] != '.' || tries++ > SEGMENTS_MAX)
			continue;

		const char *type = kept_text(search, (struct slice){ name.start, dot });
		const char *member = kept_text(search, slice_from(name, dot + 1));
		struct ids methods = methods_printed_as(search->reader, assembly, type, member);

		LIST_FOREACH (method, methods)
			consider(search, *method, RANK_PRINTED);
	}
}

static const char *segment_name(struct search *search, size_t from_end)
{
	const struct segments *segments = &search->pattern->segments;

	return kept_text(search, segments->items[segments->count - 1 - from_end].name);
}

static bool may_name_constructor(const struct segments *segments)
{
	for (size_t i = 1; i < segments->count; i++)
		if (slice_compare(segments->items[i - 1].name, segments->items[i].name) == ALIKE)
			return true;
	return false;
}

static void find_by_scan(struct search *search, const char *text)
{
	rank_methods(search, SEARCH_ANYWHERE, kept_text(search, pattern_longest_literal(text)));
}

static void rank_compiled(void *context, int64_t method, const char *compiled)
{
	struct search *search = context;
	struct named_method named = name_of(stored_method(search->reader, method));

	named.compiled = compiled;
	consider(search, method, method_pattern_rank(search->pattern, &named));
}

/* The method's own name is one of the last segments; those after it are a generated part. */
static void find_by_name(struct search *search)
{
	const struct segments *segments = &search->pattern->segments;

	for (size_t i = 0; i < segments->count && i <= PART_SEGMENTS_MAX; i++) {
		rank_methods(search, SEARCH_MEMBER, segment_name(search, i));
		if (i == 0 || search->found.count == 0)
			rank_methods(search, SEARCH_EXPLICIT, segment_name(search, i));
	}
	if (may_name_constructor(segments))
		rank_methods(search, SEARCH_MEMBER, ".ctor");
	if (search->found.count == 0 && method_pattern_is_compiled_name(search->pattern))
		search_compiled_names(search->reader, search->scope, segment_name(search, 0),
				      rank_compiled, search);
	/* A type, or a local function without its owner: these rank lower, and have no index. */
	if (search->found.count == 0)
		find_by_scan(search, segment_name(search, 0));
}

/* A constructor's lines run from its class's first initialiser to its last, past other members. */
static bool is_gap_in_constructor(struct reader *reader, const struct stored_body *body,
				  int64_t line)
{
	const struct stored_method *method = stored_method(reader, body->method);
	bool constructs = text_equal(method->name, ".ctor") || text_equal(method->name, ".cctor");
	struct listing listing;

	if (!constructs || *method->part || line <= body->line || line >= body->end_line ||
	    stored_listing(reader, body->id, &listing) < 0)
		return false;
	for (size_t i = 0; i < listing.statements.count; i++) {
		const struct sequence_point *point = &listing.statements.points[i];

		if (point->line <= line && line <= point->end_line)
			return false;
	}
	return true;
}

static int rank_body(struct search *search, const struct stored_body *body)
{
	struct named_method method = name_of(stored_method(search->reader, body->method));
	int rank;

	method.file = file_path(search->reader, body->file);
	method.line = (int)body->line;
	method.end_line = (int)body->end_line;
	rank = method_pattern_rank(search->pattern, &method);
	if (rank > 0 && is_gap_in_constructor(search->reader, body, search->pattern->line))
		return 1;
	return rank;
}

/* Each file has its own innermost method, so ranks start again with it. */
static void find_in_file(struct search *search, int64_t file)
{
	struct ids bodies = bodies_in_file(search->reader, file);
	size_t earlier = search->found.count;
	int best = 1;

	LIST_FOREACH (id, bodies) {
		const struct stored_body *body = stored_body(search->reader, *id);
		int rank = rank_body(search, body);

		if (rank < best)
			continue;
		if (rank > best)
			search->found.count = earlier;
		best = rank;
		LIST_ADD(reader_arena(search->reader), search->found, body->method);
	}
}

static void find_by_line(struct search *search)
{
	const char *name = path_file_name(search->pattern->file);
	struct ids files = newest_files_named(search->reader, search->scope, name);

	LIST_FOREACH (file, files)
		find_in_file(search, *file);
}

static void find_parsed(struct search *search, const struct method_argument *name)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	struct error error;

	if (method_pattern_parse(name->text, &pattern, &error) < 0) {
		reader_set_failure(search->reader, FAILURE_BAD_PARAMETER, "%s: %s", name->parameter,
				   error.text);
		return;
	}
	search->pattern = pattern;
	if (pattern->kind == PATTERN_SOURCE_LINE)
		find_by_line(search);
	else if (pattern->kind == PATTERN_GLOB)
		find_by_scan(search, pattern->glob);
	else
		find_by_name(search);
}

int naming_find(struct reader *reader, const struct method_argument *name, struct method_set *found)
{
	struct search search = { .reader = reader, .scope = name->scope, .typed = name->text };

	find_printed(&search, name->text);
	if (search.found.count == 0)
		find_parsed(&search, name);
	*found = set_of(search.found);
	return reader_stopped(reader) ? -EINVAL : 0;
}

void naming_add_generated(struct reader *reader, struct method_set *set)
{
	struct ids all = { 0 };

	for (size_t i = 0; i < set->count; i++) {
		struct ids generated = methods_generated_from(reader, set->ids[i]);

		LIST_ADD(reader_arena(reader), all, set->ids[i]);
		LIST_FOREACH (method, generated)
			LIST_ADD(reader_arena(reader), all, *method);
	}
	*set = set_of(all);
}
