/* The routes from which `inlinewatch ship` reads builds and CPU samples. */
#include "query/history/export_build.h"

#include "common/hash.h"
#include "query/sql.h"

#define FLEET_BUILD_ID_BYTES 8

const char *fleet_build_id(struct request *request, int64_t build)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT s.name, b.runtime, a.name, iif(a.name IS NULL, b.hash, hex(a.module_id)) "
		"FROM build b JOIN service s ON s.id = b.service "
		"LEFT JOIN build_assembly a ON a.build = b.id WHERE b.id = ?1 ORDER BY a.name",
		build);
	AUTO_BUFFER struct buffer id = { 0 };
	uint8_t digest[FLEET_BUILD_ID_BYTES];
	struct hasher hasher = hash_begin();

	while (sql_next(rows))
		for (int column = 0; column < 4; column++)
			hash_add_text(&hasher, sql_text(rows, column));
	hash_finish(&hasher, digest, sizeof(digest));
	buffer_add_hex(&id, span_of(digest, sizeof(digest)));
	return arena_strdup(request->arena, buffer_text(&id));
}

static const struct field build_fields[] = {
	{ "host_build", FIELD_ID, .description = "The build's id on this host" },
	{ "service", FIELD_TEXT, .description = "The service's name, without its owner" },
	{ "owner", FIELD_TEXT, .description = "The service's owner" },
	{ "label", FIELD_TEXT, .description = "The build's label" },
	{ "runtime", FIELD_TEXT, .description = "Its runtime" },
	{ "first_seen", FIELD_TIME, .description = "When it was first seen" },
	{ "last_seen", FIELD_TIME, .description = "When it was last seen" },
	{ "samples", FIELD_INTEGER, .description = "Its CPU samples" },
	{ "revision", FIELD_INTEGER, .description = "Grows whenever the build is written to" },
	{ "build", FIELD_ID, .description = "The build's id on every host" },
	{ 0 },
};

static int list_builds(struct request *request)
{
	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT b.hash, s.name, s.owner, b.label, b.runtime, b.first_seen, b.last_seen, "
		"b.samples, b.revision, b.id FROM build b JOIN service s ON s.id = b.service "
		"WHERE NOT ?2 OR iif(?3, b.id < ?1, b.id > ?1) ORDER BY iif(?3, -b.id, b.id)",
		request->page.after[0], request->page.continued, request->page.descending);

	while (sql_next(rows) && reply_has_room(request)) {
		json_t *row = sql_object(rows, build_fields);
		int64_t id = sql_integer(rows, 9);

		json_object_set_new(row, "build", value_text(fleet_build_id(request, id)));
		reply_add_row(request, row);
		reply_set_position(request, id);
	}
	return 0;
}

const struct route export_builds_route = {
	.path = "/v1/export/builds",
	.name = "export_builds",
	.summary = "The builds, as `inlinewatch ship` sends them",
	.kind = ROUTE_LIST,
	.fields = build_fields,
	.run = list_builds,
};

static const struct field cpu_fields[] = {
	{ "caller", FIELD_TEXT, .description = "The method whose IL holds the call" },
	{ "target", FIELD_TEXT, .description = "The method that the IL names" },
	{ "nth", FIELD_INTEGER, .description = "Which of the caller's calls to it, from 1" },
	{ "samples", FIELD_INTEGER, .description = "Samples in the callee, when called from here" },
	{ "shared_by", FIELD_INTEGER, .description = "How many sites fit these samples" },
	{ 0 },
};

static int list_cpu(struct request *request)
{
	int64_t build = request->filter.build;

	if (!build &&
	    catalog_find_build(request, "build", "latest", request->filter.service, &build) < 0)
		return -EINVAL;

	AUTO_SQL struct sql *rows = sql_select(
		request,
		"SELECT method_name(caller), method_name(target), nth, samples, shared_by "
		"FROM cpu_site WHERE build = ?1 AND bucket = 0 ORDER BY caller, target, nth",
		build);
	AUTO_JSON json_t *sites = sql_objects(rows, cpu_fields);

	reply_add_page(request, sites);
	return 0;
}

const struct route export_cpu_route = {
	.path = "/v1/export/cpu",
	.name = "export_cpu",
	.summary = "One build's CPU samples by call site, as `inlinewatch ship` sends them",
	.description = "The build is by default the latest.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = cpu_fields,
	.run = list_cpu,
};
