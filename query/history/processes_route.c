#include "query/lists.h"
#include "query/sql.h"

static const char *const states[] = { "attached", "exited", "unreachable", "excluded", NULL };
static const char *const coverages[] = { "full", "partial", NULL };

/* The common service filter would refuse the name of a process that was never recorded. */
static const struct parameter parameters[] = {
	{ .name = "service", .description = "A service's name, or name@owner." },
	{ .name = "state",
	  .type = PARAMETER_CHOICES,
	  .choices = states,
	  .description = "Only processes in these states." },
	{ .name = "running",
	  .type = PARAMETER_BOOLEAN,
	  .description = "Only processes that have not ended; if false, only those that have." },
	{ 0 },
};

static const struct field gap_fields[] = {
	{ "started", FIELD_TIME, .description = "When recording stopped or lost events." },
	{ "ended", FIELD_TIME, .description = "When it was whole again." },
	{ "cause", FIELD_TEXT, .description = "What happened." },
	{ 0 },
};

static const struct field fields[] = {
	{ "id", FIELD_ID, .description = "The process." },
	{ "pid", FIELD_INTEGER, .description = "As the host sees it.", .in_table = true },
	{ "service", FIELD_TEXT, .description = "Its service's name.", .in_table = true },
	{ "build", FIELD_ID, .description = "Null if it was never recorded.", .in_table = true },
	{ "runtime", FIELD_TEXT, .description = "The .NET version.", .in_table = true },
	{ "mode", FIELD_TEXT, .description = "How it compiles.", .choices = mode_names },
	{ "program", FIELD_TEXT, .description = "Its entry assembly or executable." },
	{ "unit", FIELD_TEXT, .description = "Its systemd unit." },
	{ "container", FIELD_TEXT, .description = "Its container's id." },
	{ "started", FIELD_TIME, .description = "When it started.", .in_table = true },
	{ "attached", FIELD_TIME, .description = "When recording began." },
	{ "ended", FIELD_TIME, .description = "When it ended." },
	{ "state", FIELD_TEXT, .description = "Whether it is being recorded.", .choices = states,
	  .in_table = true },
	{ "coverage", FIELD_TEXT,
	  .description = "full if no application module had loaded at attach and nothing was lost.",
	  .choices = coverages, .in_table = true },
	{ "lost_events", FIELD_INTEGER, .description = "Events that were not recorded.",
	  .in_table = true },
	{ "detail", FIELD_TEXT, .description = "Why it is in that state, and what to do.",
	  .in_table = true },
	{ "gaps", FIELD_OBJECTS, .fields = gap_fields,
	  .description = "The latest 20 times in which it was not wholly recorded." },
	{ 0 },
};

#define ID_COLUMN 0

static const char select_processes[] =
	"SELECT p.id, p.pid, coalesce(service_name(p.service), p.service_name),"
	" (SELECT hash FROM build WHERE id = p.build), p.runtime, p.mode, p.program, p.unit,"
	" p.container, p.started, p.attached, p.ended, p.state, p.coverage,"
	" iif(p.attached IS NULL, NULL, p.lost_events), p.detail"
	" FROM process p WHERE p.id BETWEEN ?1 AND ?2"
	" AND coalesce(p.ended, ?3) >= ?3 AND p.started < ?4";

static void add_state_condition(struct buffer *text, int64_t wanted)
{
	const char *separator = "";

	buffer_add_text(text, " AND p.state IN (");
	for (size_t i = 0; states[i]; i++) {
		if (wanted & (1 << i)) {
			buffer_printf(text, "%s'%s'", separator, states[i]);
			separator = ", ";
		}
	}
	buffer_add_char(text, ')');
}

static const char *compose_statement(struct request *request)
{
	AUTO_BUFFER struct buffer text = { 0 };
	int64_t running = request_number(request, "running", -1);

	buffer_add_text(&text, select_processes);
	if (request->filter.build)
		buffer_add_text(&text, " AND p.build = ?5");
	if (request->filter.pid)
		buffer_add_text(&text, " AND p.pid = ?6");
	if (request_text(request, "service"))
		buffer_add_text(&text, " AND (p.service_name = ?7 OR p.service IN (SELECT id FROM"
				       " service WHERE ?7 IN (name, name || '@' || owner)))");
	if (request_text(request, "state"))
		add_state_condition(&text, request_number(request, "state", 0));
	if (running == 1)
		buffer_add_text(&text, " AND p.state != 'exited' AND p.ended IS NULL");
	else if (running == 0)
		buffer_add_text(&text, " AND (p.state = 'exited' OR p.ended IS NOT NULL)");
	return page_ordered(request, text.data, "p.id");
}

static json_t *list_gaps(struct request *request, int64_t process)
{
	AUTO_SQL struct sql *gaps =
		sql_select(request,
			   "SELECT * FROM (SELECT started, ended, cause FROM gap WHERE process = ?1"
			   " ORDER BY rowid DESC LIMIT 20) ORDER BY started",
			   process);

	return sql_objects(gaps, gap_fields);
}

static int list_processes(struct request *request)
{
	const struct filter *filter = &request->filter;
	struct id_range ids = page_ids(request);
	AUTO_SQL struct sql *rows =
		sql_select(request, compose_statement(request), ids.first, ids.last, filter->since,
			   filter->until, filter->build, filter->pid);

	sql_bind_text(rows, 7, request_text(request, "service"));
	while (sql_next(rows) && reply_has_room(request)) {
		json_t *row = sql_object(rows, fields);

		json_object_set_new(row, "gaps", list_gaps(request, sql_integer(rows, ID_COLUMN)));
		reply_add_row(request, row);
		reply_set_position(request, sql_integer(rows, ID_COLUMN));
	}
	return 0;
}

const struct route processes_route = {
	.path = "/v1/processes",
	.name = "processes",
	.summary = "The .NET processes seen, and how well each was recorded",
	.description = "since and until keep the processes that were alive in that time.",
	.kind = ROUTE_LIST,
	.filters = FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.parameters = parameters,
	.fields = fields,
	.run = list_processes,
};
