#include "api/printer.h"
#include "api/request.h"
#include "api/shared_fields.h"
#include "common/clock.h"
#include "store/read/counts.h"
#include "store/read/limits.h"

#include <inttypes.h>

struct feature {
	const char *name;
	bool enabled;
	const char *detail;
};

struct shown_rights {
	int64_t uid;
	int64_t gid;
	struct LIST_OF(struct capability) missing;
	const char *detail;
};

struct status {
	const struct status *self; /* the nested objects take their values from here too */
	const char *version;
	struct store_totals stored;
	int64_t started;
	int64_t uptime_seconds;
	double lag_seconds;
	int64_t queued_bytes;
	int64_t dropped_bytes;
	int64_t unstored_events;
	const char *recording_problem;
	struct LIST_OF(struct feature) features;
	struct limit_hits limits;
	const struct shown_rights *rights;
	int64_t unseen_processes;
	const char *visibility_problem;
};

#define ROW struct feature
static const struct field feature_fields[] = {
	{ "name", AS_TEXT(name), "This names the feature, as in cpu_sampling." },
	{ "enabled", AS_BOOLEAN(enabled), "The feature is on." },
	{ "detail", AS_TEXT(detail), "This says why it is off." },
	{ 0 },
};
#undef ROW

#define ROW struct limit_hit
static const struct field limit_fields[] = {
	{ "limit", AS_CHOICE(limit, limit_names), "This limit was reached." },
	{ "service", AS_TEXT(service), "It applied to the service of this name." },
	OWNER_FIELD(owner),
	{ "hits", AS_INTEGER(hits),
	  "It has kept this many compilations from being stored or, for max_size_pruned, removed "
	  "history this many times." },
	{ "last", AS_TIME(last), "It last did so then." },
	{ "detail", AS_TEXT(detail), "This says what that means, and what to do." },
	{ 0 },
};
#undef ROW

#define ROW struct capability
static const struct field capability_fields[] = {
	{ "capability", AS_TEXT(name), "This names the capability, as in CAP_SETUID." },
	{ "needed_for", AS_TEXT(needed_for), "The daemon needs it for this." },
	{ 0 },
};
#undef ROW

#define ROW struct shown_rights
static const struct field rights_fields[] = {
	{ "uid", AS_INTEGER(uid), "The daemon runs as this user." },
	{ "gid", AS_INTEGER(gid), "It runs with this group." },
	{ "missing", AS_OBJECTS(missing, capability_fields),
	  "It lacks these of the capabilities that watching every user's processes takes." },
	{ "detail", AS_TEXT(detail), "This says what that means. It is null if none is missing." },
	{ 0 },
};
#undef ROW

#define ROW struct status
static const struct field count_fields[] = {
	{ "services", AS_INTEGER(stored.services), "This many services have a stored build." },
	{ "builds", AS_INTEGER(stored.builds), "This many builds are stored." },
	{ "compilations", AS_INTEGER(stored.compilations), "The JIT ran this many times in them." },
	{ "decisions", AS_INTEGER(stored.decisions),
	  "The JIT decided on this many calls in them." },
	{ "inlined", AS_INTEGER(stored.inlined), "It inlined this many of those calls." },
	{ "refused", AS_INTEGER(stored.refused), "It refused this many of those calls." },
	{ 0 },
};

static const struct field process_fields[] = {
	{ "attached", AS_INTEGER(stored.processes[PROCESS_ATTACHED]),
	  "This many processes are being recorded." },
	{ "unreachable", AS_INTEGER(stored.processes[PROCESS_UNREACHABLE]),
	  "This many are running, but cannot be recorded." },
	{ "excluded", AS_INTEGER(stored.processes[PROCESS_EXCLUDED]),
	  "This many are running, but the settings leave them out." },
	{ "exited", AS_INTEGER(stored.processes[PROCESS_EXITED]),
	  "This many have ended, and are still stored." },
	{ 0 },
};

static const struct field loss_fields[] = {
	{ "events", AS_INTEGER(stored.lost_events), "The stored processes lost this many events." },
	{ "gaps", AS_INTEGER(stored.gaps), "Their recording was interrupted this many times." },
	{ "dropped_bytes", AS_INTEGER(dropped_bytes),
	  "Since it started, the daemon has read this many bytes that it could not decode in full: "
	  "the broken ends of cut or damaged streams." },
	{ "unstored_events", AS_INTEGER(unstored_events),
	  "A full disk, a lock or a limit has kept it from storing this many events." },
	{ 0 },
};

static const struct field fields[] = {
	{ "version", AS_TEXT(version), "This version of inlinewatch is answering." },
	{ "started", AS_TIME(started), "The daemon started then. It is null without a daemon." },
	{ "uptime_seconds", AS_INTEGER(uptime_seconds), "The daemon has been running this long." },
	{ "database_size", AS_INTEGER(stored.size),
	  "The database takes this many bytes, not counting its write-ahead log." },
	{ "counts", AS_OBJECT(self, count_fields), "This counts what is stored." },
	{ "processes", AS_OBJECT(self, process_fields), "This counts the processes by state." },
	{ "losses", AS_OBJECT(self, loss_fields), "This counts what could not be recorded." },
	{ "lag_seconds", AS_NUMBER(lag_seconds),
	  "The oldest unstored event has waited this long." },
	{ "queued_bytes", AS_INTEGER(queued_bytes),
	  "This many bytes have been read from processes and not yet decoded." },
	{ "recording_problem", AS_TEXT(recording_problem),
	  "This says why nothing can be stored at present. It is null if all is well." },
	{ "features", AS_OBJECTS(features, feature_fields), "These features are optional." },
	{ "limits", AS_OBJECTS(limits, limit_fields),
	  "These limits on what is stored were reached in the last week: the latest 20." },
	{ "rights", AS_OBJECT(rights, rights_fields),
	  "These are the daemon's rights. They are null without a daemon." },
	{ "unseen_processes", AS_INTEGER(unseen_processes),
	  "This many .NET processes are known to run outside the daemon's PID namespace." },
	{ "visibility_problem", AS_TEXT(visibility_problem),
	  "This says what to share so that the daemon sees such processes. It is null if all is well." },
	{ 0 },
};
#undef ROW

static const struct shown_rights *show_rights(struct arena *arena, const struct rights *rights)
{
	struct shown_rights *shown = arena_alloc(arena, sizeof(*shown));

	*shown = (struct shown_rights){ rights->uid, rights->gid,
					.detail = rights_describe(arena, rights) };
	for (size_t i = 0; i < WATCHING_CAPABILITIES; i++)
		if (rights->missing & watching_capabilities[i].bit)
			LIST_ADD(arena, shown->missing, watching_capabilities[i]);
	return shown;
}

static void add_live_status(struct arena *arena, const struct live_status *live,
			    struct status *status)
{
	status->started = live->started;
	status->uptime_seconds = (clock_now() - live->started) / SECOND;
	status->lag_seconds = (double)live->lag / SECOND;
	status->queued_bytes = (int64_t)live->queued_bytes;
	status->dropped_bytes = (int64_t)live->dropped_bytes;
	status->unstored_events = (int64_t)live->unstored_events;
	status->recording_problem = live->recording_problem[0] ? live->recording_problem : NULL;
	status->rights = show_rights(arena, &live->rights);
	status->unseen_processes = live->unseen_processes;
	status->visibility_problem = live->visibility_problem;
	for (size_t i = 0; i < LIVE_FEATURES_MAX && live->features[i].name[0]; i++) {
		const struct live_feature *each = &live->features[i];
		struct feature feature = { each->name, each->enabled,
					   each->detail[0] ? each->detail : NULL };

		LIST_ADD(arena, status->features, feature);
	}
}

static int show_status(struct request *request)
{
	struct status status = {
		.self = &status,
		.version = PACKAGE_VERSION,
		.stored = store_totals(request->reader),
		.limits = recent_limit_hits(request->reader),
		.uptime_seconds = NO_VALUE,
		.lag_seconds = NAN,
		.queued_bytes = NO_VALUE,
		.dropped_bytes = NO_VALUE,
		.unstored_events = NO_VALUE,
		.unseen_processes = NO_VALUE,
	};

	if (request->environment->live)
		add_live_status(request->arena, request->environment->live, &status);
	reply_describe(request, &status);
	return 0;
}

/* "label  3 builds, 20 compilations", from the members that are not null. */
static void print_counts(struct printer *printer, const char *label, const json_t *counts,
			 const struct field *shape)
{
	const char *separator = "";

	print(printer, STYLE_BOLD, "%-11s", label);
	for (const struct field *field = shape; field->name; field++) {
		int64_t count = member_integer(counts, field->name, -1);

		if (count < 0)
			continue;
		print(printer, STYLE_PLAIN, "%s%s %" PRId64, separator, field->name, count);
		separator = ", ";
	}
	print_line_end(printer);
}

static void print_features(struct printer *printer, const json_t *features)
{
	JSON_FOREACH (feature, features) {
		const char *detail = member_text(feature, "detail", NULL);
		bool enabled = member_is_true(feature, "enabled");

		print(printer, STYLE_BOLD, "%-11s", feature_index == 0 ? "Features" : "");
		print(printer, STYLE_PLAIN, "%s ", member_text(feature, "name", "?"));
		print(printer, enabled ? STYLE_GREEN : STYLE_YELLOW, "%s", enabled ? "on" : "off");
		print_line(printer, STYLE_PLAIN, "%s%s", detail ? ": " : "", detail ? detail : "");
	}
}

static void print_limits(struct printer *printer, const json_t *limits)
{
	JSON_FOREACH (hit, limits) {
		print(printer, STYLE_BOLD, "%-11s", hit_index == 0 ? "Limits" : "");
		print_line(printer, STYLE_YELLOW, "%s reached %s: hits %" PRId64 ", last at %s",
			   member_text(hit, "service", "?"), member_text(hit, "limit", "?"),
			   member_integer(hit, "hits", 0), member_text(hit, "last", "?"));
		print_paragraph(printer, STYLE_PLAIN, 13, member_text(hit, "detail", ""));
	}
}

static void print_if_said(struct printer *printer, const char *label, const char *text)
{
	if (!text)
		return;
	print(printer, STYLE_BOLD, "%-11s", label);
	print_line(printer, STYLE_YELLOW, "%s", text);
}

static void print_status(struct printer *printer, const json_t *status)
{
	const char *started = member_text(status, "started", NULL);
	const char *problem = member_text(status, "recording_problem", NULL);

	print(printer, STYLE_BOLD, "%-11s", "Daemon");
	if (started)
		print_line(printer, STYLE_PLAIN, "%s, running since %s, %.2f s behind",
			   member_text(status, "version", "?"), started,
			   json_number_value(json_object_get(status, "lag_seconds")));
	else
		print_line(printer, STYLE_PLAIN, "not asked: this is from the database alone");
	if (problem)
		print_line(printer, STYLE_RED, "%-11snot recording: %s", "Problem", problem);
	print_if_said(printer, "Problem", member_text(status, "visibility_problem", NULL));
	print_if_said(printer, "Rights",
		      member_text(json_object_get(status, "rights"), "detail", NULL));
	print(printer, STYLE_BOLD, "%-11s", "Database");
	print_line(printer, STYLE_PLAIN, "%.1f MiB",
		   (double)member_integer(status, "database_size", 0) / (1 << 20));
	print_counts(printer, "Stored", json_object_get(status, "counts"), count_fields);
	print_counts(printer, "Processes", json_object_get(status, "processes"), process_fields);
	print_counts(printer, "Losses", json_object_get(status, "losses"), loss_fields);
	print_features(printer, json_object_get(status, "features"));
	print_limits(printer, json_object_get(status, "limits"));
}

const struct route status_route = {
	.path = "/v1/status",
	.name = "status",
	.summary = "The daemon's state, what is stored, and what was lost",
	.kind = ROUTE_DOCUMENT,
	.fields = fields,
	.run = show_status,
	.print_text = print_status,
};

static int show_health(struct request *request)
{
	/* Any read will do: if it fails, so does the request. */
	stored_build(request->reader, 0);
	buffer_add_text(request->body, "ok\n");
	return 0;
}

const struct route health_route = {
	.path = "/healthz",
	.name = "health",
	.summary = "Whether the daemon answers and can read its database",
	.kind = ROUTE_RAW,
	.content_type = "text/plain; charset=utf-8",
	.open_to_loopback = true,
	.run = show_health,
};
