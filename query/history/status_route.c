#include "api/printer.h"
#include "common/clock.h"
#include "query/sql.h"

#include <inttypes.h>

static const struct field count_fields[] = {
	{ "services", FIELD_INTEGER, .description = "With a build that is kept." },
	{ "builds", FIELD_INTEGER, .description = "That are kept." },
	{ "compilations", FIELD_INTEGER, .description = "Recorded in those builds." },
	{ "decisions", FIELD_INTEGER, .description = "Recorded in those builds." },
	{ "inlined", FIELD_INTEGER, .description = "Decisions to inline." },
	{ "refused", FIELD_INTEGER, .description = "Refusals." },
	{ 0 },
};

static const struct field process_fields[] = {
	{ "attached", FIELD_INTEGER, .description = "Being recorded." },
	{ "unreachable", FIELD_INTEGER, .description = "Running, and cannot be recorded." },
	{ "excluded", FIELD_INTEGER, .description = "Running, and left out by the settings." },
	{ "exited", FIELD_INTEGER, .description = "Ended, and still kept." },
	{ 0 },
};

static const struct field loss_fields[] = {
	{ "events", FIELD_INTEGER, .description = "Events lost by the processes that are kept." },
	{ "gaps", FIELD_INTEGER, .description = "Times in which one was not wholly recorded." },
	{ "dropped_bytes", FIELD_INTEGER,
	  .description = "Not decoded since the daemon started, because a queue was full." },
	{ "unstored_events", FIELD_INTEGER,
	  .description = "Not stored since the daemon started: a full disk, a lock, a limit." },
	{ 0 },
};

static const struct field feature_fields[] = {
	{ "name", FIELD_TEXT, .description = "The feature." },
	{ "enabled", FIELD_BOOLEAN, .description = "Whether it is on." },
	{ "detail", FIELD_TEXT, .description = "Why not." },
	{ 0 },
};

static const struct field fields[] = {
	{ "version", FIELD_TEXT, .description = "Of inlinewatch." },
	{ "started", FIELD_TIME, .description = "Null when no daemon is answering." },
	{ "uptime_seconds", FIELD_INTEGER, .description = "Null when no daemon is answering." },
	{ "database_size", FIELD_INTEGER, .description = "Bytes, without the write-ahead log." },
	{ "counts", FIELD_OBJECT, .fields = count_fields, .description = "What is stored." },
	{ "processes", FIELD_OBJECT, .fields = process_fields, .description = "By state." },
	{ "losses", FIELD_OBJECT, .fields = loss_fields, .description = "What was not recorded." },
	{ "lag_seconds", FIELD_NUMBER, .description = "How far storing is behind." },
	{ "queued_bytes", FIELD_INTEGER, .description = "Read from processes, not yet decoded." },
	{ "recording_problem", FIELD_TEXT, .description = "Why nothing can be stored at present." },
	{ "features", FIELD_OBJECTS, .fields = feature_fields,
	  .description = "The optional ones." },
	{ 0 },
};

static json_t *select_object(struct request *request, const char *text, const struct field *shape)
{
	AUTO_SQL struct sql *row = sql_select(request, text);

	return sql_next(row) ? sql_object(row, shape) : NULL;
}

static json_t *text_unless_empty(const char *text)
{
	return value_text(*text ? text : NULL);
}

static json_t *list_features(const struct live_status *live)
{
	json_t *features = json_array();

	for (size_t i = 0; live && i < LIVE_FEATURES_MAX && live->features[i].name[0]; i++) {
		const struct live_feature *feature = &live->features[i];

		json_array_append_new(features, json_pack("{s:o, s:b, s:o}", "name",
							  value_text(feature->name), "enabled",
							  feature->enabled, "detail",
							  text_unless_empty(feature->detail)));
	}
	return features;
}

static void add_live_status(struct request *request, const struct live_status *live, json_t *losses)
{
	reply_set(request, "started", value_time(live->started));
	reply_set(request, "uptime_seconds", json_integer((clock_now() - live->started) / SECOND));
	reply_set(request, "lag_seconds", json_real((double)live->lag / SECOND));
	reply_set(request, "queued_bytes", json_integer((json_int_t)live->queued_bytes));
	reply_set(request, "recording_problem", text_unless_empty(live->recording_problem));
	json_object_set_new(losses, "dropped_bytes", json_integer((json_int_t)live->dropped_bytes));
	json_object_set_new(losses, "unstored_events",
			    json_integer((json_int_t)live->unstored_events));
}

static int show_status(struct request *request)
{
	static const char counts[] =
		"SELECT count(DISTINCT service), count(*), total(compilations),"
		" total(inlined + refused), total(inlined), total(refused) FROM build";
	static const char processes[] =
		"SELECT (SELECT count(*) FROM process WHERE state = 'attached'),"
		" (SELECT count(*) FROM process WHERE state = 'unreachable' AND ended IS NULL),"
		" (SELECT count(*) FROM process WHERE state = 'excluded' AND ended IS NULL),"
		" (SELECT count(*) FROM process WHERE state = 'exited')";
	static const char stored_losses[] =
		"SELECT total(lost_events), (SELECT count(*) FROM gap), NULL, NULL FROM process";
	const struct live_status *live = request->environment->live;
	json_t *losses = select_object(request, stored_losses, loss_fields);

	for (const struct field *field = fields; field->name; field++)
		reply_set(request, field->name, json_null());
	reply_set(request, "version", json_string(PACKAGE_VERSION));
	reply_set(request, "database_size", json_integer(catalog_database_size(request)));
	reply_set(request, "counts", select_object(request, counts, count_fields));
	reply_set(request, "processes", select_object(request, processes, process_fields));
	reply_set(request, "features", list_features(live));
	if (live)
		add_live_status(request, live, losses);
	reply_set(request, "losses", losses);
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
	for (size_t i = 0; i < json_array_size(features); i++) {
		const json_t *feature = json_array_get(features, i);
		const char *detail = member_text(feature, "detail", NULL);
		bool enabled = member_is_true(feature, "enabled");

		print(printer, STYLE_BOLD, "%-11s", i == 0 ? "Features" : "");
		print(printer, STYLE_PLAIN, "%s ", member_text(feature, "name", "?"));
		print(printer, enabled ? STYLE_GREEN : STYLE_YELLOW, "%s", enabled ? "on" : "off");
		print_line(printer, STYLE_PLAIN, "%s%s", detail ? ": " : "", detail ? detail : "");
	}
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
	print(printer, STYLE_BOLD, "%-11s", "Database");
	print_line(printer, STYLE_PLAIN, "%.1f MiB",
		   (double)member_integer(status, "database_size", 0) / (1 << 20));
	print_counts(printer, "Stored", json_object_get(status, "counts"), count_fields);
	print_counts(printer, "Processes", json_object_get(status, "processes"), process_fields);
	print_counts(printer, "Losses", json_object_get(status, "losses"), loss_fields);
	print_features(printer, json_object_get(status, "features"));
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
	sql_scalar(request, "SELECT 1 FROM service LIMIT 1");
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
