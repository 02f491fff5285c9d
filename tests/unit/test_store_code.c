/* Whatever calls, listings and names are stored come back, through the reader and in plain SQL. */
#include "store/read/code.h"
#include "store/read/sources.h"
#include "store/write/calls.h"
#include "store/write/code.h"
#include "store/write/listings.h"
#include "store/write/methods.h"
#include "tests/support/store_fixture.h"

#include <inttypes.h>

#define ROUNDS 60
#define CALLS_MAX 40
#define LISTINGS 3000
#define METHODS 1000

/* Every length is as likely as any other. */
static uint64_t random_bits(unsigned *seed, unsigned most)
{
	uint64_t number = (uint64_t)rand_r(seed) << 31 | (uint64_t)rand_r(seed);

	return number & ((UINT64_C(1) << (unsigned)rand_r(seed) % (most + 1)) - 1);
}

static struct source_range random_range(unsigned *seed)
{
	uint32_t line = (uint32_t)random_bits(seed, 28) + 1;

	return (struct source_range){
		.file = (int64_t)random_bits(seed, 40),
		.line = line,
		.column = (uint32_t)random_bits(seed, 28) + 1,
		.end_line = line + (uint32_t)random_bits(seed, 28),
		.end_column = (uint32_t)random_bits(seed, 28) + 1,
	};
}

static struct call_records random_calls(unsigned seed, struct arena *arena)
{
	/* Each is just before an edge of Unicode. */
	static const uint32_t starts[] = { 0, 0x7c, 0xd7fc, 0xf7fb, 0xfffb, CALL_OFFSET_LIMIT - 3 };
	uint32_t offset = starts[seed % ARRAY_LENGTH(starts)];
	bool has_lines = rand_r(&seed) % 2;
	size_t count = 1 + (size_t)rand_r(&seed) % CALLS_MAX;
	struct call_records calls = { 0 };

	while (calls.count < count && offset < CALL_OFFSET_LIMIT) {
		struct call_record call = {
			.il_offset = offset,
			.target = (int64_t)random_bits(&seed, 40) + 1,
			.nth = (uint32_t)random_bits(&seed, 17) + 1,
			.flags = (uint32_t)random_bits(&seed, 31),
		};

		if (has_lines && rand_r(&seed) % 4)
			call.source = random_range(&seed);
		LIST_ADD(arena, calls, call);
		offset += 1 + (calls.count > 6 ? (uint32_t)random_bits(&seed, 12) : 0);
	}
	return calls;
}

static void assert_same_call(const struct call_record *found, const struct call_record *call)
{
	assert_int_equal(found->il_offset, call->il_offset);
	assert_int_equal(found->target, call->target);
	assert_int_equal(found->nth, call->nth);
	assert_int_equal(found->flags, call->flags);
	assert_memory_equal(&found->source, &call->source, sizeof(call->source));
}

static void assert_view_has(struct store *store, int64_t body, const struct call_record *call)
{
	AUTO_SQL struct sql *row =
		store_query(store,
			    "SELECT il_offset, target, nth, file, line, col FROM call_at"
			    " WHERE body = ?1 AND il_offset = ?2",
			    body, call->il_offset);
	struct call_record found = { .flags = call->flags, .source = call->source };

	assert_true(sql_read(row, &found.il_offset, &found.target, &found.nth, &found.source.file,
			     &found.source.line, &found.source.column));
	assert_same_call(&found, call);
	assert_false(sql_next(row));
}

static void calls_come_back(void **state)
{
	struct store *store = ((struct store_fixture *)*state)->store;
	struct sql_connection *sql = store_connection(store);

	assert_true(store_begin(store));
	for (unsigned body = 1; body <= ROUNDS; body++) {
		AUTO_ARENA struct arena arena = { 0 };
		struct call_records calls = random_calls(body, &arena);

		calls_write(sql, body, calls);

		struct call_records found = call_list_read(sql, body, &arena);
		assert_int_equal(found.count, calls.count);
		for (size_t i = 0; i < calls.count; i++) {
			assert_same_call(&found.items[i], &calls.items[i]);
			assert_view_has(store, body, &calls.items[i]);
		}
		assert_false(store_select(
			store, "SELECT 1 FROM call_at WHERE body = ?1 AND il_offset = ?2", body,
			calls.items[calls.count - 1].il_offset + 1));
		calls_delete(sql, body);
	}
	assert_int_equal(store_select(store, "SELECT count(*) FROM dispatched_call"), 0);
	assert_int_equal(store_commit(store, NULL), 0);
}

/* Nothing but code, whose bytes follow from the seed. */
static struct span random_code(unsigned seed, struct arena *arena)
{
	size_t size = 1 + random_bits(&seed, 10);
	uint8_t *code = arena_alloc(arena, size);

	for (size_t i = 0; i < size; i++)
		code[i] = (uint8_t)rand_r(&seed);
	return span_of(code, size);
}

static bool has_listing(unsigned number)
{
	return number % 7 != 0;
}

static int64_t module_of(unsigned number)
{
	return 1 + number / 5 % 3;
}

static uint32_t token_of(unsigned number)
{
	return number % 100;
}

static void add_listed_body(struct store *store, unsigned number)
{
	static const uint8_t nothing_else[6];
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer packed = { 0 };
	const struct body_record body = { .method = 1,
					  .module = module_of(number),
					  .token = number };
	struct listing_block *block = store_listing_block(store, body.module);
	struct span code = random_code(number, &arena);

	assert_int_equal(store_add_body(store, &body), number);
	if (!has_listing(number))
		return;
	if (listing_block_wants_name(block, token_of(number)))
		listing_block_add_name(
			block, token_of(number),
			arena_printf(&arena, "%" PRId64 ".%u", body.module, token_of(number)));
	buffer_add_varint(&packed, code.size);
	buffer_add(&packed, code.data, code.size);
	buffer_add(&packed, nothing_else, sizeof(nothing_else));
	store_add_listing(store, body.module, number, buffer_span(&packed));
}

static void check_listing(struct reader *reader, unsigned number)
{
	struct span code = random_code(number, reader_arena(reader));
	struct listing listing;

	assert_int_equal(stored_listing(reader, number, &listing),
			 has_listing(number) ? 0 : -ENOENT);
	if (!has_listing(number))
		return;
	assert_true(span_equal(listing.code, code));
	assert_string_equal(stored_token_name(reader, module_of(number), token_of(number)),
			    arena_printf(reader_arena(reader), "%" PRId64 ".%u", module_of(number),
					 token_of(number)));
}

static void listings_come_back(void **state)
{
	struct store_fixture *fixture = *state;
	CLEANUP(reader_closep) struct reader *reader = NULL;
	unsigned seed = 1;

	for (unsigned number = 1; number <= LISTINGS; number++) {
		assert_true(store_begin(fixture->store));
		add_listed_body(fixture->store, number);
		if (number == LISTINGS || (number < LISTINGS / 4 && rand_r(&seed) % 50 == 0))
			assert_int_equal(store_commit(fixture->store, NULL), 0);
	}
	assert_int_equal(reader_open(fixture->path, &reader, NULL), 0);
	for (unsigned round = 0; round < ROUNDS; round++) {
		reader_begin(reader, 0);
		for (unsigned i = 0; i <= round; i++)
			check_listing(reader, 1 + (unsigned)rand_r(&seed) % LISTINGS);
		assert_int_equal(reader_end(reader, NULL), 0);
	}
}

static void a_damaged_block_is_an_error(void **state)
{
	struct store_fixture *fixture = *state;
	CLEANUP(reader_closep) struct reader *reader = NULL;
	struct listing listing;

	assert_true(store_begin(fixture->store));
	add_listed_body(fixture->store, 1);
	store_write_listings(fixture->store);
	store_run(fixture->store, "UPDATE listing_block SET packed = substr(packed, 1, 12)");
	assert_int_equal(store_commit(fixture->store, NULL), 0);
	assert_int_equal(reader_open(fixture->path, &reader, NULL), 0);
	reader_begin(reader, 0);
	assert_int_equal(stored_listing(reader, 1, &listing), -EBADMSG);
	assert_int_equal(reader_end(reader, NULL), 0);
}

/* Half are of one type, which has too many to be read at once. Neighbours differ in one part. */
static int64_t store_numbered_method(struct store *store, unsigned number)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct method_name name = {
		.type = number < METHODS / 2 ? "Large" : arena_printf(&arena, "T%u", number / 50),
		.name = arena_printf(&arena, "%c%u", number & 1 ? 'm' : 'M', number / 16),
		.signature = number & 2 ? "()" : "(int)",
		.part = number & 4 ? "" : ".lambda1()",
		.signature_hash = number & 8,
	};

	return store_method(store, "Shop", &name);
}

static void a_method_keeps_its_id(void **state)
{
	struct store_fixture *fixture = *state;
	int64_t ids[METHODS] = { 0 };
	int64_t count = 0;
	unsigned seed = 1;

	for (unsigned i = 0; i < 5 * METHODS; i++) {
		unsigned number = (unsigned)rand_r(&seed) % METHODS;

		assert_true(store_begin(fixture->store));
		if (!ids[number])
			ids[number] = ++count;
		assert_int_equal(store_numbered_method(fixture->store, number), ids[number]);
		if (rand_r(&seed) % 200 == 0)
			assert_int_equal(store_commit(fixture->store, NULL), 0);
		if (rand_r(&seed) % 300 == 0)
			store_forget_methods(fixture->store);
	}
	assert_int_equal(store_commit(fixture->store, NULL), 0);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM method"), count);
}

static void a_rollback_forgets_methods_and_bodies(void **state)
{
	struct store_fixture *fixture = *state;
	struct store *store = fixture->store;
	struct body_row body;

	assert_true(store_begin(store));
	store_numbered_method(store, 1);
	add_listed_body(store, 1);
	assert_true(store_find_body(store, module_of(1), 1, &body));
	store_run(store, "SELECT * FROM no_such_table");
	assert_int_not_equal(store_commit(store, NULL), 0);

	store_retry_now(store);
	assert_true(store_begin(store));
	assert_false(store_find_body(store, module_of(1), 1, &body));
	assert_int_equal(store_numbered_method(store, 2), 1);
	assert_int_equal(store_numbered_method(store, 1), 2);
	assert_int_equal(store_commit(store, NULL), 0);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM listing_block"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(calls_come_back),
		STORE_TEST(listings_come_back),
		STORE_TEST(a_damaged_block_is_an_error),
		STORE_TEST(a_method_keeps_its_id),
		STORE_TEST(a_rollback_forgets_methods_and_bodies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
