/* Opening, failing writes and the size of the log. */
#include "common/io.h"
#include "store/database.h"
#include "store/write/code.h"
#include "tests/support/store_fixture.h"

#include "store/open_reader.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#define MIB ((int64_t)1 << 20)

static void execute_elsewhere(const char *path, const char *sql)
{
	sqlite3 *connection = NULL;

	assert_int_equal(database_connect(path, SQLITE_OPEN_READWRITE, &connection, NULL), 0);
	assert_int_equal(sqlite3_exec(connection, sql, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(connection);
}

static void assert_refused(const char *path, const char *words)
{
	AUTO_BUFFER struct buffer before = { 0 };
	AUTO_BUFFER struct buffer after = { 0 };
	struct store *store = NULL;
	struct error error;

	io_read_file(AT_FDCWD, path, SIZE_MAX, &before);
	assert_true(store_open(path, &store, &error) < 0);
	if (!strstr(error.text, words) || !strstr(error.text, path))
		fail_msg("the message is: %s", error.text);
	io_read_file(AT_FDCWD, path, SIZE_MAX, &after);
	assert_true(span_equal(buffer_span(&before), buffer_span(&after)));
}

static void overwrite(const char *path, off_t offset, size_t size, int flags)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | flags);
	AUTO_FREE char *noise = xmalloc(size);

	memset(noise, 'x', size);
	assert_int_equal(pwrite(fd, noise, size, offset), size);
}

static void a_second_writer_is_refused(void **state)
{
	struct store_fixture *fixture = *state;

	assert_refused(fixture->path, "one writer at a time");
	store_close(fixture->store);
	assert_int_equal(store_open(fixture->path, &fixture->store, NULL), 0);
}

static void other_files_are_refused_and_left_as_they_were(void **state)
{
	struct store_fixture *fixture = *state;
	const char *path = fixture->path;
	sqlite3 *reader = NULL;

	store_close(TAKE(fixture->store));
	execute_elsewhere(path, "PRAGMA user_version = 99");
	assert_refused(path, "newer");
	execute_elsewhere(path, "PRAGMA user_version = 1; PRAGMA application_id = 7");
	assert_refused(path, "another application");
	execute_elsewhere(path, "PRAGMA user_version = 0; PRAGMA application_id = 0");
	assert_refused(path, "another application");
	assert_int_equal(file_size(path, "-wal"), -1);
	assert_int_equal(database_open_reader(path, &reader, NULL), -EBADMSG);
	for (size_t size = 1; size < 10000; size *= 7) {
		overwrite(path, 0, size, O_TRUNC);
		assert_refused(path, "not an inlinewatch database");
	}
	assert_refused(fixture->folder, "cannot open");
}

static void damage_is_refused(void **state)
{
	struct store_fixture *fixture = *state;

	store_close(TAKE(fixture->store));
	overwrite(fixture->path, (off_t)20 * 4096, 4096, 0);
	assert_refused(fixture->path, "is corrupt");
	assert_int_equal(truncate(fixture->path, (off_t)10 * 4096), 0);
	assert_refused(fixture->path, "is corrupt");
}

static void the_temporary_database_is_shared_with_readers(void **state)
{
	CLEANUP(store_closep) struct store *store = NULL;
	const struct store_fixture temporary = { 0 };

	(void)state;
	assert_int_equal(store_open(NULL, &store, NULL), 0);
	assert_true(store_begin(store));
	store_reason(store, "too deep");
	assert_int_equal(store_commit(store, NULL), 0);
	assert_int_equal(
		fixture_number(&temporary, "SELECT count(*) FROM reason WHERE text = 'too deep'"),
		1);
}

/* Lets the file grow by one more page each time, until the batch fits. */
static void a_batch_is_stored_whole_or_not_at_all(void **state)
{
	struct store_fixture *fixture = *state;
	struct store *store = fixture->store;
	struct store_health health;
	int result = -1;

	for (int64_t pages = fixture_number(fixture, "PRAGMA page_count"); result < 0; pages++) {
		AUTO_FREE char *limit = xasprintf("PRAGMA max_page_count = %d", (int)pages);
		uint64_t generation = store_generation(store);

		store_retry_now(store);
		assert_true(store_begin(store));

		sqlite3_exec(store_connection(store)->db, limit, NULL, NULL, NULL);

		struct fixture_process process = fixture_start(fixture, "0", "shop", 1, DAY);
		for (uint64_t handle = 0; handle < 200; handle++) {
			/* Each tree differs, so that the batch needs several pages. */
			AUTO_FREE char *rare = xasprintf("reason number %d", (int)handle);
			const char *const reasons[] = { NULL, "too deep", rare };

			fixture_compile(&process, handle, TIER_1, reasons, ARRAY_LENGTH(reasons));
		}
		compilation_writer_free(process.writer);

		result = store_commit(store, NULL);
		store_get_health(store, &health);
		assert_int_equal(health.failing, result < 0);
		assert_int_equal(store_generation(store) != generation, result < 0);
		assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM decisions"),
				 result < 0 ? 0 : 600);
	}
	assert_true(health.failures > 1);
	assert_non_null(strstr(health.failure, "the disk is full"));
	fixture_assert_consistent(fixture);
}

struct poller {
	const char *path;
	atomic_bool stop;
};

/* Each read begins before the last one ends, so the log never lacks a reader. */
static void *poll_without_a_pause(void *argument)
{
	struct poller *poller = argument;
	sqlite3 *readers[2] = { NULL, NULL };

	for (size_t i = 0; i < ARRAY_LENGTH(readers); i++)
		database_open_reader(poller->path, &readers[i], NULL);
	for (size_t turn = 0; !poller->stop; turn ^= 1) {
		sqlite3_exec(readers[turn], "BEGIN; SELECT * FROM reason", NULL, NULL, NULL);
		sqlite3_exec(readers[turn ^ 1], "COMMIT", NULL, NULL, NULL);
		usleep(1000);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(readers); i++)
		sqlite3_close(readers[i]);
	return NULL;
}

static void the_log_stays_small_under_overlapping_readers(void **state)
{
	struct store_fixture *fixture = *state;
	struct poller poller = { .path = fixture->path };
	AUTO_FREE uint8_t *bytes = xcalloc(1, MIB);
	int64_t largest = 0;
	pthread_t thread;

	pthread_create(&thread, NULL, poll_without_a_pause, &poller);
	for (int body = 1; body <= 150; body++) {
		assert_true(store_begin(fixture->store));
		store_insert(fixture->store, "INSERT INTO listing_block VALUES (1, ?, ?)", body,
			     span_of(bytes, MIB));
		assert_int_equal(store_commit(fixture->store, NULL), 0);
		if (file_size(fixture->path, "-wal") > largest)
			largest = file_size(fixture->path, "-wal");
	}
	poller.stop = true;
	pthread_join(thread, NULL);
	assert_in_range(largest, MIB, 64 * MIB);
}

/* Enough methods of one type that some share a bit of its filter, and some do not. */
static void a_method_has_one_row(void **state)
{
	struct store *store = ((struct store_fixture *)*state)->store;
	struct method_name method = {
		.type = "Cart", .name = "Add", .signature = "()", .part = ""
	};
	const int64_t count = 300;

	assert_true(store_begin(store));
	for (int pass = 0; pass < 3; pass++) {
		if (pass == 2)
			store_release_memory(store);
		for (int64_t i = 1; i <= count; i++) {
			method.signature_hash = i;
			assert_int_equal(store_method(store, NULL, &method), i);
		}
	}
	assert_int_equal(store_select(store, "SELECT count(*) FROM method"), count);
	assert_int_equal(store_commit(store, NULL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_second_writer_is_refused),
		STORE_TEST(other_files_are_refused_and_left_as_they_were),
		STORE_TEST(damage_is_refused),
		cmocka_unit_test(the_temporary_database_is_shared_with_readers),
		STORE_TEST(a_batch_is_stored_whole_or_not_at_all),
		STORE_TEST(a_method_has_one_row),
		STORE_TEST(the_log_stays_small_under_overlapping_readers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
