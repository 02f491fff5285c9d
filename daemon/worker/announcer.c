#include "daemon/worker/announcer.h"

#include "common/io.h"
#include "common/system.h"
#include "query/changes/regressions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define INTERVAL (5 * SECOND)
/* Comparing large builds is slow, and must not take more than one part in this many of a core. */
#define REST_FACTOR 50
#define QUERY_TIME_LIMIT (30 * SECOND)

struct announcer {
	pthread_t thread;
	struct store *store;
	struct reader *reader;
	int stop; /* an eventfd */
	_Atomic(char *) new_rules;
};

static int64_t thread_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * SECOND + used.tv_nsec / 1000;
}

static void *run(void *context)
{
	struct announcer *announcer = context;
	CLEANUP(regression_watch_free) struct regression_watch watch = { 0 };
	AUTO_FREE char *rules = NULL;
	uint64_t commits_seen = 0;
	int64_t rest = 0;

	pthread_setname_np(pthread_self(), "announce");
	while (await_readable(announcer->stop, INTERVAL + rest) == -ETIMEDOUT) {
		char *new_rules = atomic_exchange(&announcer->new_rules, NULL);
		int64_t before = thread_time();
		struct store_health health;

		if (new_rules) {
			free(rules);
			rules = new_rules;
		}
		const struct query_environment environment = { .accepted_rules = rules,
							       .time_limit = QUERY_TIME_LIMIT };
		store_get_health(announcer->store, &health);
		if (health.commits != commits_seen)
			regression_watch_poll(&watch, announcer->reader, &environment);
		commits_seen = health.commits;
		rest = (thread_time() - before) * REST_FACTOR;
	}
	return NULL;
}

static void announcer_free(struct announcer *announcer)
{
	if (announcer->reader)
		reader_close(announcer->reader);
	close_fd(&announcer->stop);
	free(announcer->new_rules);
	free(announcer);
}

DEFINE_CLEANUP(struct announcer *, announcer_free)

int announcer_start(struct store *store, const char *database, const char *accepted_rules,
		    struct announcer **started, struct error *error)
{
	CLEANUP(announcer_freep) struct announcer *announcer = xcalloc(1, sizeof(*announcer));

	announcer->store = store;
	announcer->stop = eventfd(0, EFD_CLOEXEC);
	if (announcer->stop < 0)
		return error_errno(error, "cannot make an eventfd");
	announcer_set_rules(announcer, accepted_rules);
	int r = reader_open(database, &announcer->reader, error);
	if (r < 0)
		return r;
	r = -pthread_create(&announcer->thread, NULL, run, announcer);
	if (r < 0)
		return error_set(error, r, "cannot start a thread: %s", strerror(-r));
	*started = TAKE(announcer);
	return 0;
}

void announcer_set_rules(struct announcer *announcer, const char *accepted_rules)
{
	free(atomic_exchange(&announcer->new_rules, xstrdup(accepted_rules ? accepted_rules : "")));
}

void announcer_stop(struct announcer *announcer)
{
	if (!announcer)
		return;
	reader_cancel(announcer->reader);
	eventfd_write(announcer->stop, 1);
	pthread_join(announcer->thread, NULL);
	announcer_free(announcer);
}
