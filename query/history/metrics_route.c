/* Prometheus's text format, version 0.0.4. No label holds a method's name or a pid. */
#include "analysis/refusal.h"
#include "common/clock.h"
#include "common/utf.h"
#include "query/changes/regressions.h"
#include "query/sql.h"

#define SERVICES_MAX 200
/* Comparisons are cached, so what one scrape has no time for is there in a later one. */
#define COMPARING_TIME_MAX (3 * SECOND)

struct services {
	int64_t ids[SERVICES_MAX];
	size_t count;
	int64_t omitted;
};

static void choose_services(struct request *request, struct services *services)
{
	AUTO_SQL struct sql *rows = sql_select(
		request, "SELECT service FROM build GROUP BY service ORDER BY max(last_seen) DESC");

	while (sql_next(rows)) {
		if (services->count < SERVICES_MAX)
			services->ids[services->count++] = sql_integer(rows, 0);
		else
			services->omitted++;
	}
}

static void begin_family(struct request *request, const char *name, const char *type,
			 const char *help)
{
	buffer_printf(request->body, "# HELP inlinewatch_%s %s\n# TYPE inlinewatch_%s %s\n", name,
		      help, name, type);
}

static void add_label_value(struct buffer *body, const char *text)
{
	while (text && *text) {
		size_t length = strcspn(text, "\\\"\n");

		buffer_add_valid_utf8(body, span_of(text, length));
		text += length;
		if (*text) {
			buffer_printf(body, "\\%c", *text == '\n' ? 'n' : *text);
			text++;
		}
	}
}

struct label {
	const char *name;
	const char *value;
};

#define LABELS(...) ((const struct label[]){ __VA_ARGS__, { 0 } })

/* `labels` may be NULL. */
static void add_sample(struct request *request, const char *name, const struct label *labels,
		       double value)
{
	struct buffer *body = request->body;

	buffer_printf(body, "inlinewatch_%s", name);
	for (const struct label *label = labels; label && label->name; label++) {
		buffer_printf(body, "%c%s=\"", label == labels ? '{' : ',', label->name);
		add_label_value(body, label->value);
		buffer_add_text(body, label[1].name ? "\"" : "\"}");
	}
	buffer_printf(body, " %.15g\n", value);
}

static void add_single(struct request *request, const char *name, const char *type,
		       const char *help, double value)
{
	begin_family(request, name, type, help);
	add_sample(request, name, NULL, value);
}

static void add_decision_sample(struct request *request, int64_t service, const char *reason,
				double count)
{
	add_sample(request, "decisions_total",
		   LABELS({ "service", catalog_service_name(request, service) },
			  { "verdict", *reason ? "refused" : "inlined" }, { "reason", reason }),
		   count);
}

/* A process can send any text as a reason, so only those of the catalogue become labels. */
static void add_decisions(struct request *request, int64_t service)
{
	AUTO_SQL struct sql *rows =
		sql_select(request,
			   "SELECT reason, (SELECT text FROM reason WHERE id = d.reason), count"
			   " FROM service_decisions d WHERE service = ?1",
			   service);
	double others = 0;

	while (sql_next(rows)) {
		if (sql_integer(rows, 0) == 0)
			add_decision_sample(request, service, "", sql_number(rows, 2));
		else if (reason_lookup(sql_text(rows, 1)))
			add_decision_sample(request, service, sql_text(rows, 1),
					    sql_number(rows, 2));
		else
			others += sql_number(rows, 2);
	}
	if (others > 0)
		add_decision_sample(request, service, "other", others);
}

/* `amount` is an expression on service_compilations. */
static void add_by_tier(struct request *request, const struct services *services, const char *name,
			const char *amount, const char *help)
{
	const char *text =
		arena_printf(request->arena,
			     "SELECT tier_name(tier) AS name, total(%s)"
			     " FROM service_compilations WHERE service = ?1 GROUP BY name",
			     amount);

	begin_family(request, name, "counter", help);
	for (size_t i = 0; i < services->count; i++) {
		const char *service = catalog_service_name(request, services->ids[i]);
		AUTO_SQL struct sql *rows = sql_select(request, text, services->ids[i]);

		while (sql_next(rows))
			add_sample(request, name,
				   LABELS({ "service", service }, { "tier", sql_text(rows, 0) }),
				   sql_number(rows, 1));
	}
}

static void add_regressions(struct request *request, const struct services *services)
{
	int64_t deadline = clock_monotonic() + COMPARING_TIME_MAX;

	begin_family(
		request, "regressions", "gauge",
		"Unaccepted regressions in the latest build; absent until it can be compared.");
	for (size_t i = 0; i < services->count && clock_monotonic() < deadline; i++) {
		int64_t service = services->ids[i];
		int64_t count = regressions_in_latest_build(request, service);

		if (count >= 0)
			add_sample(request, "regressions",
				   LABELS({ "service", catalog_service_name(request, service) }),
				   (double)count);
	}
}

static void add_processes(struct request *request)
{
	static const char *const states[] = { "attached", "unreachable", "excluded" };

	begin_family(request, "processes", "gauge", "Running .NET processes, by state.");
	for (size_t i = 0; i < ARRAY_LENGTH(states); i++) {
		AUTO_SQL struct sql *row = sql_select(
			request, "SELECT count(*) FROM process WHERE state = ?1 AND ended IS NULL");

		sql_bind_text(row, 1, states[i]);
		if (sql_next(row))
			add_sample(request, "processes", LABELS({ "state", states[i] }),
				   sql_number(row, 0));
	}
	add_single(request, "lost_events", "gauge",
		   "Events lost by the processes that are kept; it falls when they are pruned.",
		   (double)sql_scalar(request, "SELECT total(lost_events) FROM process"));
}

static void add_live_status(struct request *request, const struct live_status *live)
{
	add_single(request, "start_time_seconds", "gauge", "When the daemon started.",
		   (double)live->started / SECOND);
	add_single(request, "recording", "gauge", "1, or 0 while nothing can be stored.",
		   live->recording_problem[0] == '\0');
	add_single(request, "lag_seconds", "gauge", "How far storing is behind.",
		   (double)live->lag / SECOND);
	add_single(request, "queued_bytes", "gauge", "Read from processes and not yet decoded.",
		   (double)live->queued_bytes);
	add_single(request, "dropped_bytes_total", "counter",
		   "Not decoded, because a queue was full.", (double)live->dropped_bytes);
	add_single(request, "unstored_events_total", "counter",
		   "Not stored, because of a full disk, a lock or a limit.",
		   (double)live->unstored_events);
}

static int show_metrics(struct request *request)
{
	struct services services = { 0 };

	choose_services(request, &services);
	begin_family(request, "build_info", "gauge", "The version of inlinewatch.");
	add_sample(request, "build_info", LABELS({ "version", PACKAGE_VERSION }), 1);
	begin_family(request, "decisions_total", "counter", "Inlining decisions recorded.");
	for (size_t i = 0; i < services.count; i++)
		add_decisions(request, services.ids[i]);
	add_by_tier(request, &services, "compilations_total", "count", "Compilations recorded.");
	add_by_tier(request, &services, "jit_seconds_total", "duration_us / 1e6",
		    "Time that the JIT took for them.");
	add_regressions(request, &services);
	add_single(request, "omitted_services", "gauge",
		   "Services that have no series, because others were seen more recently.",
		   (double)services.omitted);
	add_processes(request);
	add_single(request, "database_size_bytes", "gauge", "Without the write-ahead log.",
		   (double)catalog_database_size(request));
	if (request->environment->live)
		add_live_status(request, request->environment->live);
	return 0;
}

const struct route metrics_route = {
	.path = "/metrics",
	.name = "metrics",
	.summary = "Counters and gauges for Prometheus",
	.kind = ROUTE_RAW,
	.content_type = "text/plain; version=0.0.4; charset=utf-8",
	.open_to_loopback = true,
	.run = show_metrics,
};
