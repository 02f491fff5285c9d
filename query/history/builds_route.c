/* Services and their builds. */
#include "query/lists.h"

/* Both statements bind the page's ids, then the filter. */
static struct sql *select_filtered(struct request *request, const char *text, const char *key)
{
	const struct filter *filter = &request->filter;
	struct id_range ids = page_ids(request);

	return sql_select(request, page_ordered(request, text, key), ids.first, ids.last,
			  filter->service, filter->build, filter->pid, filter->since,
			  filter->until);
}

static const struct field service_fields[] = {
	{ "id", FIELD_ID, .description = "The service." },
	{ "name", FIELD_TEXT, .description = "name@owner where names clash.", .in_table = true },
	{ "owner", FIELD_TEXT, .description = "Its user id on the host, or a DynamicUser's unit." },
	{ "latest_build", FIELD_ID, .description = "The build of the newest process.",
	  .in_table = true },
	{ "label", FIELD_TEXT, .description = "That build's label.", .in_table = true },
	{ "runtime", FIELD_TEXT, .description = "That build's .NET version.", .in_table = true },
	{ "first_seen", FIELD_TIME, .description = "Of the builds that are kept." },
	{ "last_seen", FIELD_TIME, .description = "When it was last recorded.", .in_table = true },
	{ "builds", FIELD_INTEGER, .description = "How many are kept.", .in_table = true },
	{ "attached_processes", FIELD_INTEGER, .description = "How many are being recorded." },
	{ "compilations", FIELD_INTEGER, .description = "Recorded in those builds." },
	{ "inlined_count", FIELD_INTEGER, .description = "Decisions to inline.", .in_table = true },
	{ "refused_count", FIELD_INTEGER, .description = "Refusals.", .in_table = true },
	{ 0 },
};

static const char select_services[] =
	"SELECT s.id, service_name(s.id), s.owner, latest.hash, latest.label, latest.runtime,"
	" min(b.first_seen), max(b.last_seen), count(*),"
	" (SELECT count(*) FROM process WHERE state = 'attached' AND +service = s.id),"
	" sum(b.compilations), sum(b.inlined), sum(b.refused), s.id"
	" FROM service s CROSS JOIN build latest ON latest.id = (SELECT id FROM build"
	"  WHERE service = s.id ORDER BY last_started DESC, id DESC LIMIT 1)"
	" CROSS JOIN build b ON b.service = s.id"
	" WHERE s.id BETWEEN ?1 AND ?2 AND ?3 IN (0, s.id)"
	" AND (?5 = 0 OR s.id IN (SELECT service FROM process WHERE pid = ?5))"
	" GROUP BY s.id HAVING max(b.last_seen) >= ?6 AND min(b.first_seen) < ?7";

static int list_services(struct request *request)
{
	AUTO_SQL struct sql *rows = select_filtered(request, select_services, "s.id");

	reply_add_rows_by_id(request, rows);
	return 0;
}

const struct route services_route = {
	.path = "/v1/services",
	.name = "services",
	.summary = "The services that have been recorded",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.fields = service_fields,
	.run = list_services,
};

static const struct field build_fields[] = {
	{ "id", FIELD_ID, .description = "A hash of the service, runtime and assemblies.",
	  .in_table = true },
	{ "service", FIELD_TEXT, .description = "Its service's name.", .in_table = true },
	{ "label", FIELD_TEXT,
	  .description = "INLINEWATCH_BUILD, or the entry assembly's informational version.",
	  .in_table = true },
	{ "runtime", FIELD_TEXT, .description = "The .NET version.", .in_table = true },
	{ "first_seen", FIELD_TIME, .description = "When it was first recorded.",
	  .in_table = true },
	{ "last_seen", FIELD_TIME, .description = "When it was last recorded." },
	{ "last_started", FIELD_TIME,
	  .description = "Its newest process's start, which decides latest and previous." },
	{ "processes", FIELD_INTEGER, .description = "How many are kept.", .in_table = true },
	{ "compilations", FIELD_INTEGER, .description = "How many were recorded." },
	{ "inlined_count", FIELD_INTEGER, .description = "Decisions to inline.", .in_table = true },
	{ "refused_count", FIELD_INTEGER, .description = "Refusals.", .in_table = true },
	{ "cpu_samples", FIELD_INTEGER, .description = "Null if it was never sampled." },
	{ "preceded_by", FIELD_ID, .description = "The service's build that was seen before it." },
	{ "changed_assemblies", FIELD_TEXTS,
	  .description = "Added, removed or different since that one; null for a first build.",
	  .in_table = true },
	{ "problems", FIELD_TEXTS,
	  .description = "Up to 20 assemblies that could not be read, each with the cause." },
	{ 0 },
};

#define ASSEMBLIES_DIFFERING(from, to)                                                             \
	"SELECT name FROM build_assembly a WHERE a.build = " from " AND a.module_id IS NOT"        \
	" (SELECT module_id FROM build_assembly WHERE build = " to " AND name = a.name)"

static const char select_builds[] =
	"SELECT b.hash, service_name(b.service), b.label, b.runtime, b.first_seen, b.last_seen,"
	" b.last_started, (SELECT count(*) FROM process WHERE build = b.id), b.compilations,"
	" b.inlined, b.refused, nullif(b.samples, 0), before.hash,"
	" iif(before.id IS NULL, NULL, (SELECT json_group_array(name) FROM (" ASSEMBLIES_DIFFERING("b.id", "before.id") " UNION " ASSEMBLIES_DIFFERING(
		"before.id",
		"b.id") "))),"
			" (SELECT json_group_array(path || ': ' || cause) FROM"
			"  (SELECT path, cause FROM build_problem WHERE build = b.id LIMIT 20)), b.id"
			" FROM build b LEFT JOIN build before ON before.id = (SELECT id FROM build"
			"  WHERE +service = b.service AND id < b.id ORDER BY id DESC LIMIT 1)"
			" WHERE b.id BETWEEN ?1 AND ?2 AND ?3 IN (0, b.service) AND ?4 IN (0, b.id)"
			" AND (?5 = 0 OR +b.id IN (SELECT build FROM process WHERE pid = ?5))"
			" AND b.last_seen >= ?6 AND b.first_seen < ?7";

static int list_builds(struct request *request)
{
	AUTO_SQL struct sql *rows = select_filtered(request, select_builds, "b.id");

	reply_add_rows_by_id(request, rows);
	return 0;
}

const struct route builds_route = {
	.path = "/v1/builds",
	.name = "builds",
	.summary = "The builds of each service, and which assemblies changed",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.fields = build_fields,
	.run = list_builds,
};
