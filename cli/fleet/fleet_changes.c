/*
 * What a rollout changed on all hosts. ClickHouse sums the hosts' verdicts and finds the calls that
 * flipped; each is then blamed by the rules that `inlinewatch diff` uses.
 */
#include "cli/fleet/fleet_scope.h"
#include "common/map.h"
#include "query/changes/build_pair.h"
#include "query/changes/changes_text.h"
#include "query/changes/comparison.h"

#include <sys/param.h>

/* Among many processes a few always differ, so a verdict holds if nine in ten give it. */
#define DISSENT_ONE_IN 10
#define FLIPS_MAX "100000"

struct rollout {
	struct fleet *fleet;
	const json_t *builds[2];
	const char *verdicts; /* FROM and WHERE, which define `newer` */
	struct map samples;   /* by site */
	struct map changes;   /* json_t *, by kind, cause and callee */
	struct map members;   /* which sites and roots each change has */
	json_t *rows;
};

static void rollout_free(struct rollout *rollout)
{
	map_free(&rollout->samples);
	map_free(&rollout->changes);
	map_free(&rollout->members);
	json_decref(rollout->rows);
}

static const char *const side_suffixes[] = { "before", "after" };

static const char *sided(struct rollout *rollout, const char *name, enum side side)
{
	return arena_printf(&rollout->fleet->arena, "%s_%s", name, side_suffixes[side]);
}

static int64_t number_of(struct rollout *rollout, const json_t *call, const char *name,
			 enum side side)
{
	return member_integer(call, sided(rollout, name, side), 0);
}

static const char *text_of(struct rollout *rollout, const json_t *call, const char *name,
			   enum side side)
{
	const char *text = member_text(call, sided(rollout, name, side), "");

	return *text ? text : NULL;
}

static const char *site_name(struct rollout *rollout, const json_t *call)
{
	return arena_printf(&rollout->fleet->arena, "%s\n%s\n%lld",
			    member_text(call, "caller_after", ""),
			    member_text(call, "target_after", ""),
			    (long long)member_integer(call, "nth_after", 0));
}

static int load_samples(struct rollout *rollout)
{
	struct fleet *fleet = rollout->fleet;
	AUTO_JSON json_t *sites = NULL;

	if (fleet_select(fleet, &sites,
			 "SELECT caller AS caller_after, target AS target_after, nth AS nth_after, "
			 "sum(samples / greatest(shared_by, 1)) AS total FROM cpu FINAL "
			 "WHERE service = %s AND build = %s GROUP BY caller, target, nth",
			 fleet_text(fleet, fleet->service),
			 fleet_text(fleet, member_text(rollout->builds[AFTER], "id", ""))))
		return EXIT_ERROR;
	for (size_t i = 0; i < json_array_size(sites); i++) {
		const json_t *site = json_array_get(sites, i);
		double *samples = map_ensure_text(&rollout->samples, site_name(rollout, site),
						  sizeof(double), NULL);

		*samples = json_number_value(json_object_get(site, "total"));
	}
	return EXIT_OK;
}

static const char *side_columns(struct rollout *rollout, enum side side)
{
	static const char *const columns[] = {
		"root",		  "caller",	    "target",	    "nth",	  "callee",
		"file",		  "line",	    "guarded",	    "callee_key", "root_il_size",
		"caller_il_size", "callee_il_size", "callee_flags", "call_flags", "calls",
	};
	const char *suffix = side_suffixes[side];
	const char *is_side = side == AFTER ? "newer" : "NOT newer";
	AUTO_BUFFER struct buffer list = { 0 };

	buffer_printf(&list, "countIf(%s) AS total_%s, ", is_side, suffix);
	buffer_printf(&list, "countIf(%s AND inlined) AS inlined_%s, ", is_side, suffix);
	buffer_printf(&list, "uniqIf(host, %s) AS hosts_%s, ", is_side, suffix);
	buffer_printf(&list, "maxIf(resolved_reason, %s) AS reason_%s", is_side, suffix);
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		buffer_printf(&list, ", anyIf(%s, %s) AS %s_%s",
			      text_equal(columns[i], "callee_key") ? "toString(callee_key)"
								   : columns[i],
			      is_side, columns[i], suffix);
	return arena_strdup(&rollout->fleet->arena, list.data);
}

static int select_calls(struct rollout *rollout, const char *columns, const char *grouping,
			json_t **calls)
{
	return fleet_select(rollout->fleet, calls,
			    "SELECT any(mode) AS process_mode, %s, %s, %s %s %s LIMIT " FLIPS_MAX,
			    side_columns(rollout, BEFORE), side_columns(rollout, AFTER), columns,
			    rollout->verdicts, grouping);
}

static struct flip_side flip_side_of(struct rollout *rollout, const json_t *call, enum side side)
{
	return (struct flip_side){ number_of(rollout, call, "callee_il_size", side),
				   (unsigned)number_of(rollout, call, "callee_flags", side),
				   (unsigned)number_of(rollout, call, "call_flags", side) };
}

static bool differs(struct rollout *rollout, const json_t *call, const char *name)
{
	return !json_equal(json_object_get(call, sided(rollout, name, BEFORE)),
			   json_object_get(call, sided(rollout, name, AFTER)));
}

static json_t *new_change(struct rollout *rollout, const json_t *call, enum change_kind kind,
			  const char *cause, enum side inlining)
{
	json_t *change = json_object();

	json_object_set_new(change, "kind", value_text(change_kind_names[kind]));
	json_object_set_new(change, "cause", value_text(cause));
	json_object_set(change, "file", json_object_get(call, "file_after"));
	json_object_set(change, "line", json_object_get(call, "line_after"));
	json_object_set(change, "caller", json_object_get(call, "caller_after"));
	for (enum side side = BEFORE; side <= AFTER; side++) {
		if (!number_of(rollout, call, "total", side))
			continue;
		json_object_set_new(change, sided(rollout, "verdict", side),
				    value_text(side == inlining ? "inlined" : "refused"));
		if (side != inlining)
			json_object_set_new(change, sided(rollout, "reason", side),
					    value_text(text_of(rollout, call, "reason", side)));
		if (side == inlining || kind == CHANGE_NEW_REFUSAL ||
		    !differs(rollout, call, "callee_key"))
			json_object_set_new(
				change, sided(rollout, "il_size", side),
				value_if_known(number_of(rollout, call, "callee_il_size", side)));
	}
	json_array_append_new(rollout->rows, change);
	return change;
}

static bool count_member(struct rollout *rollout, json_t *change, const char *counter,
			 const char *member)
{
	AUTO_FREE char *key = xasprintf("%p %s %s", (void *)change, counter, member);
	bool added;

	map_ensure_text(&rollout->members, key, 1, &added);
	json_object_set_new(change, counter,
			    json_integer(member_integer(change, counter, 0) + added));
	return added;
}

static void add_samples(struct rollout *rollout, json_t *change, const char *site)
{
	double total = (double)member_integer(rollout->builds[AFTER], "cpu_samples", 0);
	double share = json_number_value(json_object_get(change, "cpu_share"));
	const double *samples = map_find_text(&rollout->samples, site);

	if (total > 0)
		json_object_set_new(change, "cpu_share",
				    json_real(share + (samples ? *samples / total : 0)));
}

static void add_call(struct rollout *rollout, const json_t *call, enum change_kind kind,
		     const char *cause, enum side inlining)
{
	bool same_callee = kind == CHANGE_NEW_REFUSAL || !differs(rollout, call, "callee_key");
	const char *callee = text_of(rollout, call, "callee", same_callee ? AFTER : inlining);
	AUTO_FREE char *key = xasprintf("%d %s %s", kind, cause, callee ?: "");
	json_t **slot = (json_t **)map_ensure_text(&rollout->changes, key, sizeof(void *), NULL);
	json_t *change = *slot ?: new_change(rollout, call, kind, cause, inlining);

	*slot = change;
	json_object_set_new(change, "callee", value_text(callee));
	for (enum side side = BEFORE; side <= AFTER; side++) {
		const char *name = sided(rollout, "hosts", side);
		int64_t hosts = member_integer(change, name, 0);

		json_object_set_new(change, name,
				    json_integer(MAX(hosts, member_integer(call, name, 0))));
	}
	count_member(rollout, change, "roots", member_text(call, "root_after", ""));
	if (count_member(rollout, change, "sites", site_name(rollout, call)))
		add_samples(rollout, change, site_name(rollout, call));
	if (member_integer(change, "sites", 0) > 1)
		json_object_del(change, "caller");
}

static void add_flip(struct rollout *rollout, const json_t *call)
{
	enum side inlining = member_integer(call, "worse", 0) ? BEFORE : AFTER;
	enum side refusing = other_side(inlining);
	int64_t total = number_of(rollout, call, "total", inlining);
	int64_t dissent = total - number_of(rollout, call, "inlined", inlining);
	/* A virtual call's refusal names the declared method, which says nothing of the override.
	 */
	enum side callee_side = differs(rollout, call, "callee_key") ? inlining : refusing;
	const struct flip flip = {
		.inlined = flip_side_of(rollout, call, inlining),
		.refused = flip_side_of(rollout, call, callee_side),
		.reason = text_of(rollout, call, "reason", refusing),
		.runtime = member_text(rollout->builds[refusing], "dotnet", NULL),
		.profiled = text_equal(member_text(call, "process_mode", ""), "tiered"),
		.guarded = number_of(rollout, call, "guarded", inlining),
		.unanimous = dissent * DISSENT_ONE_IN <= total,
		.root_changed = differs(rollout, call, "root_il_size"),
		.caller_changed = differs(rollout, call, "caller_il_size"),
	};
	struct blame blame = flip_blame(&flip);
	enum change_kind kind = inlining == BEFORE ? CHANGE_REGRESSION : CHANGE_IMPROVEMENT;

	/* A call that is added or removed renumbers the others, and then they only seem to flip. */
	if (!blame.certain && differs(rollout, call, "calls"))
		return;
	if (!blame.explained)
		kind = CHANGE_DRIFT;
	add_call(rollout, call, kind, change_cause_text(kind, blame.cause), inlining);
}

static int find_flips(struct rollout *rollout)
{
	AUTO_JSON json_t *calls = NULL;
	const char *columns =
		arena_printf(&rollout->fleet->arena, "inlined_before * %d > total_before AS worse",
			     DISSENT_ONE_IN);
	const char *grouping =
		arena_printf(&rollout->fleet->arena,
			     "GROUP BY context HAVING total_before > 0 AND total_after > 0 "
			     "AND worse != (inlined_after * %d > total_after)",
			     DISSENT_ONE_IN);

	if (select_calls(rollout, columns, grouping, &calls) != EXIT_OK)
		return EXIT_ERROR;
	for (size_t i = 0; i < json_array_size(calls); i++)
		add_flip(rollout, json_array_get(calls, i));
	return EXIT_OK;
}

/* The fleet has no IL to tell that a call is new, only that no host of the old build met the
 * callee. */
static int find_new_refusals(struct rollout *rollout)
{
	AUTO_JSON json_t *callees = NULL;

	if (select_calls(
		    rollout,
		    "uniqExact(caller, target, nth) AS site_count, uniqExact(root) AS root_count",
		    "GROUP BY callee_key HAVING total_before = 0 AND inlined_after = 0 AND max(caller_own)",
		    &callees))
		return EXIT_ERROR;
	for (size_t i = 0; i < json_array_size(callees); i++) {
		const json_t *call = json_array_get(callees, i);
		struct flip_side refused = flip_side_of(rollout, call, AFTER);
		json_t *change;

		if (!(refused.callee_flags & BODY_OWN) ||
		    !flip_is_new_refusal(text_of(rollout, call, "reason", AFTER), &refused))
			continue;
		add_call(rollout, call, CHANGE_NEW_REFUSAL,
			 "callee is not in the old build's final code", BEFORE);
		change = json_array_get(rollout->rows, json_array_size(rollout->rows) - 1);
		json_object_set(change, "sites", json_object_get(call, "site_count"));
		json_object_set(change, "roots", json_object_get(call, "root_count"));
		/* Only one of its sites has been read. */
		if (member_integer(change, "sites", 0) > 1) {
			json_object_del(change, "caller");
			json_object_del(change, "cpu_share");
		}
	}
	return EXIT_OK;
}

static int kind_order(const json_t *change)
{
	int kind = 0;

	while (kind < CHANGE_DRIFT &&
	       !text_equal(member_text(change, "kind", ""), change_kind_names[kind]))
		kind++;
	return kind;
}

static int compare_changes(const void *left, const void *right)
{
	const json_t *a = *(json_t *const *)left;
	const json_t *b = *(json_t *const *)right;
	double share = json_number_value(json_object_get(a, "cpu_share")) -
		       json_number_value(json_object_get(b, "cpu_share"));
	int64_t sites = member_integer(a, "sites", 0) - member_integer(b, "sites", 0);

	if (kind_order(a) != kind_order(b))
		return kind_order(a) - kind_order(b);
	if (share != 0)
		return share > 0 ? -1 : 1;
	if (sites != 0)
		return sites > 0 ? -1 : 1;
	return strcmp(member_text(a, "callee", ""), member_text(b, "callee", ""));
}

static json_t *ranked(struct rollout *rollout)
{
	size_t count = json_array_size(rollout->rows);
	json_t **order = (json_t **)arena_alloc(&rollout->fleet->arena, count * sizeof(void *));
	json_t *rows = json_array();

	for (size_t i = 0; i < count; i++)
		order[i] = json_array_get(rollout->rows, i);
	qsort((void *)order, count, sizeof(void *), compare_changes);
	for (size_t i = 0; i < count; i++)
		json_array_append(rows, order[i]);
	return rows;
}

static int summarize(struct rollout *rollout, json_t *reply)
{
	static const char *const ids[] = { "from", "to" };
	static const char *const labels[] = { "from_label", "to_label" };
	AUTO_JSON json_t *counts = NULL;

	if (fleet_select(
		    rollout->fleet, &counts,
		    "SELECT countIf(in_old) AS sites_before, countIf(in_old AND in_new) AS "
		    "sites_compared FROM (SELECT max(NOT newer) AS in_old, max(newer) AS in_new "
		    "%s AND own = 1 GROUP BY context)",
		    rollout->verdicts) != EXIT_OK)
		return EXIT_ERROR;
	json_object_update(reply, json_array_get(counts, 0));
	json_object_set_new(reply, "service", value_text(rollout->fleet->service));
	for (enum side side = BEFORE; side <= AFTER; side++) {
		const json_t *build = rollout->builds[side];
		const char *label = member_text(build, "version", "");

		json_object_set(reply, ids[side], json_object_get(build, "id"));
		json_object_set_new(reply, labels[side], value_text(*label ? label : NULL));
		json_object_set(reply, sided(rollout, "runtime", side),
				json_object_get(build, "dotnet"));
		json_object_set(reply, sided(rollout, "hosts", side),
				json_object_get(build, "hosts"));
	}
	if ((double)member_integer(reply, "sites_compared", 0) <=
	    WARM_SHARE * (double)member_integer(reply, "sites_before", 0))
		json_object_set_new(
			reply, "warning",
			value_text("Much could not be compared: the new build is not warm, "
				   "or that code is gone. Changes may be missing."));
	return EXIT_OK;
}

static const struct route report = {
	.kind = ROUTE_LIST,
	.fields =
		(const struct field[]){
			{ "kind", .type = FIELD_TEXT },
			{ "callee", .type = FIELD_TEXT },
			{ "cause", .type = FIELD_TEXT },
			{ "verdict_before", .type = FIELD_TEXT },
			{ "verdict_after", .type = FIELD_TEXT },
			{ "reason_before", .type = FIELD_TEXT },
			{ "reason_after", .type = FIELD_TEXT },
			{ "il_size_before", .type = FIELD_INTEGER },
			{ "il_size_after", .type = FIELD_INTEGER },
			{ "caller", .type = FIELD_TEXT },
			{ "file", .type = FIELD_TEXT },
			{ "line", .type = FIELD_INTEGER },
			{ "sites", .type = FIELD_INTEGER },
			{ "roots", .type = FIELD_INTEGER },
			{ "hosts_before", .type = FIELD_INTEGER },
			{ "hosts_after", .type = FIELD_INTEGER },
			{ "cpu_share", .type = FIELD_NUMBER },
			{ 0 },
		},
	.print_text = print_changes,
};

int fleet_changes(struct fleet *fleet)
{
	CLEANUP(rollout_free) struct rollout rollout = { .fleet = fleet, .rows = json_array() };
	AUTO_JSON json_t *reply = json_object();
	int status = fleet_find_build(fleet, "from", "previous", &rollout.builds[BEFORE]);
	const char *newer;

	if (status == EXIT_OK)
		status = fleet_find_build(fleet, "to", "latest", &rollout.builds[AFTER]);
	if (status != EXIT_OK)
		return status;
	if (rollout.builds[BEFORE] == rollout.builds[AFTER])
		return command_usage_error(fleet->invocation, "--from and --to are the same build");
	newer = fleet_text(fleet, member_text(rollout.builds[AFTER], "id", ""));
	rollout.verdicts = arena_printf(
		&fleet->arena,
		"FROM verdicts FINAL WHERE %s AND (build = %s OR (build = %s AS newer))",
		fleet_condition(fleet),
		fleet_text(fleet, member_text(rollout.builds[BEFORE], "id", "")), newer);
	if (load_samples(&rollout) || find_flips(&rollout) || find_new_refusals(&rollout) ||
	    summarize(&rollout, reply))
		return EXIT_ERROR;
	json_object_set_new(reply, "items", ranked(&rollout));
	return fleet_print(fleet, &report, reply);
}
