#include "cli/fleet/fleet_scope.h"

#include "cli/fleet/fleet_timeline.h"
#include "common/hash.h"
#include "process/workload.h"
#include "store/read/builds.h"

#define BUILD_PREFIX_MIN 6
#define CANDIDATES_MAX 20
#define IS_PREDICTED "(mode = 'analyze')"

void fleet_free(struct fleet *fleet)
{
	clickhouse_close(fleet->server);
	arena_free(&fleet->arena);
	json_decref(fleet->builds);
}

int fleet_select(struct fleet *fleet, json_t **rows, const char *format, ...)
{
	AUTO_FREE char *query = NULL;
	struct error error;
	va_list arguments;

	va_start(arguments, format);
	query = xvasprintf(format, arguments);
	va_end(arguments);
	if (clickhouse_select(fleet->server, query, rows, &error) < 0)
		return command_error("%s", error.text);
	return EXIT_OK;
}

int fleet_has_column(struct fleet *fleet, const char *table, const char *column, bool *found)
{
	AUTO_JSON json_t *rows = NULL;
	int status =
		fleet_select(fleet, &rows,
			     "SELECT name FROM system.columns WHERE database = currentDatabase() "
			     "AND table = '%s' AND name = '%s'",
			     table, column);

	*found = json_array_size(rows) > 0;
	return status;
}

const char *fleet_text(struct fleet *fleet, const char *text)
{
	AUTO_BUFFER struct buffer digits = { 0 };

	buffer_add_hex(&digits, span_of_text(text));
	return arena_printf(&fleet->arena, "unhex('%s')", buffer_text(&digits));
}

const char *fleet_node(const struct fleet *fleet)
{
	return fleet->knows_pods ? "if(node != '', node, host)" : "host";
}

/* By the service's name, which every table has, in every version of the schema. */
static const char *namespace_condition(struct fleet *fleet)
{
	const char *namespace = invocation_option(fleet->invocation, "namespace");

	if (!namespace)
		return "1";
	return arena_printf(&fleet->arena, "position(service, %s) = 1",
			    fleet_text(fleet, arena_printf(&fleet->arena, "%s/", namespace)));
}

static const char *and_equals(struct fleet *fleet, const char *expression, const char *value)
{
	if (!value)
		return "";
	return arena_printf(&fleet->arena, " AND %s = %s", expression, fleet_text(fleet, value));
}

const char *fleet_condition(struct fleet *fleet)
{
	const char *pod = invocation_option(fleet->invocation, "pod");
	const char *node = invocation_option(fleet->invocation, "node");

	return arena_printf(
		&fleet->arena, "replaced = 0%s%s AND %s%s%s%s", fleet->own ? " AND own = 1" : "",
		fleet->skips_predicted ? " AND NOT " IS_PREDICTED : "", namespace_condition(fleet),
		and_equals(fleet, "service", fleet->service), and_equals(fleet, "pod", pod),
		and_equals(fleet, fleet_node(fleet), node));
}

int fleet_keep_to_one_origin(struct fleet *fleet, const json_t *build, const json_t *other)
{
	const char *builds =
		!build ? "1"
		       : arena_printf(&fleet->arena, "build IN (%s, %s)",
				      fleet_text(fleet, member_text(build, "id", "")),
				      fleet_text(fleet, member_text(other ?: build, "id", "")));
	AUTO_JSON json_t *rows = NULL;
	int status = fleet_select(fleet, &rows,
				  "SELECT DISTINCT toUInt64" IS_PREDICTED
				  " AS predicted FROM verdicts WHERE %s AND %s",
				  fleet_condition(fleet), builds);

	fleet->skips_predicted = json_array_size(rows) > 1;
	if (fleet->skips_predicted)
		command_note("the verdicts that `analyze` predicted are left out");
	else if (member_integer(json_array_get(rows, 0), "predicted", 0))
		command_note(
			"these verdicts are predicted: `analyze` compiled the code without running it");
	return status;
}

static const char *list_of(struct fleet *fleet, const json_t *rows, const char *member)
{
	AUTO_BUFFER struct buffer list = { 0 };

	for (size_t i = 0; i < json_array_size(rows) && i < CANDIDATES_MAX; i++) {
		const json_t *row = json_array_get(rows, i);

		buffer_printf(&list, "%s%s", i ? ", " : "", member_text(row, member, "?"));
		if (*member_text(row, "version", ""))
			buffer_printf(&list, " (%s)", member_text(row, "version", ""));
	}
	return arena_strdup(&fleet->arena, buffer_text(&list));
}

/* The one with that very name, or else all that have it among their parts. */
static json_t *services_named(const json_t *services, const char *wanted)
{
	json_t *matches = json_array();

	JSON_FOREACH (service, services) {
		const char *name = member_text(service, "service", "");

		if (text_equal(name, wanted))
			json_array_clear(matches);
		if (!wanted || service_has_parts(name, wanted))
			json_array_append(matches, service);
		if (text_equal(name, wanted))
			break;
	}
	return matches;
}

static int choose_service(struct fleet *fleet)
{
	const char *wanted = invocation_option(fleet->invocation, "service");
	const char *namespace = invocation_option(fleet->invocation, "namespace");
	AUTO_JSON json_t *services = NULL;

	if (fleet_select(fleet, &services,
			 "SELECT DISTINCT service FROM builds WHERE %s ORDER BY service",
			 namespace_condition(fleet)))
		return EXIT_ERROR;
	if (json_array_size(services) == 0)
		return command_error("nothing has been shipped to %s yet%s%s",
				     clickhouse_address(fleet->server),
				     namespace ? " from the namespace " : "", namespace ?: "");

	AUTO_JSON json_t *matches = services_named(services, wanted);
	if (json_array_size(matches) == 0)
		return command_error("no service is named \"%s\"; known: %s", wanted,
				     list_of(fleet, services, "service"));
	if (json_array_size(matches) > 1)
		return command_usage_error(fleet->invocation, "give --service, one of: %s",
					   list_of(fleet, matches, "service"));
	fleet->service =
		arena_strdup(&fleet->arena, member_text(json_array_get(matches, 0), "service", ""));
	return EXIT_OK;
}

int fleet_find_service(struct fleet *fleet)
{
	int status = fleet->service ? EXIT_OK : choose_service(fleet);

	if (status != EXIT_OK || fleet->builds)
		return status;
	status = fleet_select(
		fleet, &fleet->builds,
		"SELECT build AS id, argMax(label, (label != '', last_seen, label)) AS version, "
		"groupUniqArray(label) AS labels, max(runtime) AS dotnet, uniqExact(host) AS hosts, "
		"sum(samples) AS cpu_samples, toUInt64(min(first_seen)) AS appeared FROM builds FINAL "
		"WHERE service = %s GROUP BY build ORDER BY appeared DESC, build",
		fleet_text(fleet, fleet->service));
	return status == EXIT_OK ? fleet_follow_timeline(fleet) : status;
}

static bool is_named(const json_t *build, const char *name)
{
	return label_has_name(member_text(build, "version", ""), name) ||
	       (strlen(name) >= BUILD_PREFIX_MIN &&
		text_starts_with(member_text(build, "id", ""), name));
}

static bool was_named(const json_t *build, const char *name)
{
	JSON_FOREACH (label, json_object_get(build, "labels")) {
		if (json_is_string(label) && label_has_name(json_string_value(label), name))
			return true;
	}
	return false;
}

static void add_matches(const struct fleet *fleet, const char *name,
			bool (*fits)(const json_t *build, const char *name), json_t *matches)
{
	JSON_FOREACH (build, fleet->builds) {
		if (fits(build, name))
			json_array_append(matches, build);
	}
}

static int choose_build(struct fleet *fleet, const char *option, const char *fallback,
			const json_t **build)
{
	const char *name = invocation_option(fleet->invocation, option) ?: fallback;
	AUTO_JSON json_t *matches = json_array();
	int status = fleet_find_service(fleet);

	if (status != EXIT_OK)
		return status;
	if (text_equal(name, "latest") || text_equal(name, "previous")) {
		*build = json_array_get(fleet->builds, text_equal(name, "previous"));
		if (text_equal(name, "previous") && member_is_true(*build, "undeployed"))
			*build = NULL;
		return *build ? EXIT_OK
			      : command_error("%s has no %s build yet", fleet->service, name);
	}
	add_matches(fleet, name, is_named, matches);
	if (json_array_size(matches) == 0)
		add_matches(fleet, name, was_named, matches);
	if (json_array_size(matches) > 1)
		return command_usage_error(fleet->invocation,
					   "--%s: \"%s\" names several builds: %s", option, name,
					   list_of(fleet, matches, "id"));
	*build = json_array_get(matches, 0);
	if (!*build)
		return command_error("--%s: no build has the id or label \"%s\"; known: %s", option,
				     name, list_of(fleet, fleet->builds, "id"));
	return EXIT_OK;
}

int fleet_check_place(struct fleet *fleet, const json_t *build)
{
	const char *option = invocation_option(fleet->invocation, "pod") ? "pod" : "node";
	const char *place = invocation_option(fleet->invocation, option);
	const char *id = member_text(build, "id", NULL);
	AUTO_JSON json_t *rows = NULL;

	if (!place)
		return EXIT_OK;
	if (fleet_select(fleet, &rows, "SELECT build FROM verdicts FINAL WHERE %s%s LIMIT 1",
			 fleet_condition(fleet), and_equals(fleet, "build", id)))
		return EXIT_ERROR;
	if (json_array_size(rows) > 0)
		return EXIT_OK;
	return command_error("--%s: \"%s\" has shipped no such verdicts%s%s; check the name, or "
			     "leave the option out",
			     option, place, id ? " of the build " : "", id ?: "");
}

int fleet_find_build(struct fleet *fleet, const char *option, const char *fallback,
		     const json_t **build)
{
	int status = choose_build(fleet, option, fallback, build);

	return status == EXIT_OK ? fleet_check_place(fleet, *build) : status;
}

/* ClickHouse's columns have no nulls: what is unknown there is an empty text. */
static void restore_nulls(const struct field *fields, json_t *row)
{
	for (const struct field *field = fields; field->name; field++) {
		bool is_unknown_line =
			text_equal(field->name, "line") && !member_integer(row, field->name, 0);

		if (is_unknown_line || text_equal(member_text(row, field->name, NULL), ""))
			json_object_set_new(row, field->name, json_null());
	}
}

int fleet_print(const struct fleet *fleet, const struct route *report, json_t *reply)
{
	const struct client *client = &fleet->invocation->client;
	json_t *rows = json_object_get(reply, "items");
	AUTO_BUFFER struct buffer output = { 0 };

	if (json_array_size(rows) > fleet->limit)
		command_note("showing the first %zu rows; --limit gives more", fleet->limit);
	while (json_array_size(rows) > fleet->limit)
		json_array_remove(rows, json_array_size(rows) - 1);
	JSON_FOREACH (row, rows)
		restore_nulls(report->fields, row);
	query_render(report, reply, client->format, client->color, &output);
	return client_write(&output);
}
