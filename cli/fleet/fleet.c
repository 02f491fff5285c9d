#include "cli/fleet/fleet_scope.h"

#define DEFAULT_LIMIT 100
#define LIMIT_MAX 100000

static const struct route unstable_report = {
	.kind = ROUTE_LIST,
	.fields =
		(const struct field[]){
			{ "hosts_inlined", FIELD_INTEGER, .in_table = true },
			{ "hosts_refused", FIELD_INTEGER, .in_table = true },
			{ "root", FIELD_TEXT, .in_table = true },
			{ "caller", FIELD_TEXT, .in_table = true },
			{ "callee", FIELD_TEXT, .in_table = true },
			{ "file", .type = FIELD_TEXT },
			{ "line", FIELD_INTEGER, .in_table = true },
			{ "reason", FIELD_TEXT, .in_table = true },
			{ "inlining_host", .type = FIELD_TEXT },
			{ "refusing_host", FIELD_TEXT, .in_table = true },
			{ "inlining_pod", .type = FIELD_TEXT },
			{ "refusing_pod", .type = FIELD_TEXT },
			{ 0 },
		},
};

static const struct route reasons_report = {
	.kind = ROUTE_LIST,
	.fields =
		(const struct field[]){
			{ "refusals", .type = FIELD_INTEGER },
			{ "sites", .type = FIELD_INTEGER },
			{ "hosts", .type = FIELD_INTEGER },
			{ "reason", .type = FIELD_TEXT },
			{ 0 },
		},
};

/* A host with both verdicts, from two instantiations or two processes, disagrees with no other. */
static int fleet_unstable(struct fleet *fleet)
{
	AUTO_JSON json_t *reply = NULL;
	const char *pod = fleet->knows_pods ? "pod" : "''";
	const json_t *build;
	json_t *rows;
	int status = fleet_find_build(fleet, "build", "latest", &build);

	if (status == EXIT_OK)
		status = fleet_keep_to_one_origin(fleet, build, NULL);
	if (status != EXIT_OK)
		return status;
	if (fleet_select(
		    fleet, &rows,
		    "SELECT hosts_inlined, hosts_refused, the_root AS root, the_caller AS caller, "
		    "the_target AS callee, the_file AS file, the_line AS line, the_reason AS reason, "
		    "inlining_host, refusing_host, inlining_pod, refusing_pod FROM (SELECT "
		    "uniqIf(host, inlined) AS hosts_inlined, uniqIf(host, NOT inlined) AS hosts_refused, "
		    "min(root) AS the_root, min(caller) AS the_caller, min(target) AS the_target, "
		    "min(file) AS the_file, min(line) AS the_line, max(resolved_reason) AS the_reason, "
		    "minIf(host, inlined) AS inlining_host, minIf(host, NOT inlined) AS refusing_host, "
		    "argMinIf(%s, host, inlined) AS inlining_pod, "
		    "argMinIf(%s, host, NOT inlined) AS refusing_pod "
		    "FROM verdicts FINAL WHERE %s AND build = %s GROUP BY context "
		    "HAVING hosts_inlined > 0 AND hosts_refused > 0 "
		    "AND least(hosts_inlined, hosts_refused) < uniq(host)) "
		    "ORDER BY least(hosts_inlined, hosts_refused) DESC, root, caller, line, callee "
		    "LIMIT %zu",
		    pod, pod, fleet_condition(fleet),
		    fleet_text(fleet, member_text(build, "id", "")), fleet->limit + 1) != EXIT_OK)
		return EXIT_ERROR;
	reply = json_pack("{s:o, s:o, s:O, s:O}", "items", rows, "service",
			  value_text(fleet->service), "build", json_object_get(build, "id"),
			  "hosts", json_object_get(build, "hosts"));
	return fleet_print(fleet, &unstable_report, reply);
}

static int fleet_reasons(struct fleet *fleet)
{
	AUTO_JSON json_t *reply = NULL;
	const json_t *build = NULL;
	int status = EXIT_OK;
	json_t *rows;

	if (invocation_option(fleet->invocation, "build"))
		status = fleet_find_build(fleet, "build", NULL, &build);
	else if (invocation_option(fleet->invocation, "service"))
		status = fleet_find_service(fleet);
	if (status == EXIT_OK && !build)
		status = fleet_check_place(fleet, NULL);
	if (status == EXIT_OK)
		status = fleet_keep_to_one_origin(fleet, build, NULL);
	if (status != EXIT_OK)
		return status;
	if (fleet_select(fleet, &rows,
			 "SELECT count() AS refusals, uniqExact(caller, target, nth) AS sites, "
			 "uniqExact(host) AS hosts, reason FROM verdicts FINAL "
			 "WHERE %s AND inlined = 0%s%s GROUP BY reason "
			 "ORDER BY refusals DESC, reason LIMIT %zu",
			 fleet_condition(fleet), build ? " AND build = " : "",
			 build ? fleet_text(fleet, member_text(build, "id", "")) : "",
			 fleet->limit + 1) != EXIT_OK)
		return EXIT_ERROR;
	reply = json_pack("{s:o}", "items", rows);
	return fleet_print(fleet, &reasons_report, reply);
}

static const struct fleet_query {
	const char *name;
	const char *default_scope;
	bool compares; /* takes --from and --to, and not --build */
	int (*run)(struct fleet *fleet);
} queries[] = {
	{ "changes", "own", true, fleet_changes },
	{ "unstable", "own", false, fleet_unstable },
	{ "reasons", "all", false, fleet_reasons },
};

static int open_server(struct invocation *invocation, struct fleet *fleet)
{
	int status = clickhouse_open(invocation, &fleet->server);

	if (status == EXIT_OK)
		status = fleet_has_column(fleet, "verdicts", "node", &fleet->knows_pods);
	if (status == EXIT_OK && !fleet->knows_pods && invocation_option(invocation, "pod"))
		return command_error("--pod: the table verdicts at %s has no columns for pods; "
				     "inlinewatch-ship(1) says how to add them",
				     clickhouse_address(fleet->server));
	return status;
}

static int run_query(struct invocation *invocation, const struct fleet_query *query)
{
	CLEANUP(fleet_free) struct fleet fleet = { .invocation = invocation };
	const char *scope = invocation_option(invocation, "scope") ?: query->default_scope;
	const char *limit_text = invocation_option(invocation, "limit");
	uint64_t limit = text_equal(limit_text, "all") ? LIMIT_MAX : DEFAULT_LIMIT;
	int status;

	if (query->compares && invocation_option(invocation, "build"))
		return command_usage_error(invocation,
					   "changes takes --from and --to, not --build");
	if (query->compares && invocation_option(invocation, "pod"))
		return command_usage_error(
			invocation, "changes takes no --pod, as a rollout replaces the pods");
	if (!query->compares &&
	    (invocation_option(invocation, "from") || invocation_option(invocation, "to")))
		return command_usage_error(invocation, "%s takes --build, not --from or --to",
					   query->name);
	if (!text_equal(scope, "own") && !text_equal(scope, "all"))
		return command_usage_error(invocation, "--scope takes own or all, not \"%s\"",
					   scope);
	if (limit_text && limit != LIMIT_MAX &&
	    (!text_to_u64(limit_text, LIMIT_MAX, &limit) || !limit))
		return command_usage_error(
			invocation, "--limit takes all, or a number from 1 to %d", LIMIT_MAX);
	fleet.own = text_equal(scope, "own");
	fleet.limit = limit;
	status = open_server(invocation, &fleet);
	return status == EXIT_OK ? query->run(&fleet) : status;
}

static int run_fleet(struct invocation *invocation)
{
	for (size_t i = 0; i < ARRAY_LENGTH(queries); i++)
		if (text_equal(invocation->operands.items[0], queries[i].name))
			return run_query(invocation, &queries[i]);
	return command_usage_error(invocation, "\"%s\" is not changes, unstable or reasons",
				   invocation->operands.items[0]);
}

const struct command fleet_command = {
	.name = "fleet",
	.summary = "Query what all hosts have shipped to ClickHouse",
	.description = "  changes    what a rollout changed across all hosts\n"
		       "  unstable   where hosts on one build disagree\n"
		       "  reasons    the commonest refusals",
	.operands = "changes|unstable|reasons",
	.min_operands = 1,
	.max_operands = 1,
	.takes = TAKES_FORMAT,
	.options =
		(const struct command_option[]){
			CLICKHOUSE_OPTIONS,
			{ "service", "NAME", .help = "The service, if there are several" },
			{ "namespace", "NAME", .help = "Only this Kubernetes namespace" },
			{ "pod", "NAME", .help = "Only this pod; not for changes" },
			{ "node", "NAME",
			  .help = "Only this node, or outside Kubernetes this host" },
			{ "from", "BUILD",
			  .help = "The old build: an id, a label, or previous (the default)" },
			{ "to", "BUILD", .help = "The new build (latest)" },
			{ "build", "BUILD",
			  .help = "For unstable (latest) and reasons (every build)" },
			{ "scope", "SCOPE",
			  .help = "own or all; by default all for reasons, else own" },
			{ "limit", "ROWS", .help = "At most this many rows (100), or all" },
			{ 0 },
		},
	.run = run_fleet,
};
