/* What is packed must come back the same, through C and through the views of plain SQL. */
#include "store/node_search.h"
#include "store/read/method_search.h"
#include "store/read/name_sketch.h"
#include "store/read/trees.h"
#include "store/write/compilation_queue.h"
#include "tests/support/store_fixture.h"

#include <sys/param.h>

#define NODES_MAX 40
#define BODIES 12

static uint64_t random_bits(unsigned *seed, unsigned width)
{
	uint64_t bits = (uint64_t)rand_r(seed) << 31 | (uint64_t)rand_r(seed);

	return bits & ((UINT64_C(1) << width) - 1);
}

static void assert_sql_reads(struct store *store, const struct packed_output *packed,
			     const struct packed_row *rows, size_t count, size_t column)
{
	AUTO_FREE char *cell = packed_get_sql("?1", "?2", "n.key", column);
	AUTO_FREE char *numbers = packed_rows_sql("?3");
	AUTO_FREE char *statement = xasprintf("SELECT %s FROM %s n", cell, numbers);
	AUTO_SQL struct sql *cells = store_query(store, statement, buffer_text(&packed->layout),
						 buffer_span(&packed->bits), count);
	size_t row = 0;

	for (uint64_t number; sql_read(cells, &number); row++)
		assert_int_equal(number, rows[row].columns[column]);
	assert_int_equal(row, count);
}

static void any_table_comes_back(void **state)
{
	struct store_fixture *fixture = *state;
	AUTO_PACKED_OUTPUT struct packed_output packed = { 0 };
	struct packed_row rows[9];
	struct packed table;

	assert_true(store_begin(fixture->store));
	for (unsigned round = 0; round < 200; round++) {
		unsigned seed = round;
		size_t count = round % (ARRAY_LENGTH(rows) + 1);

		for (size_t column = 0; column < PACKED_COLUMNS_MAX; column++) {
			unsigned width =
				rand_r(&seed) % 3 ? rand_r(&seed) % (PACKED_BITS_MAX + 1) : 0;

			for (size_t row = 0; row < count; row++)
				rows[row].columns[column] =
					random_bits(&seed, round % 7 ? width : 0);
		}
		packed_write(rows, count, &packed);
		assert_true(packed_open(&table, buffer_span(&packed.layout),
					buffer_span(&packed.bits), count));
		for (size_t column = 0; column < PACKED_COLUMNS_MAX; column++) {
			for (size_t row = 0; row < count; row++)
				assert_int_equal(packed_get(&table, row, column),
						 rows[row].columns[column]);
			assert_sql_reads(fixture->store, &packed, rows, count, column);
		}
	}
	assert_int_equal(store_commit(fixture->store, NULL), 0);
}

static struct tree_record random_tree(unsigned *seed, struct arena *arena)
{
	size_t count = rand_r(seed) % NODES_MAX;
	struct node_record *nodes = arena_alloc(arena, count * sizeof(*nodes));
	struct tail_call_record *call = arena_alloc(arena, sizeof(*call));
	int64_t root = 1 + rand_r(seed) % BODIES;

	for (size_t i = 0; i < count; i++) {
		int32_t parent = rand_r(seed) % ((int)i + 2) - 1;
		int64_t usual = parent > 0 ? nodes[parent - 1].callee : root;

		nodes[i] = (struct node_record){
			.caller = rand_r(seed) % 9 ? usual : rand_r(seed) % BODIES,
			.callee = 1 + rand_r(seed) % BODIES,
			.instantiation = (int64_t)random_bits(seed, rand_r(seed) % 40),
			.reason = rand_r(seed) % 9,
			.parent = parent,
			.depth = rand_r(seed) % 20,
			.il_offset = (int32_t)random_bits(seed, rand_r(seed) % 31) - 1,
			.flags = rand_r(seed) % 256,
		};
	}
	*call = (struct tail_call_record){ rand_r(seed) % BODIES, rand_r(seed) % BODIES,
					   rand_r(seed) % 9, rand_r(seed) % 4 - 1,
					   rand_r(seed) % 2 };
	return (struct tree_record){ root, rand_r(seed) % 3, nodes, count, call, rand_r(seed) % 2 };
}

static void assert_stored(struct store *store, int64_t id, const struct tree_record *tree)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct tree_record loaded = tree_load(store_connection(store), id, &arena);
	AUTO_SQL struct sql *rows = store_query(
		store,
		"SELECT caller, callee, instantiation, reason, ifnull(parent, -1), depth,"
		" ifnull(il_offset, -1), flags FROM node WHERE tree = ? ORDER BY ordinal",
		id);
	struct node_record node;

	assert_int_equal(loaded.node_count, tree->node_count);
	for (size_t i = 0; i < tree->node_count; i++) {
		assert_true(sql_read(rows, &node.caller, &node.callee, &node.instantiation,
				     &node.reason, &node.parent, &node.depth, &node.il_offset,
				     &node.flags));
		assert_memory_equal(&node, &tree->nodes[i], sizeof(node));
		assert_memory_equal(&loaded.nodes[i], &tree->nodes[i], sizeof(node));
	}
	assert_int_equal(loaded.tail_call_count, tree->tail_call_count);
	if (tree->tail_call_count > 0)
		assert_memory_equal(loaded.tail_calls, tree->tail_calls, sizeof(*tree->tail_calls));
}

static void assert_search_finds(struct store *store, int64_t body, unsigned roles,
				const char *condition)
{
	AUTO_FREE char *statement = xasprintf(
		"SELECT tree, ordinal FROM temp.plain WHERE %s ORDER BY tree, ordinal", condition);
	AUTO_SQL struct sql *expected = store_query(store, statement, sql_id(body));
	AUTO_NODE_SEARCH struct node_search search =
		node_search_of(store_connection(store), body, roles, 0);

	for (int64_t tree, ordinal; sql_read(expected, &tree, &ordinal);) {
		assert_true(node_search_next(&search));
		assert_int_equal(search.tree.id, tree);
		assert_int_equal(search.ordinal, ordinal);
	}
	assert_false(node_search_next(&search));
}

static void assert_index_is_whole(struct store *store)
{
	store_write_queues(store);
	store_run(store, "CREATE TEMP TABLE plain AS SELECT * FROM node");
	for (int64_t body = 0; body <= BODIES; body++) {
		assert_search_finds(store, body, AS_CALLER, "caller IS ?1");
		assert_search_finds(store, body, AS_INLINED, "callee = ?1 AND reason IS NULL");
		assert_search_finds(store, body, AS_CALLEE, "callee = ?1");
	}
	assert_int_equal(store_select(store, "SELECT count(*) FROM tree_member"
					     " WHERE tree NOT IN (SELECT id FROM tree)"),
			 0);
	assert_int_equal(store_select(store, "SELECT count(*) FROM tree_member WHERE key < 0"),
			 store_select(store, "SELECT count(*) FROM (SELECT DISTINCT tree, reason"
					     " FROM temp.plain WHERE reason > 5)"));
	store_run(store, "DROP TABLE temp.plain");
}

static void trees_come_and_go(void **state)
{
	struct store *store = ((struct store_fixture *)*state)->store;
	unsigned seed = 1;
	bool is_new;

	assert_true(store_begin(store));
	/* The ids cross from one block of the index to the next. */
	store_run(store, "INSERT INTO tree VALUES (8150, 99, NULL, 0, 0, 0, 0, '', x'', x'')");
	for (int round = 1; round <= 150; round++) {
		AUTO_ARENA struct arena arena = { 0 };
		const struct tree_record tree = random_tree(&seed, &arena);
		int64_t id = store_tree(store, &tree, &is_new);

		assert_int_equal(store_tree(store, &tree, &is_new), id);
		assert_false(is_new);
		assert_stored(store, id, &tree);
		if (round % 3 == 0)
			store_drop_unused_tree(store, id - rand_r(&seed) % MIN(round / 3, 20));
		if (round % 50 == 0)
			assert_index_is_whole(store);
	}
	assert_true(store_select(store, "SELECT count(DISTINCT block) = 2 FROM tree_index"));
	assert_int_equal(store_commit(store, NULL), 0);
}

static void a_damaged_tree_is_an_error_and_not_an_answer(void **state)
{
	struct store_fixture *fixture = *state;
	CLEANUP(reader_closep) struct reader *reader = NULL;
	AUTO_ARENA struct arena arena = { 0 };
	struct error error;

	assert_true(store_begin(fixture->store));
	store_run(fixture->store,
		  "INSERT INTO tree VALUES (1, 1, NULL, 0, 9, 0, 0, char(9), x'01', x'')");
	assert_int_equal(store_commit(fixture->store, NULL), 0);
	assert_int_equal(reader_open(fixture->path, &reader, NULL), 0);
	for (int again = 0; again < 2; again++) {
		reader_begin(reader, 0);
		assert_int_equal(read_tree(reader, 1, &arena).nodes.count, 0);
		assert_true(reader_end(reader, &error) < 0);
		assert_non_null(strstr(error.text, "malformed"));
	}
}

static void a_known_tree_is_taken_only_while_it_is_the_same(void **state)
{
	struct store_fixture *fixture = *state;
	struct fixture_process process = fixture_start(fixture, "0", "shop", 1, DAY);
	const struct node_record node = { process.bodies[0], process.bodies[1], .depth = 1 };
	struct compilation_record record = {
		.tree = { .root = process.bodies[0], .nodes = &node, .node_count = 1 },
		.time = DAY,
		.tier = TIER_1,
		.complete = true,
	};
	const struct added_compilation first = compilation_writer_add(process.writer, &record);

	record.tree = (struct tree_record){ 0 };
	record.known_tree = first.tree;

	const struct added_compilation second = compilation_writer_add(process.writer, &record);

	assert_true(first.is_new && !second.is_new);
	assert_int_equal(second.tree.id, first.tree.id);
	assert_int_equal(second.inlined, 1);
	store_run(process.store, "UPDATE tree SET root = ?", process.bodies[2]);
	assert_int_equal(compilation_writer_add(process.writer, &record).tree.id, 0);
	fixture_end(&process, PROCESS_EXITED);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM decisions"), 2);
}

static struct compilation_row random_compilation(unsigned *seed, const struct compilation_row *last)
{
	return (struct compilation_row){
		.process = rand_r(seed) % 100 ? last->process : 1 + rand_r(seed) % 3,
		.time = rand_r(seed) % 100 ? last->time + rand_r(seed) % 2000 - 500
					   : DAY + (int64_t)random_bits(seed, 57),
		.tree = 1 + rand_r(seed) % 300,
		.tier = rand_r(seed) % (TIER_1_INSTRUMENTED + 1),
		.flags = rand_r(seed) % 4,
		.il_size = (int64_t)random_bits(seed, rand_r(seed) % 33),
		.native_size = rand_r(seed) % 5000,
		.duration = rand_r(seed) % 50 - 1,
	};
}

static void compilations_come_back_from_their_blocks(void **state)
{
	struct store *store = ((struct store_fixture *)*state)->store;
	static struct compilation_row rows[1500] = { { .process = 1, .time = DAY } };
	struct compilation_row row;
	unsigned seed = 1;

	for (int id = 1; id < (int)ARRAY_LENGTH(rows); id++) {
		assert_true(store_begin(store));
		rows[id] = random_compilation(&seed, &rows[id - 1]);
		rows[id].id = store_queue_compilation(store, rows[id]);
		assert_int_equal(rows[id].id, id);
		if (rand_r(&seed) % 20 == 0) {
			int retired = 1 + rand_r(&seed) % id;

			rows[retired].flags &= ~COMPILATION_FINAL;
			store_retire_compilation(store, retired);
		}
		if (rand_r(&seed) % 50 == 0)
			assert_int_equal(store_commit(store, NULL), 0);
	}
	assert_true(store_begin(store));
	store_write_queues(store);

	AUTO_SQL struct sql *view = store_query(
		store, "SELECT id, process, time, tree, tier, flags, il_size, native_size,"
		       " ifnull(duration_us, -1) FROM compilation ORDER BY id");

	for (int id = 1; id < (int)ARRAY_LENGTH(rows); id++) {
		assert_true(compilation_from(store_connection(store), id, &row));
		assert_memory_equal(&row, &rows[id], sizeof(row));
		assert_true(sql_read(view, &row.id, &row.process, &row.time, &row.tree, &row.tier,
				     &row.flags, &row.il_size, &row.native_size, &row.duration));
		assert_memory_equal(&row, &rows[id], sizeof(row));
	}
	assert_false(sql_next(view));
	assert_in_range(store_select(store, "SELECT count(*) FROM compilation_block"), 12, 60);
	assert_int_equal(
		store_select(store,
			     "SELECT count(*) FROM compilation c WHERE NOT EXISTS"
			     " (SELECT 1 FROM compilation_index WHERE block <= c.id"
			     "  AND key = iif(flags & 2 OR tier IN (3, 6), tree / 8, -tree))"),
		0);
}

static void add_random_methods(struct store *store, unsigned *seed)
{
	for (int i = 0; i < 333; i++) {
		char name[13] = "";

		for (size_t at = 0; at < sizeof(name) - 1; at++)
			name[at] = "abcdefghijklmABCDEFGHIJKLM_1"[rand_r(seed) % 28];
		store_run(store,
			  "INSERT INTO method (type, name, signature, part, signature_hash)"
			  " VALUES (1, substr(?1, 1, 7), '', substr(?1, 8), 0)",
			  name);
	}
}

static void the_sketch_of_names_misses_no_method(void **state)
{
	static const char matches[] = "SELECT count(*) FROM method WHERE id BETWEEN ?2 AND ?3"
				      " AND instr(lower(name || ' ' || part), lower(?1))";
	struct store *store = ((struct store_fixture *)*state)->store;
	CLEANUP(name_sketch_free) struct name_sketch sketch = { 0 };
	int64_t left_to_read = 0;
	unsigned seed = 1;

	assert_true(store_begin(store));
	for (int round = 0; round < 60; round++) {
		if (round % 20 == 0)
			add_random_methods(store, &seed);

		AUTO_SQL struct sql *sample = store_query(
			store,
			"SELECT upper(substr(iif(?1 % 2, name, part), 1, 5 - ?1 % 5)) FROM method WHERE id = ?2",
			round, 1 + rand_r(&seed) % (333 * (round / 20 + 1)));
		const char *text;
		int64_t found = 0;

		assert_true(sql_read(sample, &text));

		struct id_ranges ranges =
			name_sketch_search(&sketch, store_connection(store), text);

		LIST_FOREACH (range, ranges) {
			found += store_select(store, matches, text, range->first, range->last);
			if (strlen(text) == 5)
				left_to_read +=
					store_select(store, matches, "", range->first, range->last);
		}
		assert_int_equal(found, store_select(store, matches, text, 0, INT64_MAX));
	}
	assert_in_range(left_to_read, 12, 12 * 100);
}

static int rank_by_length(const void *ranked, const struct stored_method *method)
{
	++*(int *)ranked;
	return (int)strlen(method->name);
}

static void a_repeated_search_ranks_only_what_has_changed(void **state)
{
	static const struct {
		const char *change;
		int ranked;
		const char *found;
	} steps[] = {
		{ "INSERT INTO type VALUES (1, NULL, 'Cart'), (2, NULL, 'Parser');"
		  "INSERT INTO method VALUES (1, 1, 'Parse', '', '', 0), (2, 1, 'Add', '', '', 0)",
		  1, "1" },
		{ "", 0, "1" },
		{ "INSERT INTO method VALUES (3, 1, 'TryParse', '', '', 0), (4, 2, 'Go', '', '', 0),"
		  " (5, 1, 'Other', '', '', 0)",
		  2, "314" },
		{ "DELETE FROM method WHERE id = 1", 2, "34" },
	};
	struct store_fixture *fixture = *state;
	CLEANUP(reader_closep) struct reader *reader = NULL;

	assert_int_equal(reader_open(fixture->path, &reader, NULL), 0);
	for (size_t i = 0; i < ARRAY_LENGTH(steps); i++) {
		AUTO_BUFFER struct buffer found = { 0 };
		int ranked = 0;
		const struct method_ranking ranking = { "*parse*", rank_by_length, &ranked };

		assert_true(store_begin(fixture->store));
		sql_run_script(store_connection(fixture->store), steps[i].change, SQL_VALUES());
		assert_int_equal(store_commit(fixture->store, NULL), 0);
		reader_begin(reader, 0);

		struct ranked_methods matches =
			rank_found_methods(reader, SEARCH_ANYWHERE, "parse", &ranking);

		LIST_FOREACH (match, matches)
			buffer_printf(&found, "%d", (int)match->id);
		assert_int_equal(reader_end(reader, NULL), 0);
		assert_string_equal(buffer_text(&found), steps[i].found);
		assert_int_equal(ranked, steps[i].ranked);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(any_table_comes_back),
		STORE_TEST(trees_come_and_go),
		STORE_TEST(compilations_come_back_from_their_blocks),
		STORE_TEST(the_sketch_of_names_misses_no_method),
		STORE_TEST(a_repeated_search_ranks_only_what_has_changed),
		STORE_TEST(a_damaged_tree_is_an_error_and_not_an_answer),
		STORE_TEST(a_known_tree_is_taken_only_while_it_is_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
