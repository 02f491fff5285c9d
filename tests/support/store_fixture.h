/* A database in a folder of its own, and made-up processes to fill it with. */
#pragma once

#include "store/write/compilations.h"

#include <setjmp.h>

#include <cmocka.h>

#define FIXTURE_METHODS 40
#define FIXTURE_CALLS 6

struct store_fixture {
	char folder[32];
	char *path;
	struct store *store;
	int64_t next_pid;
};

struct fixture_process {
	struct store *store;
	struct process_ids ids;
	struct compilation_writer *writer;
	int64_t time;
	int64_t bodies[FIXTURE_METHODS]; /* each has FIXTURE_CALLS calls, at offsets 0, 1, 2... */
};

/* For cmocka. The state is a struct store_fixture, whose store is open. */
int store_fixture_setup(void **state);
int store_fixture_teardown(void **state);
#define STORE_TEST(test)                                                                           \
	cmocka_unit_test_setup_teardown(test, store_fixture_setup, store_fixture_teardown)

/* Attaches a new process. Each build has a module and names of its own. */
struct fixture_process fixture_start(struct store_fixture *fixture, const char *owner,
				     const char *service, int build, int64_t time);
/* Call N of the root gets reasons[N]; NULL is a success. A handle is also the method's index. */
void fixture_compile(struct fixture_process *process, uint64_t handle, enum tier tier,
		     const char *const *reasons, size_t count);
/* Commits the process in that state, and frees its writer. */
void fixture_end(struct fixture_process *process, enum process_state state);

/* The first value of a query, as a reader sees it. */
int64_t fixture_number(const struct store_fixture *fixture, const char *format, ...)
	PRINTF_LIKE(2, 3);
/* Fails unless the file is sound and every reference in it leads to a row. */
void fixture_assert_consistent(const struct store_fixture *fixture);
int64_t file_size(const char *path, const char *suffix);
