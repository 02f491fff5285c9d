/* What the writer does with a large file, a log that cannot be emptied, and too many reasons. */
#include "common/io.h"
#include "store/database.h"
#include "store/write/code.h"
#include "store/write/internal.h"
#include "tests/support/store_fixture.h"

#include "store/open_reader.h"
#include <fcntl.h>

#define PAGE_BYTES 4096
#define TOO_LARGE_TO_CHECK ((off_t)129 << 20)
#define PAGES_IN_GIB ((1 << 30) / PAGE_BYTES)

/* SQLite takes the size from the header, and ignores the hole after the last page. */
static void damage_in_large_file(struct store_fixture *fixture, const char *table_or_index)
{
	int64_t page = fixture_number(
		fixture, "SELECT rootpage FROM sqlite_schema WHERE name = '%s'", table_or_index);
	char noise[PAGE_BYTES];

	store_close(TAKE(fixture->store));
	AUTO_CLOSE int fd = open(fixture->path, O_WRONLY);
	memset(noise, 'x', sizeof(noise));
	assert_int_equal(pwrite(fd, noise, sizeof(noise), (page - 1) * PAGE_BYTES), sizeof(noise));
	assert_int_equal(ftruncate(fd, TOO_LARGE_TO_CHECK), 0);
}

static void a_large_file_with_a_damaged_table_is_refused(void **state)
{
	struct store_fixture *fixture = *state;
	struct error error;

	damage_in_large_file(fixture, "tree");
	assert_int_equal(store_open(fixture->path, &fixture->store, &error), -EBADMSG);
	assert_non_null(strstr(error.text, "is corrupt"));
}

static void damage_that_is_met_later_stops_all_writing(void **state)
{
	struct store_fixture *fixture = *state;
	struct store_health health;

	damage_in_large_file(fixture, "sqlite_autoindex_reason_1");
	assert_int_equal(store_open(fixture->path, &fixture->store, NULL), 0);
	assert_true(store_begin(fixture->store));
	store_reason(fixture->store, "invented");
	assert_int_equal(store_commit(fixture->store, NULL), -EBADMSG);

	store_retry_now(fixture->store);
	assert_false(store_begin(fixture->store));
	store_get_health(fixture->store, &health);
	assert_true(health.failing);
	assert_non_null(strstr(health.failure, "is corrupt"));
	store_close(TAKE(fixture->store));
	assert_int_equal(file_size(fixture->path, ""), TOO_LARGE_TO_CHECK);
}

static void add_reason(struct store *store, const char *text)
{
	assert_true(store_begin(store));
	store_reason(store, text);
	assert_int_equal(store_commit(store, NULL), 0);
}

static void a_full_log_pauses_writing_until_its_reader_ends(void **state)
{
	struct store_fixture *fixture = *state;
	struct store *store = fixture->store;
	struct store_health health;
	sqlite3 *reader = NULL;

	add_reason(store, "before the read");
	assert_int_equal(database_open_reader(fixture->path, &reader, NULL), 0);
	assert_int_equal(sqlite3_exec(reader, "BEGIN; SELECT * FROM reason", NULL, NULL, NULL), 0);
	add_reason(store, "during the read");
	/* Really writing that much would take too long. */
	store->log_pages = PAGES_IN_GIB;
	assert_false(store_begin(store));
	store_get_health(store, &health);
	assert_non_null(strstr(health.failure, "its log is full"));

	sqlite3_close(reader);
	store_retry_now(store);
	store->log_reset_at = 0;
	add_reason(store, "after the read");
	store_get_health(store, &health);
	assert_false(health.failing);
	assert_int_equal(
		fixture_number(fixture,
			       "SELECT count(*) FROM reason WHERE text LIKE '%% the read'"),
		3);
}

static void the_database_holds_only_so_many_reasons(void **state)
{
	struct store_fixture *fixture = *state;
	struct store *store = fixture->store;
	int64_t last = 0;

	assert_true(store_begin(store));
	int64_t known = store_reason(store, "known");
	for (int i = 0; i < STORE_REASONS_MAX + 100; i++) {
		AUTO_FREE char *text = xasprintf("invented %d", i);

		last = store_reason(store, text);
	}
	store_forget_ids(store);
	assert_int_equal(store_reason(store, "known"), known);
	assert_int_equal(store_reason(store, STORE_SURPLUS_REASON), last);
	assert_int_equal(store_commit(store, NULL), 0);
	assert_int_equal(fixture_number(fixture, "SELECT count(*) FROM reason"),
			 STORE_REASONS_MAX + 1);
}

static void the_size_counts_the_log_of_a_linked_file(void **state)
{
	struct store_fixture *fixture = *state;
	AUTO_FREE char *link = xasprintf("%s/link.db", fixture->folder);
	struct store_health health;

	store_close(TAKE(fixture->store));
	assert_int_equal(symlink(fixture->path, link), 0);
	assert_int_equal(store_open(link, &fixture->store, NULL), 0);
	unlink(link);
	add_reason(fixture->store, "invented");
	store_get_health(fixture->store, &health);
	assert_true(file_size(fixture->path, "-wal") > 0);
	assert_int_equal(health.size,
			 file_size(fixture->path, "") + file_size(fixture->path, "-wal"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(a_large_file_with_a_damaged_table_is_refused),
		STORE_TEST(damage_that_is_met_later_stops_all_writing),
		STORE_TEST(a_full_log_pauses_writing_until_its_reader_ends),
		STORE_TEST(the_database_holds_only_so_many_reasons),
		STORE_TEST(the_size_counts_the_log_of_a_linked_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
