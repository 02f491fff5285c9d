#include "cli/fleet/shipper.h"

#include "api/encode.h"
#include "cli/fleet/ship_timelines.h"
#include "common/clock.h"
#include "common/log.h"

#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

#define PAGE_ROWS ((size_t)2000)
#define BATCH_BYTES_MAX ((size_t)32 << 20)

/* CPU samples are totals that replace the last ones, so they are sent only now and then. */
#define RESEND_GROWTH_PERCENT 10
#define RESEND_AGE HOUR

struct sent_build {
	int64_t revision;
	int64_t samples;
	int64_t time;
};

/* Verdicts that have been read, and where the state will stand once they are sent. */
struct batch {
	struct buffer *rows;
	size_t count;
	int64_t cursor;
	int64_t removed;
	int64_t waiting;
	int64_t waiting_since;
};

void shipper_free(struct shipper *shipper)
{
	clickhouse_close(shipper->server);
	ship_state_free(&shipper->state);
	map_free(&shipper->sent_builds);
	json_decref(shipper->sent_timelines);
}

int64_t shipper_lag(const struct shipper *shipper)
{
	int64_t now = clock_now();

	return shipper->waiting_since ? MAX(now - shipper->waiting_since, 0) : 0;
}

/* 0 if it is no time. */
static int64_t epoch_seconds(const char *rfc3339)
{
	struct tm parts = { 0 };

	return rfc3339 && strptime(rfc3339, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
}

static int64_t member_id(const json_t *object, const char *name)
{
	uint64_t id;

	return text_to_u64(member_text(object, name, ""), INT64_MAX, &id) ? (int64_t)id : 0;
}

/* Only the members that `fields` names leave the host. A null becomes the column's default. */
static void add_members(struct buffer *line, const struct field *fields, const json_t *row)
{
	for (const struct field *field = fields; field->name; field++) {
		const json_t *value = json_object_get(row, field->name);

		if (!value || json_is_null(value))
			continue;
		buffer_add_text(line, ",\"");
		buffer_add_text(line, field->name);
		buffer_add_text(line, "\":");
		if (field->type == FIELD_TIME)
			encode_integer(line, epoch_seconds(json_string_value(value)));
		else if (field->type == FIELD_BOOLEAN)
			encode_integer(line, json_is_true(value));
		else
			encode_json(line, value);
	}
}

static void begin_row(const struct shipper *shipper, struct buffer *rows)
{
	buffer_add_text(rows, "{\"host\":");
	encode_json_text(rows, shipper->host);
}

static void add_row(const struct shipper *shipper, struct buffer *rows, const struct field *fields,
		    const json_t *row)
{
	begin_row(shipper, rows);
	add_members(rows, fields, row);
	buffer_add_text(rows, "}\n");
}

int shipper_fetch(struct shipper *shipper, const char *route, const struct arguments *arguments,
		  json_t **reply, struct error *error)
{
	if (client_fetch(shipper->client, route, NULL, arguments, reply) != EXIT_OK)
		return error_set(error, -EIO, "cannot read this host's history");
	return 0;
}

static int send_cpu(struct shipper *shipper, const json_t *build, struct error *error)
{
	static const struct field build_key[] = {
		{ "service", .type = FIELD_TEXT },
		{ "build", .type = FIELD_ID },
		{ "host_build", .type = FIELD_ID },
		{ "first_seen", .type = FIELD_TIME },
		{ 0 },
	};
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_BUFFER struct buffer rows = { 0 };
	AUTO_JSON json_t *reply = NULL;

	arguments_set(&arguments, "build", member_text(build, "host_build", ""));
	arguments_set(&arguments, "limit", "all");
	if (shipper_fetch(shipper, "export_cpu", &arguments, &reply, error) < 0)
		return -EIO;
	JSON_FOREACH (site, json_object_get(reply, "items")) {
		begin_row(shipper, &rows);
		add_members(&rows, build_key, build);
		add_members(&rows, route_named("export_cpu")->fields, site);
		buffer_add_text(&rows, "}\n");
	}
	return clickhouse_insert(shipper->server, "cpu", buffer_span(&rows), error);
}

static struct sent_build *sent_build(struct shipper *shipper, const json_t *build)
{
	return map_ensure_text(&shipper->sent_builds, member_text(build, "host_build", ""),
			       sizeof(struct sent_build), NULL);
}

static bool is_due(const struct sent_build *sent, const json_t *build)
{
	int64_t new_samples = member_integer(build, "samples", 0) - sent->samples;

	if (!sent->time)
		return true;
	if (sent->revision == member_integer(build, "revision", 0))
		return false;
	return new_samples * 100 > sent->samples * RESEND_GROWTH_PERCENT ||
	       clock_monotonic() - sent->time > RESEND_AGE;
}

static int send_builds(struct shipper *shipper, struct error *error)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_BUFFER struct buffer rows = { 0 };
	AUTO_JSON json_t *due = json_array();
	AUTO_JSON json_t *reply = NULL;

	arguments_set(&arguments, "limit", "all");
	if (shipper_fetch(shipper, "export_builds", &arguments, &reply, error) < 0)
		return -EIO;
	JSON_FOREACH (build, json_object_get(reply, "items")) {
		if (!is_due(sent_build(shipper, build), build))
			continue;
		if (member_integer(build, "samples", 0) > 0 && send_cpu(shipper, build, error) < 0)
			return -EIO;
		add_row(shipper, &rows, route_named("export_builds")->fields, build);
		json_array_append(due, build);
	}
	if (clickhouse_insert(shipper->server, "builds", buffer_span(&rows), error) < 0)
		return -EIO;
	JSON_FOREACH (build, due) {
		*sent_build(shipper, build) =
			(struct sent_build){ member_integer(build, "revision", 0),
					     member_integer(build, "samples", 0),
					     clock_monotonic() };
	}
	return ship_timelines(shipper, json_object_get(reply, "items"), error);
}

static int fetch_page(struct shipper *shipper, int64_t cursor, size_t rows, json_t **page,
		      struct error *error)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_FREE char *cursor_text = xasprintf("%" PRId64, cursor);
	AUTO_FREE char *rows_text = xasprintf("%zu", rows);

	arguments_set(&arguments, "cursor", cursor_text);
	arguments_set(&arguments, "rows", rows_text);
	arguments_set(&arguments, "scope", shipper->scope);
	return shipper_fetch(shipper, "export_verdicts", &arguments, page, error);
}

/* Notes what is waiting. After a restore from a backup, the cursor is past the newest row. */
static int look_at_host(struct shipper *shipper, struct error *error)
{
	struct ship_state *state = &shipper->state;
	AUTO_JSON json_t *page = NULL;
	const char *database;

	if (fetch_page(shipper, state->cursor, 0, &page, error) < 0)
		return -EIO;
	database = member_text(page, "database", "");
	if (!text_equal(database, state->database) || member_id(page, "newest") < state->cursor) {
		if (state->database)
			log_warning("this host's database was replaced: sending all of it");
		free(state->database);
		state->database = xstrdup(database);
		state->cursor = 0;
		map_free(&shipper->sent_builds);
		json_decref(TAKE(page));
		if (fetch_page(shipper, 0, 0, &page, error) < 0)
			return -EIO;
	}
	shipper->waiting = member_integer(page, "waiting", 0);
	shipper->waiting_since = epoch_seconds(member_text(page, "waiting_since", NULL)) * SECOND;
	return 0;
}

static const struct field *verdict_fields(void)
{
	const struct field *field = route_named("export_verdicts")->fields;

	while (field->type != FIELD_OBJECTS)
		field++;
	return field->fields;
}

static int add_page(struct shipper *shipper, struct batch *batch, struct error *error)
{
	const struct field *fields = verdict_fields();
	size_t wanted = MIN(PAGE_ROWS, shipper->batch_rows - batch->count);
	AUTO_JSON json_t *page = NULL;

	if (fetch_page(shipper, batch->cursor, wanted, &page, error) < 0)
		return -EIO;
	if (!text_equal(member_text(page, "database", ""), shipper->state.database) ||
	    member_id(page, "cursor") <= batch->cursor)
		return error_set(error, -ESTALE, "this host's database was replaced");
	JSON_FOREACH (verdict, json_object_get(page, "verdicts")) {
		add_row(shipper, batch->rows, fields, verdict);
		batch->count++;
	}
	batch->cursor = member_id(page, "cursor");
	batch->removed += member_integer(page, "removed", 0);
	batch->waiting = member_integer(page, "waiting", 0);
	batch->waiting_since = epoch_seconds(member_text(page, "waiting_since", NULL)) * SECOND;
	return 0;
}

static int send_batch(struct shipper *shipper, struct error *error)
{
	AUTO_BUFFER struct buffer rows = { 0 };
	struct batch batch = { &rows, .cursor = shipper->state.cursor };

	do {
		if (add_page(shipper, &batch, error) < 0)
			return -EIO;
	} while (batch.waiting > 0 && batch.count < shipper->batch_rows &&
		 rows.size < BATCH_BYTES_MAX);
	if (clickhouse_insert(shipper->server, "verdicts", buffer_span(&rows), error) < 0)
		return -EIO;
	if (batch.removed > 0)
		log_warning("retention removed %" PRId64 " compilations before they were shipped",
			    batch.removed);
	shipper->rows_sent += batch.count;
	shipper->waiting = batch.waiting;
	shipper->waiting_since = batch.waiting_since;
	shipper->state.cursor = batch.cursor;
	shipper->state.removed += batch.removed;
	return ship_state_save(&shipper->state, error);
}

static int send_report(struct shipper *shipper, struct error *error)
{
	AUTO_BUFFER struct buffer row = { 0 };

	begin_row(shipper, &row);
	buffer_printf(&row,
		      ",\"time\":%" PRId64 ",\"lag_seconds\":%" PRId64 ",\"waiting\":%" PRId64
		      ",\"removed\":%" PRId64 "}\n",
		      clock_now() / SECOND, shipper_lag(shipper) / SECOND, shipper->waiting,
		      shipper->state.removed);
	return clickhouse_insert(shipper->server, "shippers", buffer_span(&row), error);
}

int shipper_catch_up(struct shipper *shipper, struct error *error)
{
	int64_t end;

	if (look_at_host(shipper, error) < 0 || send_builds(shipper, error) < 0)
		return -EIO;
	/* What arrives meanwhile waits for the next round, or a busy host would never end one. */
	end = shipper->state.cursor + shipper->waiting;
	while (shipper->state.cursor < end)
		if (send_batch(shipper, error) < 0)
			return -EIO;
	return send_report(shipper, error);
}
