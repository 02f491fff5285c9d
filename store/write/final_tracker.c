#include "store/write/final_tracker.h"

#include "common/hash.h"
#include "store/block_rows.h"
#include "store/write/compilation_queue.h"

/* A code is a tree, and whether it is OSR code. */
static int64_t code_of(int64_t tree, bool osr)
{
	return tree * 2 + osr;
}

static int64_t tree_of(int64_t code)
{
	return code / 2;
}

static bool is_osr(int64_t code)
{
	return code % 2;
}

static struct id_slot *method_of(struct final_tracker *final, uint64_t handle, int64_t root)
{
	/* The runtime reuses a handle once its method is collected. */
	const uint64_t key[] = { handle, (uint64_t)root };

	return id_table_ensure(&final->methods, hash_fast(key, sizeof(key)) | 1);
}

/* Trees that are made together have neighbouring ids, so one slot holds a bit for each of many. */
#define CODES_PER_SLOT 63

static int64_t *used_bits(struct final_tracker *final, int64_t code)
{
	return &id_table_ensure(&final->used, (uint64_t)code / CODES_PER_SLOT + 1)->first;
}

static int64_t bit_of(int64_t code)
{
	return (int64_t)1 << ((uint64_t)code % CODES_PER_SLOT);
}

/* True for its first user. */
static bool add_user(struct final_tracker *final, int64_t code)
{
	int64_t *bits = used_bits(final, code);
	bool is_first = !(*bits & bit_of(code));

	*bits |= bit_of(code);
	if (!is_first)
		id_table_ensure(&final->further_users, (uint64_t)code)->first++;
	return is_first;
}

/* True for its last user. */
static bool remove_user(struct final_tracker *final, int64_t code)
{
	int64_t *further = &id_table_ensure(&final->further_users, (uint64_t)code)->first;

	if (*further > 0) {
		(*further)--;
		return false;
	}
	*used_bits(final, code) &= ~bit_of(code);
	return true;
}

#define ROW_KEY " build = ?1 AND tree = ?2 AND mode = ?3 AND osr = ?4"
#define ROW_VALUES(final, code, mode)                                                              \
	SQL_VALUES((final)->ids.build, tree_of(code), mode, is_osr(code))

/* True if it is new to the build. */
static bool join_build(struct final_tracker *final, int64_t code)
{
	struct sql_values row = ROW_VALUES(final, code, final->mode);

	if (sql_run(store_connection(final->store),
		    "UPDATE OR FAIL build_tree SET processes = processes + 1 WHERE" ROW_KEY,
		    row) > 0)
		return false;
	store_insert_with(final->store, "INSERT INTO build_tree VALUES (?, ?, ?, ?, 1)", row);
	return true;
}

static void leave_build(struct final_tracker *final, int64_t code, enum process_mode mode)
{
	struct sql_values row = ROW_VALUES(final, code, mode);

	sql_run(store_connection(final->store),
		"UPDATE build_tree SET processes = processes - 1 WHERE" ROW_KEY, row);
	if (sql_run(store_connection(final->store),
		    "DELETE FROM build_tree WHERE processes <= 0 AND" ROW_KEY, row) > 0)
		site_counts_remove(&final->sites, tree_of(code));
}

void final_tracker_load(struct final_tracker *final)
{
	store_write_compilations(final->store);

	AUTO_SQL struct sql *row = store_query(
		final->store,
		"SELECT c.id, c.tree, c.tier, o.handle, t.root FROM " BLOCKS_AND_ROWS
		" LEFT JOIN osr_handle o ON o.compilation = c.id"
		" CROSS JOIN tree t ON t.id = c.tree WHERE k.process = ? AND c.flags & ?",
		final->ids.process, COMPILATION_FINAL);

	final->sites = (struct site_counts){ .store = final->store, .build = final->ids.build };
	while (sql_next(row)) {
		int64_t code = code_of(sql_integer(row, 1), sql_integer(row, 2) == TIER_OSR);

		add_user(final, code);
		if (!is_osr(code))
			continue;

		struct id_slot *method =
			method_of(final, (uint64_t)sql_integer(row, 3), sql_integer(row, 4));
		method->first = sql_integer(row, 0);
		method->second = code;
	}
}

void final_tracker_free(struct final_tracker *final)
{
	id_table_free(&final->methods);
	id_table_free(&final->used);
	id_table_free(&final->further_users);
	site_counts_free(&final->sites);
}

bool final_tracker_admits(struct final_tracker *final, const struct final_candidate *candidate)
{
	if (!candidate->osr)
		return true;

	const struct id_slot *method = method_of(final, candidate->handle, candidate->record->root);
	return !method->first || is_osr(method->second);
}

static void retire(struct final_tracker *final, int64_t compilation, int64_t code)
{
	store_retire_compilation(final->store, compilation);
	if (remove_user(final, code))
		leave_build(final, code, final->mode);
}

bool final_tracker_add(struct final_tracker *final, const struct final_candidate *candidate,
		       int64_t compilation)
{
	const struct tree_record *record = candidate->record;
	int64_t code = code_of(candidate->tree, candidate->osr);

	if (store_transaction_spoiled(final->store))
		return false;

	bool is_new = add_user(final, code) && join_build(final, code);

	if (is_new)
		site_counts_add(&final->sites, record);
	if (candidate->osr)
		store_run(final->store, "INSERT INTO osr_handle VALUES (?, ?)", compilation,
			  candidate->handle);

	struct id_slot *method = method_of(final, candidate->handle, record->root);
	if (method->first)
		retire(final, method->first, method->second);
	method->first = compilation;
	method->second = code;
	return is_new;
}

static void move_to_mode(struct final_tracker *final, int64_t code, enum process_mode before)
{
	if (join_build(final, code))
		site_counts_add_stored(&final->sites, tree_of(code));
	leave_build(final, code, before);
}

void final_tracker_set_mode(struct final_tracker *final, enum process_mode mode)
{
	enum process_mode before = final->mode;

	final->mode = mode;
	for (size_t i = 0; mode != before && i < final->used.capacity; i++) {
		const struct id_slot *slot = &final->used.slots[i];
		int64_t first_code = ((int64_t)slot->key - 1) * CODES_PER_SLOT;

		for (int bit = 0; bit < CODES_PER_SLOT; bit++) {
			if (slot->first & bit_of(bit))
				move_to_mode(final, first_code + bit, before);
		}
	}
}
