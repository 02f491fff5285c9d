/* Narrows matches down to one method, and says what else a name could have meant. */
#include "analysis/naming/naming_find.h"
#include "analysis/naming/naming_pattern.h"
#include "common/buffer.h"
#include "common/map.h"
#include "common/text.h"
#include "common/utf.h"

#include "analysis/explain/subject.h"
#include <ctype.h>
#include <limits.h>

#define MATCHES_LISTED_MAX 50
#define MATCHES_WEIGHED_MAX 2000
#define NEAREST_MAX 5
#define WORD_MAX 64 /* longer names compare by their start */
#define QUOTED_MAX 200

struct choice {
	int64_t id;
	const char *assembly; /* NULL if unresolved */
	const char *name;     /* printed */
	bool own;
	bool redundant; /* another choice stands for it */
};

struct choices LIST_OF(struct choice);

static int compare_by_name(const void *a, const void *b)
{
	const struct choice *left = a;
	const struct choice *right = b;
	int order = strcmp(left->name, right->name);

	if (left->own != right->own)
		return left->own ? -1 : 1;
	return order != 0 ? order : (left->assembly == NULL) - (right->assembly == NULL);
}

/* An owner stands for what was generated from it, and a definition for a mere mention of it. */
static bool stands_for(const struct choice *owner, const struct choice *other)
{
	if (!text_starts_with(other->name, owner->name))
		return false;
	if (other->name[strlen(owner->name)] == '\0')
		return !other->assembly || text_equal(owner->assembly, other->assembly);
	return other->name[strlen(owner->name)] == '.' &&
	       text_equal(owner->assembly, other->assembly);
}

static void mark_redundant(struct choices choices)
{
	LIST_FOREACH (owner, choices) {
		for (struct choice *other = owner + 1; other < choices.items + choices.count &&
						       text_starts_with(other->name, owner->name);
		     other++)
			other->redundant |= stands_for(owner, other);
	}
}

static void add_choices(struct reader *reader, const struct method_set *set, bool own,
			struct choices *choices)
{
	for (size_t i = 0; i < set->count && choices->count < MATCHES_WEIGHED_MAX; i++) {
		struct choice choice = { .id = set->ids[i], .own = own };

		if (method_is_own_anywhere(reader, choice.id) != own)
			continue;
		choice.assembly = stored_method(reader, choice.id)->assembly;
		choice.name = method_name(reader, choice.id);
		if (choice.name)
			LIST_ADD(reader_arena(reader), *choices, choice);
	}
}

/* Own code first, then by name. `count` also takes in the matches that are too many to weigh. */
static struct choices distinct_choices(struct reader *reader, const struct method_set *set,
				       size_t *count)
{
	struct choices all = { 0 };
	struct choices distinct = { 0 };

	add_choices(reader, set, true, &all);
	add_choices(reader, set, false, &all);
	LIST_SORT(all, compare_by_name);
	mark_redundant(all);
	LIST_FOREACH (choice, all)
		if (!choice->redundant)
			LIST_ADD(reader_arena(reader), distinct, *choice);
	*count = distinct.count + (set->count - all.count);
	return distinct;
}

static const char *unambiguous_name(struct arena *arena, struct choices choices,
				    const struct choice *choice)
{
	LIST_FOREACH (other, choices)
		if (choice->assembly && other != choice && text_equal(other->name, choice->name))
			return arena_printf(arena, "%s!%s", choice->assembly, choice->name);
	return choice->name;
}

static int smallest(int a, int b)
{
	return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits between two words, regardless of case. Swapping two neighbours is one edit. */
static int edit_distance(struct slice a, struct slice b)
{
	int rows = smallest((int)a.length, WORD_MAX);
	int columns = smallest((int)b.length, WORD_MAX);
	int cost[WORD_MAX + 1][WORD_MAX + 1];

	for (int i = 0; i <= rows; i++) {
		for (int j = 0; j <= columns; j++) {
			int best = i + j;

			if (i > 0 && j > 0)
				best = smallest(smallest(cost[i - 1][j], cost[i][j - 1]) + 1,
						cost[i - 1][j - 1] + !same_letter(a.start[i - 1],
										  b.start[j - 1]));
			if (i > 1 && j > 1 && same_letter(a.start[i - 1], b.start[j - 2]) &&
			    same_letter(a.start[i - 2], b.start[j - 1]))
				best = smallest(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

int naming_distance(const char *word, const char *name)
{
	struct slice typed = slice_of(word);
	struct slice stored = slice_of(name);
	int limit = 1 + smallest((int)typed.length, WORD_MAX) / 4;
	int distance = INT_MAX;

	if (!slice_cut_prefix(&stored, "get_"))
		slice_cut_prefix(&stored, "set_");
	if (abs((int)typed.length - (int)stored.length) <= limit)
		distance = edit_distance(typed, stored);
	if (distance <= limit)
		return distance;
	return typed.length >= 3 && strcasestr(name, word) ? limit + 1 : INT_MAX;
}

static int type_distance(const struct method_pattern *pattern, const char *type)
{
	struct segments segments = { .count = 0 };

	if (pattern->segments.count < 2 || !segments_split(slice_of(type), &segments) ||
	    segments.count == 0)
		return 0;
	return smallest(edit_distance(pattern->segments.items[pattern->segments.count - 2].name,
				      segments.items[segments.count - 1].name),
			NEAREST_MAX);
}

struct nearest {
	struct reader *reader;
	struct search_scope scope;
	const struct method_pattern *pattern;
	const char *word;  /* the pattern's last */
	int word_distance; /* to the name whose methods are being weighed */
	const char *names[NEAREST_MAX + 1];
	int distances[NEAREST_MAX + 1];
	size_t count;
};

static bool is_near_enough(const struct nearest *nearest, int distance)
{
	return nearest->count < NEAREST_MAX || distance < nearest->distances[NEAREST_MAX - 1];
}

static void weigh_method(void *context, const struct stored_method *method)
{
	struct nearest *nearest = context;
	int distance = 2 * (nearest->word_distance + type_distance(nearest->pattern, method->type));
	size_t at = nearest->count;

	if (!method_is_own_anywhere(nearest->reader, method->id))
		distance += 3;
	if (!is_near_enough(nearest, distance) ||
	    !method_may_be_in(nearest->reader, nearest->scope, method->id))
		return;
	for (; at > 0 && nearest->distances[at - 1] > distance; at--) {
		nearest->names[at] = nearest->names[at - 1];
		nearest->distances[at] = nearest->distances[at - 1];
	}
	nearest->names[at] = method_name(nearest->reader, method->id);
	nearest->distances[at] = distance;
	if (nearest->count < NEAREST_MAX)
		nearest->count++;
}

static void weigh_name(void *context, const char *name)
{
	struct nearest *nearest = context;

	nearest->word_distance = naming_distance(nearest->word, name);
	if (nearest->word_distance != INT_MAX &&
	    is_near_enough(nearest, 2 * nearest->word_distance))
		search_methods(nearest->reader, SEARCH_SAMPLE, name, weigh_method, nearest);
}

static struct texts nearest_names(struct reader *reader, struct search_scope scope,
				  const struct method_pattern *pattern)
{
	struct slice last = pattern->segments.items[pattern->segments.count - 1].name;
	struct nearest nearest = { .reader = reader, .scope = scope, .pattern = pattern };
	AUTO_MAP struct map seen = { 0 };
	struct texts names = { 0 };

	nearest.word = arena_strndup(reader_arena(reader), last.start, last.length);
	visit_member_names(reader, weigh_name, &nearest);
	for (size_t i = 0; i < nearest.count && !reader_stopped(reader); i++) {
		bool is_new;

		map_ensure_text(&seen, nearest.names[i], 0, &is_new);
		if (is_new)
			LIST_ADD(reader_arena(reader), names, nearest.names[i]);
	}
	return names;
}

/* Lists as many whole names as an error has room for. */
static const char *with_names(struct arena *arena, const char *lead, struct texts names,
			      size_t total)
{
	AUTO_BUFFER struct buffer text = { 0 };
	size_t room = sizeof(struct error) - sizeof("; and 4294967295 more") - 64;
	size_t shown = 0;

	buffer_add_text(&text, lead);
	for (; shown < names.count && text.size + strlen(names.items[shown]) < room; shown++)
		buffer_printf(&text, "%s%s", shown > 0 ? "; " : " ", names.items[shown]);
	if (shown > 0 && shown < total)
		buffer_printf(&text, "; and %zu more", total - shown);
	return arena_strdup(arena, buffer_text(&text));
}

static const char *quoted(struct arena *arena, const char *text)
{
	return arena_printf(arena, "\"%.*s\"", (int)utf8_prefix_length(text, QUOTED_MAX), text);
}

static const char *describe_absence(struct reader *reader, const struct method_argument *name,
				    struct texts *nearest)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	bool parses = method_pattern_parse(name->text, &pattern, NULL) == 0;
	struct arena *arena = reader_arena(reader);
	const char *lead;

	if (parses && pattern->kind == PATTERN_SOURCE_LINE)
		return arena_printf(arena,
				    "no recorded method is at %s; lines are known only for "
				    "assemblies that have a portable PDB",
				    quoted(arena, name->text));
	if (parses && pattern->kind == PATTERN_NAME)
		*nearest = nearest_names(reader, name->scope, pattern);
	lead = arena_printf(arena, "no recorded method matches %s%s", quoted(arena, name->text),
			    nearest->count > 0 ? ". The nearest:" : "");
	return with_names(arena, lead, *nearest, nearest->count);
}

const char *naming_absence(struct reader *reader, const struct method_argument *name)
{
	struct texts nearest = { 0 };

	return describe_absence(reader, name, &nearest);
}

int naming_find_some(struct reader *reader, const struct method_argument *name,
		     struct method_set *found)
{
	struct texts nearest = { 0 };
	int result = naming_find(reader, name, found);

	if (result < 0 || found->count > 0)
		return result;

	const char *absence = describe_absence(reader, name, &nearest);
	LIST_FOREACH (candidate, nearest)
		reader_offer(reader, *candidate);
	return reader_fail(reader, FAILURE_NOT_FOUND, "%s", absence);
}

static int fail_as_ambiguous(struct reader *reader, const char *text, struct choices choices,
			     size_t total)
{
	struct arena *arena = reader_arena(reader);
	const char *lead =
		arena_printf(arena, "%s matches %zu methods:", quoted(arena, text), total);
	struct texts names = { 0 };

	for (size_t i = 0; i < choices.count && i < MATCHES_LISTED_MAX; i++) {
		LIST_ADD(arena, names, unambiguous_name(arena, choices, &choices.items[i]));
		reader_offer(reader, names.items[i]);
	}
	return reader_fail(reader, FAILURE_AMBIGUOUS, "%s", with_names(arena, lead, names, total));
}

int naming_find_one(struct reader *reader, const struct method_argument *name,
		    enum naming_preference preference, int64_t *method)
{
	struct method_set found;
	size_t count;

	if (naming_find_some(reader, name, &found) < 0)
		return -EINVAL;

	struct choices choices = distinct_choices(reader, &found, &count);
	if (choices.count != 1 || count != 1)
		return fail_as_ambiguous(reader, name->text, choices, count);
	*method = choices.items[0].id;
	if (preference == NAMING_PREFER_OWNER)
		return 0;

	/* A whole printed name means that very method, and so matches nothing generated. */
	int64_t state_machine = state_machine_of(reader, *method);
	if (method_set_contains(&found, state_machine) &&
	    !state_machine_is_outdated(reader, name->scope, state_machine))
		*method = state_machine;
	return 0;
}
