/* Prometheus's text format, version 0.0.4. No label holds a method's name or a pid. */
#include "analysis/changes/regressions.h"
#include "analysis/refusal.h"
#include "api/request.h"
#include "common/clock.h"
#include "common/utf.h"
#include "store/read/counts.h"
#include "store/read/limits.h"

#include <sys/param.h>

#define SERVICES_MAX 200
/* Comparisons are cached, so what one scrape has no time for is there in a later one. */
#define COMPARING_TIME_MAX (3 * SECOND)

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
				int64_t count)
{
	add_sample(request, "decisions_total",
		   LABELS({ "service", service_name(request->reader, service) },
			  { "verdict", *reason ? "refused" : "inlined" }, { "reason", reason }),
		   (double)count);
}

/* A process can send any text as a reason, so only those of the catalogue become labels. */
static void add_decisions(struct request *request, int64_t service)
{
	struct counters counters = service_decisions(request->reader, service);
	int64_t others = 0;

	LIST_FOREACH (counter, counters) {
		const char *reason = reason_text(request->reader, counter->key);

		if (!counter->key || reason_lookup(reason))
			add_decision_sample(request, service, reason ?: "", counter->count);
		else
			others += counter->count;
	}
	if (others > 0)
		add_decision_sample(request, service, "other", others);
}

static int compare_tier_names(const void *a, const void *b)
{
	return strcmp(tier_name(((const struct counter *)a)->key),
		      tier_name(((const struct counter *)b)->key));
}

static void add_by_tier(struct request *request, struct ids services, const char *name,
			bool in_seconds, const char *help)
{
	begin_family(request, name, "counter", help);
	LIST_FOREACH (service, services) {
		struct counters tiers = service_compilations(request->reader, *service);

		LIST_SORT(tiers, compare_tier_names);
		LIST_FOREACH (tier, tiers)
			add_sample(request, name,
				   LABELS({ "service", service_name(request->reader, *service) },
					  { "tier", tier_name(tier->key) }),
				   in_seconds ? (double)tier->duration_us / SECOND
					      : (double)tier->count);
	}
}

static void add_regressions(struct request *request, struct ids services)
{
	int64_t deadline = clock_monotonic() + COMPARING_TIME_MAX;

	begin_family(
		request, "regressions", "gauge",
		"Unaccepted regressions in the latest build; absent until it can be compared.");
	for (size_t i = 0; i < services.count && clock_monotonic() < deadline; i++) {
		int64_t service = services.items[i];
		int64_t count = latest_regressions(request->reader, service,
						   request->environment->accepted_rules)
					.count;

		if (count >= 0)
			add_sample(request, "regressions",
				   LABELS({ "service", service_name(request->reader, service) }),
				   (double)count);
	}
}

/* Each cause has a series from the start, or Prometheus would miss its first increase. */
static void add_gaps(struct request *request)
{
	begin_family(request, "gaps_total", "counter",
		     "Times that a gap in a process's record was opened or made longer.");
	for (enum gap_kind kind = 0; kind < STORED_GAP_KINDS; kind++)
		add_sample(request, "gaps_total", LABELS({ "cause", gap_causes[kind] }),
			   (double)gaps_ever(request->reader, kind));
}

static void add_limits(struct request *request)
{
	begin_family(request, "limit_hits_total", "counter",
		     "Compilations that a limit kept out, or times that max_size removed history.");
	for (enum limit limit = 0; limit < LIMIT_KINDS; limit++)
		add_sample(request, "limit_hits_total", LABELS({ "limit", limit_names[limit] }),
			   (double)limit_hits_ever(request->reader, limit));
}

static void add_totals(struct request *request)
{
	struct store_totals totals = store_totals(request->reader);

	begin_family(request, "processes", "gauge", "Running .NET processes, by state.");
	for (size_t i = 0; state_names[i]; i++) {
		if (i != PROCESS_EXITED)
			add_sample(request, "processes", LABELS({ "state", state_names[i] }),
				   (double)totals.processes[i]);
	}
	add_single(request, "lost_events", "gauge",
		   "Events lost by the processes that are kept; it falls when they are pruned.",
		   (double)totals.lost_events);
	add_single(request, "database_size_bytes", "gauge", "Without the write-ahead log.",
		   (double)totals.size);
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
		   "Read and not decoded in full: the broken ends of cut or damaged streams.",
		   (double)live->dropped_bytes);
	add_single(request, "unstored_events_total", "counter",
		   "Not stored, because of a full disk, a lock or a limit.",
		   (double)live->unstored_events);
}

static int show_metrics(struct request *request)
{
	struct ids services = recorded_services(request->reader);
	size_t omitted = services.count - MIN(services.count, SERVICES_MAX);

	services.count -= omitted;
	begin_family(request, "build_info", "gauge", "The version of inlinewatch.");
	add_sample(request, "build_info", LABELS({ "version", PACKAGE_VERSION }), 1);
	begin_family(request, "decisions_total", "counter", "Inlining decisions recorded.");
	LIST_FOREACH (service, services)
		add_decisions(request, *service);
	add_by_tier(request, services, "compilations_total", false, "Compilations recorded.");
	add_by_tier(request, services, "jit_seconds_total", true,
		    "Time that the JIT took for them.");
	add_regressions(request, services);
	add_single(request, "omitted_services", "gauge",
		   "Services that have no series, because others were seen more recently.",
		   (double)omitted);
	add_totals(request);
	if (request->environment->live)
		add_live_status(request, request->environment->live);
	add_gaps(request);
	add_limits(request);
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
