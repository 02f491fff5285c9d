#include "daemon/worker/announcer.h"

#include "analysis/changes/regressions.h"
#include "common/io.h"
#include "common/log.h"
#include "common/system.h"
#include "store/read/deploys.h"
#include "store/write/announcements.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define INTERVAL (5 * SECOND)
/* Comparing large builds is slow, and must not take more than one part in this many of a core. */
#define REST_FACTOR 50
#define QUERY_TIME_LIMIT (30 * SECOND)
/* A build that gains this many decisions between two looks is busy warming up, and can wait. */
#define BUSY_DECISIONS 1000

#define FIRST_REGRESSION_FIELD "MESSAGE_ID=7f3c1b0e9a5d4c62b8e14d7a20c6f593"

struct announcer {
	pthread_t thread;
	struct store *store;
	struct reader *reader;
	char *database;
	int stop; /* an eventfd */
	_Atomic(char *) new_rules;
};

struct watched_service {
	int64_t deploy; /* the latest */
	int64_t decisions_seen;
	int64_t decisions_compared;
	bool is_confirmed;
	bool announced;
	bool is_noted; /* the database knows that it was announced */
};

static bool announce(struct reader *reader, const struct stored_build *build, const char *rules)
{
	struct regressions found = latest_regressions(reader, build->service, rules);
	const char *service = service_name(reader, build->service);
	struct arena *arena = reader_arena(reader);

	if (found.count <= 0 || reader_stopped(reader))
		return false;

	const char *const fields[] = {
		FIRST_REGRESSION_FIELD,
		arena_printf(arena, "INLINEWATCH_SERVICE=%s", service),
		arena_printf(arena, "INLINEWATCH_BUILD=%s", build->hash),
		arena_printf(arena, "INLINEWATCH_CALLEE=%s", found.callee),
		NULL,
	};
	log_fields(LOG_WARNING, fields,
		   "%s: build %s has an inlining regression: %s is no longer inlined (%s); "
		   "%lld so far, listed by `inlinewatch diff`",
		   service, build->hash, found.callee, found.cause, (long long)found.count);
	return true;
}

static void look_at(struct reader *reader, struct watched_service *watched,
		    const struct stored_build *build, const char *rules)
{
	int64_t decisions = build->inlined + build->refused;
	struct latest_deploy deploy = latest_deploy(reader, build->service);

	if (watched->deploy != deploy.id)
		*watched = (struct watched_service){ .deploy = deploy.id,
						     .announced = deploy.announced,
						     .is_noted = deploy.announced };

	bool is_busy = decisions - watched->decisions_seen > BUSY_DECISIONS;
	bool is_unchanged = decisions == watched->decisions_compared;

	watched->decisions_seen = decisions;
	/* The result may be a cached one from just before, so look once more after each change. */
	if (watched->announced || is_busy || (is_unchanged && watched->is_confirmed))
		return;
	watched->announced = announce(reader, build, rules);
	watched->is_confirmed = is_unchanged && !reader_stopped(reader);
	watched->decisions_compared = decisions;
}

static void look_at_services(struct reader *reader, struct map *services, const char *rules)
{
	struct error error;

	reader_begin(reader, QUERY_TIME_LIMIT);

	struct ids builds = latest_builds(reader, 0, 0);
	for (size_t i = 0; i < builds.count && !reader_stopped(reader); i++) {
		const struct stored_build *build = stored_build(reader, builds.items[i]);
		struct watched_service *watched =
			map_ensure_id(services, build->service, sizeof(*watched), NULL);

		look_at(reader, watched, build, rules);
	}
	if (reader_end(reader, &error) < 0)
		log_debug("cannot look for regressions: %s", error.text);
}

/* One that fails is tried again at the next turn. */
static void note_announcements(const char *database, struct map *services)
{
	struct error error;

	MAP_FOREACH (struct watched_service, watched, services) {
		if (!watched->announced || watched->is_noted)
			continue;
		if (note_announcement(database, watched->deploy, &error) < 0) {
			log_debug("cannot note a journal entry: %s", error.text);
			return;
		}
		watched->is_noted = true;
	}
}

static void *run(void *context)
{
	struct announcer *announcer = context;
	AUTO_MAP struct map services = { 0 };
	AUTO_FREE char *rules = NULL;
	uint64_t commits_seen = 0;
	int64_t rest = 0;

	pthread_setname_np(pthread_self(), "announce");
	while (await_readable(announcer->stop, INTERVAL + rest) == -ETIMEDOUT) {
		char *new_rules = atomic_exchange(&announcer->new_rules, NULL);
		int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
		struct store_health health;

		if (new_rules) {
			free(rules);
			rules = new_rules;
		}
		store_get_health(announcer->store, &health);
		if (health.commits != commits_seen)
			look_at_services(announcer->reader, &services, rules);
		commits_seen = health.commits;
		note_announcements(announcer->database, &services);
		rest = (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * REST_FACTOR;
	}
	return NULL;
}

static void announcer_free(struct announcer *announcer)
{
	if (announcer->reader)
		reader_close(announcer->reader);
	close_fd(&announcer->stop);
	free(announcer->new_rules);
	free(announcer->database);
	free(announcer);
}

DEFINE_CLEANUP(struct announcer *, announcer_free)

int announcer_start(struct store *store, const char *database, const char *accepted_rules,
		    struct announcer **started, struct error *error)
{
	CLEANUP(announcer_freep) struct announcer *announcer = xcalloc(1, sizeof(*announcer));

	announcer->store = store;
	announcer->database = xstrdup(database);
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
