#include "cli/analyze/plan.h"

#include "analysis/naming/naming_pattern.h"

#include <limits.h>

#define CANDIDATES_LISTED 5

static void add_position(const struct pdb *pdb, uint32_t token, struct named_method *name)
{
	struct sequence_points points = pdb_sequence_points(pdb, token);
	struct pdb_document document;
	struct sequence_point extent;

	if (sequence_points_extent(points, &extent) &&
	    pdb_document(pdb, extent.document, &document)) {
		name->file = document.path;
		name->line = (int)extent.line;
		name->end_line = (int)extent.end_line;
	}
	free(points.points);
}

void analyze_plan_init(struct analyze_plan *plan, const struct analyze_target *target)
{
	const struct assembly *assembly = target->assembly;
	struct token_range tokens = metadata_all(&assembly->metadata, TABLE_METHOD_DEF);
	struct method_namer *namer = method_namer_new(assembly);

	plan->has_lines = target->pdb != NULL;
	plan->methods = xcalloc(tokens.end - tokens.first, sizeof(*plan->methods));
	for (uint32_t token = tokens.first; token < tokens.end; token++) {
		struct method_name name;
		struct il_body body;

		if (!assembly_method_body(assembly, token, &body) ||
		    !method_name_of_token(namer, token, &plan->arena, &name))
			continue;

		struct planned_method *method = &plan->methods[plan->count++];
		*method = (struct planned_method){
			.token = token,
			.name = { .assembly = assembly->name,
				  .type = name.type,
				  .name = name.name,
				  .signature = name.signature,
				  .part = name.part,
				  .compiled = method_compiled_name(namer, token, &plan->arena) },
			.printed_name = arena_printf(&plan->arena, "%s.%s%s%s", name.type,
						     name.name, name.signature, name.part),
		};
		if (target->pdb)
			add_position(target->pdb, token, &method->name);
	}
	method_namer_free(namer);
}

void analyze_plan_clear(struct analyze_plan *plan)
{
	free(plan->methods);
	arena_free(&plan->arena);
}

bool planned_method_is_within(const struct planned_method *part, const struct planned_method *owner)
{
	return *part->name.part && text_starts_with(part->printed_name, owner->printed_name) &&
	       part->printed_name[strlen(owner->printed_name)] == '.';
}

/* Map<int>, against Map<T>, gives T=int. Map<T> and Map<> choose nothing. */
static void pair_arguments(struct slice typed, struct slice declared, struct buffer *pairs)
{
	struct slice parameter;
	struct slice type;

	while (slice_next_item(&typed, &type) && slice_next_item(&declared, &parameter)) {
		if (type.length == 0 || slice_compare(type, parameter) == ALIKE)
			continue;
		buffer_printf(pairs, "\t%.*s=", (int)parameter.length, parameter.start);
		for (size_t i = 0; i < type.length; i++) {
			if ((unsigned char)type.start[i] > ' ')
				buffer_add_char(pairs, type.start[i]);
		}
	}
}

static const char *name_type_arguments(struct arena *arena, const struct method_pattern *pattern,
				       const char *printed_name)
{
	struct segments declared = { .count = 0 };
	AUTO_BUFFER struct buffer pairs = { 0 };

	if (!pattern->instantiated || !segments_split(slice_of(printed_name), &declared))
		return NULL;
	for (size_t i = 0; i < pattern->segments.count; i++) {
		const struct segment *typed = &pattern->segments.items[i];

		for (size_t j = 0; j < declared.count; j++) {
			if (slice_compare(typed->name, declared.items[j].name) != UNLIKE)
				pair_arguments(typed->arguments, declared.items[j].arguments,
					       &pairs);
		}
	}
	return pairs.size > 0 ? arena_strdup(arena, buffer_text(&pairs)) : NULL;
}

struct matches {
	struct method_pattern *pattern;
	struct planned_method **items;
	size_t count;
	size_t capacity;
};

static void matches_clear(struct matches *matches)
{
	method_pattern_free(matches->pattern);
	free(matches->items);
}

/* Of the methods whose own name is nearest to the pattern's last word, the first few. */
static void list_nearest(const struct analyze_plan *plan, const struct method_pattern *pattern,
			 struct buffer *list)
{
	struct slice last = pattern->segments.items[pattern->segments.count - 1].name;
	AUTO_FREE char *word = xstrndup(last.start, last.length);
	int best = INT_MAX - 1;
	size_t count = 0;

	for (const struct planned_method *method = plan->methods;
	     method < plan->methods + plan->count; method++) {
		int distance =
			*method->name.part ? INT_MAX : naming_distance(word, method->name.name);

		if (distance < best) {
			best = distance;
			count = 0;
			buffer_clear(list);
		}
		if (distance == best && count++ < CANDIDATES_LISTED)
			buffer_printf(list, "%s%s",
				      count > 1 ? "; " : ". The nearest: ", method->printed_name);
	}
}

static int explain_absence(const struct analyze_plan *plan, const struct method_pattern *pattern,
			   const char *name, struct error *error)
{
	AUTO_BUFFER struct buffer nearest = { 0 };

	if (method_pattern_is_source_line(pattern) && !plan->has_lines)
		return error_set(error, -ENOENT,
				 "cannot find %s: the assembly has no matching Portable PDB", name);
	if (pattern->kind == PATTERN_NAME)
		list_nearest(plan, pattern, &nearest);
	return error_set(error, -ENOENT, "no method with IL in this assembly matches %s%s", name,
			 buffer_text(&nearest));
}

static int find_matches(struct analyze_plan *plan, const char *name, struct matches *matches,
			struct error *error)
{
	int best = 1;
	int result = method_pattern_parse(name, &matches->pattern, error);

	if (result < 0)
		return result;
	for (size_t i = 0; i < plan->count; i++) {
		int rank = method_pattern_rank(matches->pattern, &plan->methods[i].name);

		if (rank > best) {
			best = rank;
			matches->count = 0;
		}
		if (rank == best)
			ARRAY_APPEND(matches->items, matches->count, matches->capacity,
				     &plan->methods[i]);
	}
	return matches->count > 0 ? 0 : explain_absence(plan, matches->pattern, name, error);
}

static void select_method(struct analyze_plan *plan, const struct method_pattern *pattern,
			  struct planned_method *method)
{
	method->state = METHOD_PENDING;
	if (!method->type_arguments)
		method->type_arguments =
			name_type_arguments(&plan->arena, pattern, method->printed_name);
}

int analyze_plan_select(struct analyze_plan *plan, const char *name, struct error *error)
{
	CLEANUP(matches_clear) struct matches matches = { 0 };

	if (!name) {
		for (size_t i = 0; i < plan->count; i++)
			plan->methods[i].state = METHOD_PENDING;
		return plan->count > 0 ? 0 : error_set(error, -ENOENT, "no method has IL");
	}

	int result = find_matches(plan, name, &matches, error);
	if (result < 0)
		return result;
	for (size_t i = 0; i < matches.count; i++)
		select_method(plan, matches.pattern, matches.items[i]);
	/* A whole printed name, or a line, matches the method alone. */
	for (size_t i = 0; matches.count == 1 && i < plan->count; i++) {
		if (planned_method_is_within(&plan->methods[i], matches.items[0]))
			select_method(plan, matches.pattern, &plan->methods[i]);
	}
	return 0;
}

static int compare_printed_names(const void *left, const void *right)
{
	return strcmp((*(struct planned_method *const *)left)->printed_name,
		      (*(struct planned_method *const *)right)->printed_name);
}

/* An owner sorts just before its parts, and stands for them. */
static void drop_parts(struct matches *matches)
{
	size_t n_kept = 1;

	qsort(matches->items, matches->count, sizeof(struct planned_method *),
	      compare_printed_names);
	for (size_t i = 1; i < matches->count; i++) {
		if (!planned_method_is_within(matches->items[i], matches->items[n_kept - 1]))
			matches->items[n_kept++] = matches->items[i];
	}
	matches->count = n_kept;
}

int analyze_plan_find_one(struct analyze_plan *plan, const char *name,
			  const struct planned_method **found, struct error *error)
{
	CLEANUP(matches_clear) struct matches matches = { 0 };
	int result = find_matches(plan, name, &matches, error);

	if (result < 0)
		return result;
	drop_parts(&matches);
	*found = NULL;
	if (matches.count > 1)
		return 0;

	AUTO_FREE char *state_machine =
		xasprintf("%s" STATE_MACHINE_PART, matches.items[0]->printed_name);
	*found = matches.items[0];
	for (size_t i = 0; i < plan->count; i++) {
		if (text_equal(plan->methods[i].printed_name, state_machine))
			*found = &plan->methods[i];
	}
	return 0;
}

static int compare_with_token(const void *key, const void *item)
{
	uint32_t token = *(const uint32_t *)key;
	const struct planned_method *method = item;

	return (token > method->token) - (token < method->token);
}

struct planned_method *analyze_plan_by_token(struct analyze_plan *plan, uint32_t token)
{
	return bsearch(&token, plan->methods, plan->count, sizeof(*plan->methods),
		       compare_with_token);
}

size_t analyze_plan_count(const struct analyze_plan *plan, enum method_state state)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->count; i++)
		count += plan->methods[i].state == state;
	return count;
}

void analyze_plan_skip(struct analyze_plan *plan, struct planned_method *method, const char *cause)
{
	method->state = METHOD_SKIPPED;
	method->cause = arena_strdup(&plan->arena, cause);
}
