/* /v1/doctor: what works on this host, and what to do about the rest. */
#include "api/routes/doctor.h"

#include "analysis/coverage/coverage.h"
#include "api/request.h"
#include "api/routes/doctor_text.h"
#include "common/clock.h"
#include "common/text.h"
#include "store/read/limits.h"

#define PROCESSES_MAX 10000
#define LAG_OF_CONCERN (10 * SECOND)

#define ROW struct health_note
static const struct field note_fields[] = {
	{ "topic", AS_CHOICE(topic, health_topic_names),
	  "This is the part of the host that was checked." },
	{ "health", AS_CHOICE(health, health_names),
	  "With a problem, some code gets no verdicts at all. Where it is limited, the answers are "
	  "poorer than they could be." },
	{ "subjects", AS_TEXTS(subjects),
	  "The note is about these processes, assemblies or services, of which up to 1,000 are named." },
	{ "detail", AS_TEXT(detail), "This says what was found, and what to do." },
	{ 0 },
};
#undef ROW

#define ROW struct checkup
static const struct field fields[] = {
	{ "notes", AS_OBJECTS(notes, note_fields), "Each topic has at least one note." },
	{ 0 },
};
#undef ROW

json_t *doctor_reply(const struct checkup *checkup)
{
	return fields_object(NULL, fields, checkup);
}

static void check_daemon(struct checkup *checkup, const struct live_status *live)
{
	if (live->recording_problem[0])
		checkup_note(checkup, TOPIC_DAEMON, HEALTH_PROBLEM, NULL, "It stores nothing: %s.",
			     live->recording_problem);
	else if (live->lag > LAG_OF_CONCERN)
		checkup_note(
			checkup, TOPIC_DAEMON, HEALTH_LIMITED, NULL,
			"It is %.0f s behind, so answers are late. Give it more CPU, or have it "
			"watch fewer processes.",
			(double)live->lag / SECOND);
	else
		checkup_note(checkup, TOPIC_DAEMON, HEALTH_OK, NULL,
			     "Version " PACKAGE_VERSION " answers, and can write its database.");
}

static void check_reach(struct checkup *checkup, const struct live_status *live)
{
	const char *lack = rights_describe(checkup->arena, &live->rights);

	if (live->visibility_problem)
		checkup_note(checkup, TOPIC_PROCESSES, HEALTH_PROBLEM, NULL,
			     "Some are out of sight: %s.", live->visibility_problem);
	if (lack)
		checkup_note(checkup, TOPIC_RIGHTS, HEALTH_LIMITED, NULL,
			     "Some are missing: %s. The system service has them all.", lack);
	else
		checkup_note(checkup, TOPIC_RIGHTS, HEALTH_OK, NULL,
			     "The daemon has the capabilities to watch every user's processes.");
}

static const struct live_feature *find_feature(const struct live_status *live, const char *name)
{
	for (size_t i = 0; live && i < LIVE_FEATURES_MAX; i++) {
		if (text_equal(live->features[i].name, name))
			return &live->features[i];
	}
	return NULL;
}

/* That a rate is set proves nothing: the kernel is first asked when a process is attached. */
static void check_sampling(struct checkup *checkup, struct request *request, struct ids builds)
{
	const struct live_feature *sampling =
		find_feature(request->environment->live, "cpu_sampling");

	if (sampling && !sampling->enabled) {
		checkup_note(checkup, TOPIC_SAMPLING, HEALTH_LIMITED, NULL,
			     "Findings cannot be ranked by CPU time: %s. See sample_hz in "
			     "inlinewatch.conf(5).",
			     sampling->detail);
		return;
	}
	LIST_FOREACH (id, builds) {
		const struct stored_build *build = stored_build(request->reader, *id);
		const char *service = service_name(request->reader, build->service);
		const char *unnamed = why_samples_are_unnamed(request->reader, *id);

		if (unnamed)
			checkup_note(checkup, TOPIC_SAMPLING, HEALTH_LIMITED, service, "%s",
				     unnamed);
		else if (build->samples > 0)
			checkup_note(checkup, TOPIC_SAMPLING, HEALTH_OK, service,
				     "Findings are ranked by CPU samples.");
		else if (sampling)
			checkup_note(checkup, TOPIC_SAMPLING, HEALTH_UNKNOWN, service,
				     "Sampling is on, but no sample has been stored yet.");
		else
			checkup_note(checkup, TOPIC_SAMPLING, HEALTH_LIMITED, service,
				     "There are no CPU samples to rank findings by.");
	}
}

static void check_limits(struct checkup *checkup, struct reader *reader)
{
	struct limit_hits hits = recent_limit_hits(reader);

	LIST_FOREACH (hit, hits)
		checkup_note(checkup, TOPIC_LIMITS, HEALTH_LIMITED, hit->service, "%s",
			     hit->detail);
	if (hits.count == 0)
		checkup_note(checkup, TOPIC_LIMITS, HEALTH_OK, NULL,
			     "No limit on what is stored was reached in the last week.");
}

/* Those that run or, if none does, each service's latest. */
static struct ids builds_of_interest(struct request *request, struct stored_processes running)
{
	AUTO_MAP struct map seen = { 0 };
	struct ids builds = { 0 };

	LIST_FOREACH (process, running) {
		int64_t build =
			process->build ? build_with_hash(request->reader, process->build) : 0;
		bool is_new;

		map_ensure_id(&seen, build, 0, &is_new);
		if (build && is_new)
			LIST_ADD(request->arena, builds, build);
	}
	return builds.count ? builds : latest_builds(request->reader, 0, 0);
}

static int show_checkup(struct request *request)
{
	const struct live_status *live = request->environment->live;
	struct checkup checkup = { .arena = request->arena };
	struct stored_processes running = { 0 };

	/* What a database says of running processes may be long out of date. */
	if (live) {
		running = find_processes(request->reader, &request->filter,
					 &(struct page){ .limit = PROCESSES_MAX }, NULL,
					 ~(1 << PROCESS_EXITED));
		check_daemon(&checkup, live);
		check_reach(&checkup, live);
		check_processes(&checkup, running);
		check_recordings(&checkup, request->reader, running);
	}

	struct ids builds = builds_of_interest(request, running);
	check_sampling(&checkup, request, builds);
	check_limits(&checkup, request->reader);
	check_code(&checkup, request->reader, builds);
	checkup_leave_rest_unknown(&checkup, live ? "Nothing has been recorded that could tell."
						  : "The database alone cannot tell.");
	reply_describe(request, &checkup);
	return 0;
}

const struct route doctor_route = {
	.path = "/v1/doctor",
	.name = "doctor",
	.summary = "What works on this host, and what to do about the rest",
	.description = "It checks the builds that run or, if none does, each service's latest.",
	.kind = ROUTE_DOCUMENT,
	.fields = fields,
	.run = show_checkup,
	.print_text = print_checkup,
};
