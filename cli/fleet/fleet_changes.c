/*
 * What a rollout changed on all hosts. ClickHouse sums the hosts' verdicts and finds the calls that
 * flipped; they are then blamed and grouped by the rules that `inlinewatch diff` uses.
 */
#include "api/routes/changes_text.h"
#include "cli/fleet/fleet_nodes.h"
#include "dotnet/assembly/paths.h"

/* Among many processes a few always differ, so a verdict holds if nine in ten give it. */
#define DISSENT_ONE_IN 10
#define FLIPS_MAX "100000"

struct rollout {
	struct fleet *fleet;
	const json_t *builds[2];
	const char *verdicts; /* FROM and WHERE, which define `newer` */
	bool knows_placement; /* the server has the column `inferred` */
	struct map ids;	      /* by name, since changes know methods and files by id */
	struct texts names;   /* by id - 1 */
	struct map samples;   /* by site */
	struct change_groups groups;
	struct witnesses flips;	       /* by context */
	struct witnesses new_refusals; /* by callee */
	struct texts *nodes;	       /* by the index of the change */
};

struct fleet_change {
	struct change change;
	struct evidence first;
	const char *cause;
	const char *caller;
	const char *root;
	const char *file;
	double cpu_share;
	const char *targets[2];
	int suspected_kind;
	struct texts nodes;
};

#define ROW struct fleet_change
static const struct field change_fields[] = {
	{ "kind", AS_CHOICE(change.kind, change_kind_names) },
	{ "callee", AS_TEXT(change.callee_name) },
	{ "cause", AS_TEXT(cause) },
	{ "verdict_before", AS_CHOICE(first.sides[BEFORE].verdict, verdict_names) },
	{ "verdict_after", AS_CHOICE(first.sides[AFTER].verdict, verdict_names) },
	{ "reason_before", AS_TEXT(first.sides[BEFORE].reason) },
	{ "reason_after", AS_TEXT(first.sides[AFTER].reason) },
	{ "il_size_before", AS_POSITIVE(change.il_sizes[BEFORE]) },
	{ "il_size_after", AS_POSITIVE(change.il_sizes[AFTER]) },
	{ "caller", AS_TEXT(caller) },
	{ "file", AS_TEXT(file) },
	{ "line", AS_POSITIVE(first.position.line) },
	{ "sites", AS_INTEGER(change.sites) },
	{ "roots", AS_INTEGER(change.roots) },
	{ "hosts_before", AS_INTEGER(change.sides[BEFORE].processes) },
	{ "hosts_after", AS_INTEGER(change.sides[AFTER].processes) },
	{ "cpu_share", AS_NUMBER(cpu_share) },
	{ "root", AS_TEXT(root) },
	{ "callees", AS_INTEGER(change.callees) },
	{ "target_before", AS_TEXT(targets[BEFORE]) },
	{ "target_after", AS_TEXT(targets[AFTER]) },
	{ "placement", AS_CHOICE(change.placement, placement_names) },
	{ "suspected_kind", AS_CHOICE(suspected_kind, change_kind_names) },
	{ "nodes", AS_TEXTS(nodes) },
	{ 0 },
};
#undef ROW

static const struct route report = {
	.kind = ROUTE_LIST,
	.fields = change_fields,
	.print_text = print_changes,
};

static void rollout_free(struct rollout *rollout)
{
	map_free(&rollout->ids);
	map_free(&rollout->samples);
	change_groups_free(&rollout->groups);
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

static int64_t id_of(struct rollout *rollout, const json_t *call, const char *name, enum side side)
{
	const char *text = text_of(rollout, call, name, side) ?: "";
	int64_t *id = map_ensure_text(&rollout->ids, text, sizeof(*id), NULL);

	if (!*id) {
		LIST_ADD(&rollout->fleet->arena, rollout->names, (const char *)map_key(id).data);
		*id = (int64_t)rollout->names.count;
	}
	return *id;
}

static const char *name_of(const struct rollout *rollout, int64_t id)
{
	return id ? rollout->names.items[id - 1] : NULL;
}

static struct site_key site_of(struct rollout *rollout, const json_t *call)
{
	return (struct site_key){ id_of(rollout, call, "caller", AFTER),
				  id_of(rollout, call, "target", AFTER),
				  number_of(rollout, call, "nth", AFTER) };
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
	JSON_FOREACH (row, sites) {
		struct site_key site = site_of(rollout, row);
		double *samples =
			map_ensure(&rollout->samples, &site, sizeof(site), sizeof(*samples), NULL);

		*samples = json_number_value(json_object_get(row, "total"));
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
	const char *is_exact = rollout->knows_placement ? "NOT inferred" : "1";
	AUTO_BUFFER struct buffer list = { 0 };

	buffer_printf(&list, "countIf(%s) AS total_%s, ", is_side, suffix);
	buffer_printf(&list, "countIf(%s AND inlined) AS inlined_%s, ", is_side, suffix);
	buffer_printf(&list, "countIf(%s AND %s AND inlined) AS exact_inlined_%s, ", is_side,
		      is_exact, suffix);
	buffer_printf(&list, "countIf(%s AND %s AND NOT inlined) AS exact_refused_%s, ", is_side,
		      is_exact, suffix);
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

/* The fleet has no assemblies, but those of the runtime are named as their namespaces are. */
static bool is_in_framework(struct rollout *rollout, const json_t *call, const char *name,
			    enum side side)
{
	return is_framework_assembly_name(text_of(rollout, call, name, side) ?: "");
}

static bool is_inferred(struct rollout *rollout, const json_t *call, enum side inlining)
{
	return !number_of(rollout, call, "exact_refused", other_side(inlining)) ||
	       (number_of(rollout, call, "total", inlining) &&
		!number_of(rollout, call, "exact_inlined", inlining));
}

/* A refusal that names the method in the IL does not say what the JIT guessed. */
static int64_t guess_of(struct rollout *rollout, const json_t *call, enum side side)
{
	int64_t callee = id_of(rollout, call, "callee", side);

	return callee == id_of(rollout, call, "target", side) ? 0 : callee;
}

static struct change *add_call(struct rollout *rollout, const json_t *call, enum change_kind kind,
			       enum change_cause cause, enum side inlining)
{
	enum side refusing = other_side(inlining);
	bool same_callee = kind == CHANGE_NEW_REFUSAL || !differs(rollout, call, "callee_key");
	struct evidence evidence = {
		.site = site_of(rollout, call),
		.root = id_of(rollout, call, "root", AFTER),
		.callee = id_of(rollout, call, "callee", same_callee ? AFTER : inlining),
		.file = id_of(rollout, call, "file", AFTER),
		.position.line = number_of(rollout, call, "line", AFTER),
		.placement =
			is_inferred(rollout, call, inlining) ? PLACEMENT_INFERRED : PLACEMENT_EXACT,
	};
	struct change change = { kind, cause, .callee_name = name_of(rollout, evidence.callee) };

	evidence.sides[inlining].inlined = number_of(rollout, call, "hosts", inlining);
	evidence.sides[refusing].refused = number_of(rollout, call, "hosts", refusing);
	evidence.sides[refusing].reason = text_of(rollout, call, "reason", refusing);
	if (cause == CAUSE_GUARDED_TARGET) {
		evidence.sides[inlining].guess = id_of(rollout, call, "callee", inlining);
		evidence.sides[refusing].guess = guess_of(rollout, call, refusing);
	}
	change.il_sizes[inlining] = number_of(rollout, call, "callee_il_size", inlining);
	if (same_callee)
		change.il_sizes[refusing] = number_of(rollout, call, "callee_il_size", refusing);
	return change_groups_add(&rollout->groups, &change, &evidence);
}

static void add_witness(struct rollout *rollout, struct witnesses *witnesses,
			const struct change *change, const char *key, bool inlined)
{
	struct witness witness = { change->index, .inlined = inlined };

	if (text_to_u64(key, UINT64_MAX, &witness.key))
		LIST_ADD(&rollout->fleet->arena, *witnesses, witness);
}

static void add_flip(struct rollout *rollout, const json_t *call)
{
	enum side inlining = member_integer(call, "worse", 0) ? BEFORE : AFTER;
	enum side refusing = other_side(inlining);
	int64_t total = number_of(rollout, call, "total", inlining);
	int64_t dissent = total - number_of(rollout, call, "inlined", inlining);
	/* A virtual call's refusal names the declared method, and says nothing of the override. */
	enum side callee_side = differs(rollout, call, "callee_key") ? inlining : refusing;
	const char *runtime = member_text(rollout->builds[refusing], "dotnet", NULL);
	const char *other_runtime = member_text(rollout->builds[inlining], "dotnet", NULL);
	const struct flip flip = {
		.inlined = flip_side_of(rollout, call, inlining),
		.refused = flip_side_of(rollout, call, callee_side),
		.reason = text_of(rollout, call, "reason", refusing),
		.runtime = runtime,
		.profiled = text_equal(member_text(call, "process_mode", ""), "tiered"),
		.guarded = number_of(rollout, call, "guarded", inlining),
		.unanimous = dissent * DISSENT_ONE_IN <= total,
		.root_changed = differs(rollout, call, "root_il_size"),
		.caller_changed = differs(rollout, call, "caller_il_size"),
		.same_guess = callee_side == refusing,
		.other_runtime = text_equal(runtime, other_runtime) ? NULL : other_runtime,
		.in_framework.callee = is_in_framework(rollout, call, "callee", inlining),
		.in_framework.caller = is_in_framework(rollout, call, "caller", inlining),
		.in_framework.root = is_in_framework(rollout, call, "root", inlining),
	};
	struct blame blame = flip_blame(&flip);
	enum change_kind kind = inlining == BEFORE ? CHANGE_REGRESSION : CHANGE_IMPROVEMENT;

	/* A call that is added or removed renumbers the others, and then they only seem to flip. */
	if (!blame.certain && differs(rollout, call, "calls"))
		return;
	const struct change *change = add_call(rollout, call, blame.explained ? kind : CHANGE_DRIFT,
					       blame.cause, inlining);
	add_witness(rollout, &rollout->flips, change, member_text(call, "context_key", ""),
		    inlining == AFTER);
}

static int find_flips(struct rollout *rollout)
{
	AUTO_JSON json_t *calls = NULL;
	const char *columns = arena_printf(
		&rollout->fleet->arena,
		"toString(context) AS context_key, inlined_before * %d > total_before AS worse",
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

/* Without IL, the fleet knows no new calls: only callees that no host of the old build met. */
static int find_new_refusals(struct rollout *rollout)
{
	AUTO_JSON json_t *callees = NULL;

	if (select_calls(
		    rollout,
		    "uniqExact(caller, target, nth) AS site_count, uniqExact(root) AS root_count",
		    "GROUP BY callee_key HAVING total_before = 0 AND inlined_after = 0 AND max(caller_own)",
		    &callees))
		return EXIT_ERROR;
	JSON_FOREACH (call, callees) {
		struct flip_side refused = flip_side_of(rollout, call, AFTER);
		struct change *change;

		if (!(refused.callee_flags & BODY_OWN) ||
		    !flip_is_new_refusal(text_of(rollout, call, "reason", AFTER), &refused))
			continue;
		change = add_call(rollout, call, CHANGE_NEW_REFUSAL, CAUSE_NEW_CALLEE, BEFORE);
		change->sites = member_integer(call, "site_count", 0);
		change->roots = member_integer(call, "root_count", 0);
		add_witness(rollout, &rollout->new_refusals, change,
			    member_text(call, "callee_key_after", ""), false);
	}
	return EXIT_OK;
}

static int find_nodes(struct rollout *rollout)
{
	struct fleet *fleet = rollout->fleet;
	const char *build = member_text(rollout->builds[AFTER], "id", "");

	rollout->nodes = arena_alloc(&fleet->arena,
				     (rollout->groups.changes.count + 1) * sizeof(*rollout->nodes));
	if (fleet_find_nodes(fleet, build, "context", rollout->flips, rollout->nodes) != EXIT_OK)
		return EXIT_ERROR;
	return fleet_find_nodes(fleet, build, "callee_key", rollout->new_refusals, rollout->nodes);
}

static double cpu_share(const struct rollout *rollout, const struct change *change)
{
	double total = (double)member_integer(rollout->builds[AFTER], "cpu_samples", 0);
	double samples = 0;

	/* Only one site of a new refusal has been read. */
	if (total <= 0 || (change->kind == CHANGE_NEW_REFUSAL && change->sites > 1))
		return NAN;
	for (const struct evidence *call = change->last; call; call = call->earlier) {
		const double *found = map_find(&rollout->samples, &call->site, sizeof(call->site));

		if (found && call->is_first_at_site)
			samples += *found;
	}
	return samples / total;
}

static json_t *ranked_rows(struct rollout *rollout)
{
	struct changes changes = rollout->groups.changes;
	json_t *rows = json_array();

	LIST_FOREACH (change, changes)
		change->cost = fmax(cpu_share(rollout, change), 0);
	LIST_SORT(changes, compare_changes);
	LIST_FOREACH (change, changes) {
		const struct evidence *first = change->first;
		const struct fleet_change row = {
			.change = *change,
			.first = *first,
			.cause = change_cause_text(change->apparent_kind, change->cause),
			.caller = change->sites == 1 ? name_of(rollout, first->site.caller) : NULL,
			.root = change->roots == 1 ? name_of(rollout, first->root) : NULL,
			.file = name_of(rollout, first->file),
			.cpu_share = cpu_share(rollout, change),
			.targets = { name_of(rollout, first->sides[BEFORE].guess),
				     name_of(rollout, first->sides[AFTER].guess) },
			.suspected_kind = change_suspected_kind(change),
			.nodes = rollout->nodes[change->index],
		};

		json_array_append_new(rows, fields_object(NULL, change_fields, &row));
	}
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

	const struct overlap overlap = overlap_of_reply(reply);
	if (!compares_build_with_itself(reply) && !overlap_is_warm(&overlap, WARM_SHARE))
		json_object_set_new(
			reply, "warning",
			value_text("Much could not be compared: the new build is not warm, "
				   "or that code is gone. Changes may be missing."));
	return EXIT_OK;
}

int fleet_changes(struct fleet *fleet)
{
	CLEANUP(rollout_free)
	struct rollout rollout = { .fleet = fleet, .groups.arena = &fleet->arena };
	AUTO_JSON json_t *reply = json_object();
	int status = fleet_find_build(fleet, "from", "previous", &rollout.builds[BEFORE]);
	const char *newer;

	if (status == EXIT_OK)
		status = fleet_find_build(fleet, "to", "latest", &rollout.builds[AFTER]);
	if (status == EXIT_OK)
		status = fleet_has_column(fleet, "verdicts", "inferred", &rollout.knows_placement);
	if (status == EXIT_OK)
		status = fleet_keep_to_one_origin(fleet, rollout.builds[BEFORE],
						  rollout.builds[AFTER]);
	if (status != EXIT_OK)
		return status;
	newer = fleet_text(fleet, member_text(rollout.builds[AFTER], "id", ""));
	rollout.verdicts = arena_printf(
		&fleet->arena,
		"FROM verdicts FINAL WHERE %s AND (build = %s OR (build = %s AS newer))",
		fleet_condition(fleet),
		fleet_text(fleet, member_text(rollout.builds[BEFORE], "id", "")), newer);
	if (rollout.builds[BEFORE] != rollout.builds[AFTER] &&
	    (load_samples(&rollout) || find_flips(&rollout) || find_new_refusals(&rollout)))
		return EXIT_ERROR;
	if (find_nodes(&rollout) || summarize(&rollout, reply))
		return EXIT_ERROR;
	json_object_set_new(reply, "items", ranked_rows(&rollout));
	return fleet_print(fleet, &report, reply);
}
