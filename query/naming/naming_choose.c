/* Narrows matches down to one method, and says what else a name could have meant. */
#include "query/naming/naming_sql.h"

#include "common/buffer.h"
#include "common/utf.h"
#include "store/flags.h"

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

struct choices {
	struct arena arena;
	struct choice *items;
	size_t count;
	size_t left_out;
};

static void choices_free(struct choices *choices)
{
	arena_free(&choices->arena);
}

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

static void mark_redundant(struct choices *choices)
{
	for (size_t i = 0; i < choices->count; i++) {
		const struct choice *owner = &choices->items[i];

		for (size_t j = i + 1;
		     j < choices->count && text_starts_with(choices->items[j].name, owner->name);
		     j++)
			choices->items[j].redundant |= stands_for(owner, &choices->items[j]);
	}
}

static int read_choices(sqlite3 *db, const struct method_set *set, struct choices *choices,
			struct error *error)
{
	static const char sql[] =
		"SELECT n.id, n.assembly, n.name, "
		" EXISTS (SELECT 1 FROM body WHERE method = n.id AND flags & ?2) AS own "
		"FROM json_each(?1) j CROSS JOIN method_name n ON n.id = j.value "
		"ORDER BY own DESC LIMIT ?3";
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	size_t room = set->count < MATCHES_WEIGHED_MAX ? set->count : MATCHES_WEIGHED_MAX;
	int status;

	if (sqlite3_prepare_v2(db, sql, -1, &rows, NULL) != SQLITE_OK)
		return naming_sql_failure(db, error);
	sqlite3_bind_text(rows, 1, method_set_json(set), -1, free);
	sqlite3_bind_int(rows, 2, BODY_OWN);
	sqlite3_bind_int64(rows, 3, (int64_t)room);
	choices->items = arena_alloc(&choices->arena, room * sizeof(*choices->items));
	choices->left_out = set->count - room;
	while ((status = sqlite3_step(rows)) == SQLITE_ROW)
		choices->items[choices->count++] = (struct choice){
			.id = sqlite3_column_int64(rows, 0),
			.assembly = arena_strdup(&choices->arena,
						 (const char *)sqlite3_column_text(rows, 1)),
			.name = arena_strdup(&choices->arena,
					     (const char *)sqlite3_column_text(rows, 2)),
			.own = sqlite3_column_int(rows, 3),
		};
	if (status != SQLITE_DONE)
		return naming_sql_failure(db, error);
	qsort(choices->items, choices->count, sizeof(*choices->items), compare_by_name);
	mark_redundant(choices);
	return 0;
}

static size_t count_distinct(const struct choices *choices)
{
	size_t count = choices->left_out;

	for (size_t i = 0; i < choices->count; i++)
		count += !choices->items[i].redundant;
	return count;
}

static bool prints_like_another(const struct choices *choices, const struct choice *choice)
{
	for (size_t i = 0; i < choices->count; i++) {
		const struct choice *other = &choices->items[i];

		if (other != choice && !other->redundant && text_equal(other->name, choice->name))
			return true;
	}
	return false;
}

static void list_choices(const struct choices *choices, struct text_list *names)
{
	for (size_t i = 0; i < choices->count && names->count < MATCHES_LISTED_MAX; i++) {
		const struct choice *choice = &choices->items[i];
		AUTO_FREE char *qualified = NULL;

		if (choice->redundant)
			continue;
		if (choice->assembly && prints_like_another(choices, choice))
			qualified = xasprintf("%s!%s", choice->assembly, choice->name);
		text_list_add(names, qualified ? qualified : choice->name);
	}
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
	char *names[NEAREST_MAX + 1];
	int distances[NEAREST_MAX + 1];
	size_t count;
};

static void keep_if_nearer(struct nearest *nearest, const struct named_method *method, int distance)
{
	size_t at = nearest->count;

	for (; at > 0 && nearest->distances[at - 1] > distance; at--) {
		nearest->names[at] = nearest->names[at - 1];
		nearest->distances[at] = nearest->distances[at - 1];
	}
	nearest->names[at] = xasprintf("%s.%s%s", method->type, method->name, method->signature);
	nearest->distances[at] = distance;
	if (nearest->count == NEAREST_MAX)
		free(nearest->names[NEAREST_MAX]);
	else
		nearest->count++;
}

static void weigh_methods_named(sqlite3 *db, const struct naming_scope *scope,
				const struct method_pattern *pattern, const char *name,
				int distance, struct nearest *nearest)
{
	static const char sql[] =
		"SELECT " METHOD_COLUMNS
		", EXISTS (SELECT 1 FROM body WHERE method = m.id AND flags & ?2) "
		"FROM method m CROSS JOIN type t ON t.id = m.type "
		"WHERE m.name = ?1 COLLATE NOCASE AND m.part = '' LIMIT 1000";
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	AUTO_STATEMENT sqlite3_stmt *in_scope = NULL;

	if (sqlite3_prepare_v2(db, sql, -1, &rows, NULL) != SQLITE_OK)
		return;
	sqlite3_bind_text(rows, 1, name, -1, SQLITE_STATIC);
	sqlite3_bind_int(rows, 2, BODY_OWN);
	while (sqlite3_step(rows) == SQLITE_ROW) {
		struct named_method method = naming_read_method(rows);
		int foreign = !sqlite3_column_int(rows, 6);

		if (naming_in_scope(db, scope, sqlite3_column_int64(rows, 0), &in_scope))
			keep_if_nearer(nearest, &method,
				       2 * (distance + type_distance(pattern, method.type)) +
					       3 * foreign);
	}
}

static void list_nearest(sqlite3 *db, const char *text, const struct naming_scope *scope,
			 struct text_list *names)
{
	static const char sql[] = "SELECT DISTINCT name COLLATE NOCASE FROM method";
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	AUTO_STATEMENT sqlite3_stmt *rows = NULL;
	AUTO_FREE char *word = NULL;
	struct nearest nearest = { .count = 0 };
	struct slice last;

	if (method_pattern_parse(text, &pattern, NULL) < 0 || pattern->kind != PATTERN_NAME ||
	    sqlite3_prepare_v2(db, sql, -1, &rows, NULL) != SQLITE_OK)
		return;
	last = pattern->segments.items[pattern->segments.count - 1].name;
	word = xstrndup(last.start, last.length);
	while (sqlite3_step(rows) == SQLITE_ROW) {
		const char *name = (const char *)sqlite3_column_text(rows, 0);
		int distance = name ? naming_distance(word, name) : INT_MAX;

		if (distance == INT_MAX || (nearest.count == NEAREST_MAX &&
					    2 * distance >= nearest.distances[NEAREST_MAX - 1]))
			continue;
		weigh_methods_named(db, scope, pattern, name, distance, &nearest);
	}
	for (size_t i = 0; i < nearest.count; i++) {
		if (!text_list_contains(names, nearest.names[i]))
			text_list_add(names, nearest.names[i]);
		free(nearest.names[i]);
	}
}

/* Lists as many whole names as an error has room for. */
static void describe(struct error *error, const char *lead, const struct text_list *names,
		     size_t total)
{
	AUTO_BUFFER struct buffer text = { 0 };
	size_t room = sizeof(error->text) - sizeof("; and 4294967295 more") - 64;
	size_t shown = 0;

	buffer_add_text(&text, lead);
	for (; shown < names->count && text.size + strlen(names->items[shown]) < room; shown++)
		buffer_printf(&text, "%s%s", shown > 0 ? "; " : " ", names->items[shown]);
	if (shown > 0 && shown < total)
		buffer_printf(&text, "; and %zu more", total - shown);
	error_format(error, "%s", buffer_text(&text));
}

static int quoted_length(const char *text)
{
	return (int)utf8_prefix_length(text, QUOTED_MAX);
}

static int describe_absence(sqlite3 *db, const char *text, const struct naming_scope *scope,
			    struct error *error)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	AUTO_TEXT_LIST struct text_list names = { 0 };
	AUTO_FREE char *lead = NULL;

	if (method_pattern_parse(text, &pattern, NULL) == 0 &&
	    method_pattern_is_source_line(pattern))
		return error_set(error, -ENOENT,
				 "no recorded method is at \"%.*s\"; lines are known only for "
				 "assemblies that have a portable PDB",
				 quoted_length(text), text);
	list_nearest(db, text, scope, &names);
	lead = xasprintf("no recorded method matches \"%.*s\"%s", quoted_length(text), text,
			 names.count > 0 ? ". The nearest:" : "");
	describe(error, lead, &names, names.count);
	return -ENOENT;
}

int naming_find_some(sqlite3 *db, const char *text, const struct naming_scope *scope,
		     struct method_set *ret, struct error *error)
{
	struct method_set found = { 0 };
	int result = naming_find(db, text, scope, &found, error);

	if (result < 0)
		return result;
	if (found.count == 0) {
		method_set_clear(&found);
		return describe_absence(db, text, scope, error);
	}
	*ret = found;
	return 0;
}

static int describe_ambiguity(const char *text, const struct choices *choices, struct error *error)
{
	AUTO_TEXT_LIST struct text_list names = { 0 };
	size_t total = count_distinct(choices);
	AUTO_FREE char *lead =
		xasprintf("\"%.*s\" matches %zu methods:", quoted_length(text), text, total);

	list_choices(choices, &names);
	describe(error, lead, &names, total);
	return -ENOTUNIQ;
}

static int64_t state_machine_of(sqlite3 *db, int64_t method)
{
	static const char sql[] =
		"SELECT g.id FROM method m CROSS JOIN method g "
		" ON g.name = m.name COLLATE NOCASE AND g.type = m.type "
		"WHERE m.id = ?1 AND g.name = m.name AND g.signature = m.signature "
		"AND g.part = m.part || '.MoveNext()'";
	AUTO_STATEMENT sqlite3_stmt *row = NULL;

	if (sqlite3_prepare_v2(db, sql, -1, &row, NULL) != SQLITE_OK)
		return method;
	sqlite3_bind_int64(row, 1, method);
	return sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int64(row, 0) : method;
}

int naming_find_one(sqlite3 *db, const char *text, const struct naming_scope *scope,
		    enum naming_preference preference, int64_t *ret, struct error *error)
{
	AUTO_METHOD_SET struct method_set found = { 0 };
	CLEANUP(choices_free) struct choices choices = { 0 };
	int result = naming_find_some(db, text, scope, &found, error);

	if (result == 0)
		result = read_choices(db, &found, &choices, error);
	if (result < 0)
		return result;
	if (choices.count == 0 || count_distinct(&choices) != 1)
		return describe_ambiguity(text, &choices, error);
	*ret = choices.items[0].id;
	/* A whole printed name means that very method, and so matches nothing generated. */
	if (preference == NAMING_PREFER_STATE_MACHINE &&
	    method_set_contains(&found, state_machine_of(db, *ret)))
		*ret = state_machine_of(db, *ret);
	return 0;
}

void naming_candidates(sqlite3 *db, const char *text, const struct naming_scope *scope,
		       struct text_list *candidates)
{
	AUTO_METHOD_SET struct method_set found = { 0 };
	CLEANUP(choices_free) struct choices choices = { 0 };

	if (naming_find(db, text, scope, &found, NULL) < 0)
		return;
	if (found.count == 0)
		list_nearest(db, text, scope, candidates);
	else if (read_choices(db, &found, &choices, NULL) == 0)
		list_choices(&choices, candidates);
}
