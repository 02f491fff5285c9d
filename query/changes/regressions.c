#include "query/changes/regressions.h"

#include "common/clock.h"
#include "common/log.h"
#include "query/sql.h"

#include <sys/param.h>

#define FIRST_REGRESSION_FIELD "MESSAGE_ID=7f3c1b0e9a5d4c62b8e14d7a20c6f593"

/* A build that gains this many decisions between two polls is busy warming up, and can wait. */
#define BUSY_DECISIONS 1000
/* After a comparison, a service rests for this many times as long as it took. */
#define REST_FACTOR 50
#define REST_MAX MINUTE

struct watched_service {
	int64_t build;
	int64_t decisions_seen;
	int64_t decisions_compared;
	int64_t rests_until;
	bool is_confirmed;
	bool announced;
};

void accepted_rules_of_request(struct request *request, struct site_rules *rules)
{
	const char *text = request->environment->accepted_rules;
	struct error error;

	if (text && site_rules_parse("accept_file", span_of_text(text), rules, &error) < 0)
		request_set_failure(request, FAILURE_INTERNAL, "%s", error.text);
}

bool change_is_accepted(const struct change *change, const struct site_rules *rules)
{
	for (const struct changed_site *site = change->sites; site; site = site->next)
		if (!site_rules_match(rules, site->now_inlined, site->caller, site->callee))
			return false;
	return true;
}

static const struct comparison *compare_latest(struct request *request, int64_t service)
{
	static const char by_age[] = "SELECT id FROM build WHERE service = ?1 "
				     "ORDER BY last_started DESC, id DESC LIMIT 1 OFFSET ?2";
	int64_t previous = sql_scalar(request, by_age, service, 1);

	if (!previous)
		return NULL;
	return comparison_get(request, previous, sql_scalar(request, by_age, service, 0), true,
			      false);
}

/* As regressions_in_latest_build. `first` is set if there is any. */
static int64_t count_regressions(struct request *request, const struct comparison *comparison,
				 const struct change **first)
{
	AUTO_SITE_RULES struct site_rules accepted = { 0 };
	int64_t count = 0;

	if (!comparison || comparison_share(comparison, BEFORE) < WARM_SHARE)
		return -1;
	if (comparison->count > 0)
		accepted_rules_of_request(request, &accepted);
	for (size_t i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];

		if (change->kind != CHANGE_REGRESSION || change_is_accepted(change, &accepted))
			continue;
		if (count++ == 0)
			*first = change;
	}
	/* A cold baseline can show a regression, but not that there is none. */
	if (count == 0 && comparison_share(comparison, AFTER) < BASELINE_SHARE)
		return -1;
	return count;
}

int64_t regressions_in_latest_build(struct request *request, int64_t service)
{
	AUTO_COMPARISON const struct comparison *comparison = compare_latest(request, service);
	const struct change *first;

	return count_regressions(request, comparison, &first);
}

static bool announce(struct request *request, int64_t service, const char *build)
{
	AUTO_COMPARISON const struct comparison *comparison = compare_latest(request, service);
	const struct change *first = NULL;
	int64_t count = count_regressions(request, comparison, &first);
	const char *name = catalog_service_name(request, service);

	if (!first || request_stopped(request))
		return false;

	const char *const fields[] = {
		FIRST_REGRESSION_FIELD,
		arena_printf(request->arena, "INLINEWATCH_SERVICE=%s", name),
		arena_printf(request->arena, "INLINEWATCH_BUILD=%s", build),
		arena_printf(request->arena, "INLINEWATCH_CALLEE=%s", first->callee_name),
		NULL,
	};
	log_fields(LOG_WARNING, fields,
		   "%s: build %s has an inlining regression: %s is no longer inlined (%s); "
		   "%lld so far, listed by `inlinewatch diff`",
		   name, build, first->callee_name, change_cause_text(first->kind, first->cause),
		   (long long)count);
	return true;
}

static void look_at(struct request *request, struct watched_service *watched, int64_t service,
		    const char *build, int64_t decisions)
{
	bool is_busy = decisions - watched->decisions_seen > BUSY_DECISIONS;
	int64_t started = clock_monotonic();
	int64_t ended;

	watched->decisions_seen = decisions;
	if (watched->announced || is_busy || started < watched->rests_until)
		return;
	/* The result may be a cached one from just before, so look once more after each change. */
	if (watched->decisions_compared == decisions && watched->is_confirmed)
		return;
	watched->announced = announce(request, service, build);
	watched->is_confirmed =
		watched->decisions_compared == decisions && !request_stopped(request);
	watched->decisions_compared = decisions;
	ended = clock_monotonic();
	watched->rests_until = ended + MIN(REST_FACTOR * (ended - started), REST_MAX);
}

static int look_at_latest_builds(struct request *request, void *context)
{
	struct regression_watch *watch = context;
	AUTO_SQL struct sql *rows = sql_select(
		request, "SELECT s.id, b.id, b.hash, b.inlined + b.refused FROM service s "
			 "JOIN build b ON b.id = (SELECT id FROM build WHERE service = s.id "
			 "ORDER BY last_started DESC, id DESC LIMIT 1)");

	while (sql_next(rows)) {
		int64_t service = sql_integer(rows, 0);
		struct watched_service *watched =
			map_ensure_id(&watch->services, service, sizeof(*watched), NULL);

		if (watched->build != sql_integer(rows, 1))
			*watched = (struct watched_service){ .build = sql_integer(rows, 1) };
		look_at(request, watched, service, sql_text(rows, 2), sql_integer(rows, 3));
	}
	return 0;
}

void regression_watch_poll(struct regression_watch *watch, struct reader *reader,
			   const struct query_environment *environment)
{
	struct error error;

	if (query_call(reader, environment, look_at_latest_builds, watch, &error) < 0)
		log_debug("cannot look for regressions: %s", error.text);
}

void regression_watch_free(struct regression_watch *watch)
{
	map_free(&watch->services);
}
