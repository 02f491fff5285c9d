#include "common/clock.h"
#include "common/io.h"
#include "store/write/store.h"
#include "web/connections.h"
#include "web/reader_pool.h"

#include <setjmp.h>
#include <sys/socket.h>

#include <cmocka.h>

#define MIB ((size_t)1 << 20)
#define CLIENTS 3

static bool is_dropped(int client)
{
	char byte;

	return recv(client, &byte, 1, MSG_DONTWAIT) == 0;
}

static void untaken_replies_past_64_mib_drop_one_client_that_holds_some(void **state)
{
	static const size_t held[CLIENTS] = { 0, 40 * MIB, 24 * MIB };
	struct connections connections = { .lock = PTHREAD_MUTEX_INITIALIZER };
	int ends[CLIENTS][2];

	(void)state;
	for (size_t i = 0; i < CLIENTS; i++) {
		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends[i]), 0);
		connections_add(&connections, ends[i][0]);
		connections_note_waiting(&connections, ends[i][0], held[i]);
	}
	assert_false(is_dropped(ends[1][1]));

	connections_note_waiting(&connections, ends[2][0], held[2] + 1);
	for (size_t i = 0; i < CLIENTS; i++) {
		assert_int_equal(is_dropped(ends[i][1]), i == 1);
		connections_remove(&connections, ends[i][0]);
		close_fd(&ends[i][0]);
		close_fd(&ends[i][1]);
	}
	map_free(&connections.by_socket);
}

static void health_check_gets_a_reader_while_queries_hold_the_rest(void **state)
{
	CLEANUP(store_closep) struct store *store = NULL;
	struct reader_pool pool;
	struct reader *reader;

	(void)state;
	assert_int_equal(store_open(NULL, &store, NULL), 0);
	reader_pool_init(&pool, NULL);
	for (int i = 0; i < READERS_MAX; i++)
		assert_int_equal(reader_pool_take(&pool, false, 0, &reader, NULL), 0);

	assert_int_equal(reader_pool_take(&pool, true, 0, &reader, NULL), 0);
	reader_pool_give_back(&pool, reader);
	assert_int_equal(reader_pool_take(&pool, false, MILLISECOND, &reader, NULL), -EBUSY);
	reader_pool_free(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(untaken_replies_past_64_mib_drop_one_client_that_holds_some),
		cmocka_unit_test(health_check_gets_a_reader_while_queries_hold_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
