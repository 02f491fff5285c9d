#include "query/changes/changes.h"

#include "common/text.h"
#include "query/changes/regressions.h"
#include "query/changes/site_samples.h"
#include "query/sql.h"

#include <sys/param.h>

#define EVIDENCE_MAX 10000

/* A comparison, and what one request adds to it. Arrays of two are indexed by enum side. */
struct report {
	struct request *request;
	int64_t builds[2];
	bool own;
	bool fresh;
	const char *hashes[2];
	const char *labels[2];
	const char *runtimes[2];
	int64_t time; /* when the new build was first seen */
	const struct comparison *comparison;
	struct site_samples samples;
	struct site_rules accepted;
};

struct ranked_change {
	const struct change *change;
	double cost;
};

static void report_free(struct report *report)
{
	if (report->comparison)
		comparison_release(report->comparison);
	site_samples_free(&report->samples);
	site_rules_free(&report->accepted);
}

static void describe_build(struct report *report, enum side side)
{
	struct arena *arena = report->request->arena;
	AUTO_SQL struct sql *row = sql_select(
		report->request, "SELECT hash, label, runtime, first_seen FROM build WHERE id = ?1",
		report->builds[side]);

	if (!sql_next(row))
		return;
	report->hashes[side] = arena_strdup(arena, sql_text(row, 0));
	report->labels[side] = arena_strdup(arena, sql_text(row, 1));
	report->runtimes[side] = arena_strdup(arena, sql_text(row, 2));
	report->time = sql_integer(row, 3);
}

static int report_load(struct report *report)
{
	struct request *request = report->request;

	describe_build(report, BEFORE);
	describe_build(report, AFTER);
	report->samples = site_samples_load(request, report->builds[AFTER]);
	accepted_rules_of_request(request, &report->accepted);
	report->comparison = comparison_get(request, report->builds[BEFORE], report->builds[AFTER],
					    report->own, report->fresh);
	return report->comparison ? 0 : -EIO;
}

static int64_t change_samples(const struct report *report, const struct change *change)
{
	struct sample_sum sum = { 0 };

	for (const struct changed_site *site = change->sites; site; site = site->next)
		sample_sum_add(&sum, &report->samples, &site->key);
	return sample_sum_value(&sum);
}

static const char *change_id(const struct report *report, const struct change *change)
{
	return arena_printf(report->request->arena, "%s_%s_%lld_%d_%d%s", report->hashes[BEFORE],
			    report->hashes[AFTER], (long long)change->subject, change->kind,
			    change->cause, report->own ? "" : "_all");
}

static json_t *value_verdict(const struct evidence *evidence, enum side side)
{
	if (!evidence->inlined[side])
		return value_text(evidence->refused[side] ? "refused" : NULL);
	return value_text(evidence->refused[side] ? "mixed" : "inlined");
}

static void set_verdicts(json_t *row, const struct evidence *evidence, const char *const reasons[2])
{
	json_object_set_new(row, "verdict_before", value_verdict(evidence, BEFORE));
	json_object_set_new(row, "verdict_after", value_verdict(evidence, AFTER));
	json_object_set_new(row, "reason_before", value_text(reasons[BEFORE]));
	json_object_set_new(row, "reason_after", value_text(reasons[AFTER]));
}

static json_t *change_row(const struct report *report, const struct change *change)
{
	const char *kind = change_kind_names[change->kind];
	const char *cause = change_cause_text(change->kind, change->cause);
	json_t *row = json_object();

	json_object_set_new(row, "id", value_text(change_id(report, change)));
	json_object_set_new(row, "kind", value_text(kind));
	json_object_set_new(row, "callee", value_text(change->callee_name));
	json_object_set_new(row, "callee_id", value_id(change->callee));
	json_object_set_new(row, "callee_file", value_text(change->position.file));
	json_object_set_new(row, "callee_line", value_if_known(change->position.line));
	json_object_set_new(row, "cause", value_text(cause));
	set_verdicts(row, change->evidence, change->reasons);
	json_object_set_new(row, "il_size_before", value_if_known(change->il_sizes[BEFORE]));
	json_object_set_new(row, "il_size_after", value_if_known(change->il_sizes[AFTER]));
	json_object_set_new(row, "caller",
			    value_text(change->site_count == 1 ? change->sites->caller : NULL));
	json_object_set_new(
		row, "root",
		value_text(change->root_count == 1
				   ? catalog_method_name(report->request, change->evidence->root)
				   : NULL));
	json_object_set_new(row, "callees", json_integer((json_int_t)change->callee_count));
	json_object_set_new(row, "sites", json_integer((json_int_t)change->site_count));
	json_object_set_new(row, "roots", json_integer((json_int_t)change->root_count));
	json_object_set_new(row, "nested_inlines", json_integer(change->nested_inlines));
	json_object_set_new(row, "processes_before", json_integer(change->processes[BEFORE]));
	json_object_set_new(row, "processes_after", json_integer(change->processes[AFTER]));
	row_set_samples(row, change_samples(report, change), report->samples.total);
	json_object_set_new(row, "accepted",
			    json_boolean(change_is_accepted(change, &report->accepted)));
	json_object_set_new(row, "time", value_time(report->time));
	json_object_set_new(row, "text",
			    value_text(arena_printf(report->request->arena, "%s: %s (%s)", kind,
						    change->callee_name, cause)));
	return row;
}

static const char *first_mode_name(unsigned modes)
{
	return mode_names[MIN(__builtin_ctz(modes), MODE_ANALYZE)];
}

static const char *warning(const struct report *report)
{
	const struct comparison *comparison = report->comparison;
	const unsigned *modes = comparison->modes;

	if (modes[BEFORE] && modes[AFTER] && !(modes[BEFORE] & modes[AFTER]))
		return arena_printf(
			report->request->arena,
			"Not comparable: the old build ran in mode %s and the new one in "
			"mode %s. Record both the same way.",
			first_mode_name(modes[BEFORE]), first_mode_name(modes[AFTER]));
	if (comparison->sites[BEFORE] == 0)
		return "Not warm: the old build has no optimised own code that the new one shares.";
	if (comparison_share(comparison, BEFORE) < WARM_SHARE)
		return "Not warm: the new build has optimised too little of what the old one did, "
		       "so changes may be missing. Give it more load.";
	if (comparison_share(comparison, AFTER) < BASELINE_SHARE)
		return "The old build optimised little of what the new one has, so changes may be "
		       "missing.";
	return NULL;
}

static void set_summary(const struct report *report)
{
	struct request *request = report->request;
	const struct comparison *comparison = report->comparison;
	int64_t service = catalog_build_service(request, report->builds[AFTER]);
	double share = comparison_share(comparison, BEFORE);

	reply_set(request, "service", value_text(catalog_service_name(request, service)));
	reply_set(request, "from", value_text(report->hashes[BEFORE]));
	reply_set(request, "to", value_text(report->hashes[AFTER]));
	reply_set(request, "from_label", value_text(report->labels[BEFORE]));
	reply_set(request, "to_label", value_text(report->labels[AFTER]));
	reply_set(request, "runtime_before", value_text(report->runtimes[BEFORE]));
	reply_set(request, "runtime_after", value_text(report->runtimes[AFTER]));
	reply_set(request, "sites_before", json_integer(comparison->sites[BEFORE]));
	reply_set(request, "sites_after", json_integer(comparison->sites[AFTER]));
	reply_set(request, "sites_compared", json_integer(comparison->compared));
	reply_set(request, "compared_share", json_real(share));
	reply_set(request, "warm", json_boolean(share >= WARM_SHARE));
	reply_set(request, "warning", value_text(warning(report)));
	reply_set(request, "ranked_by", value_text(report->samples.total ? "cpu_share" : "sites"));
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_change *a = left;
	const struct ranked_change *b = right;

	if (a->change->kind != b->change->kind)
		return (int)a->change->kind - (int)b->change->kind;
	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	if (a->change->site_count != b->change->site_count)
		return a->change->site_count > b->change->site_count ? -1 : 1;
	return strcmp(a->change->callee_name ?: "", b->change->callee_name ?: "")
		       ?: (int)(a->change - b->change);
}

static void add_ranked_page(const struct report *report)
{
	struct request *request = report->request;
	const struct comparison *comparison = report->comparison;
	struct ranked_change *ranked =
		arena_alloc(request->arena, comparison->count * sizeof(*ranked));
	int64_t kinds = request_number(request, "kind", -1);
	size_t count = 0;

	for (size_t i = 0; i < comparison->count; i++) {
		const struct change *change = &comparison->changes[i];
		double cost = legacy_call_cost(change_samples(report, change), change->il_sizes[AFTER]);

		if (kinds & (1 << change->kind))
			ranked[count++] = (struct ranked_change){ change, cost };
	}
	qsort(ranked, count, sizeof(*ranked), compare_ranks);
	for (size_t i = (size_t)request->page.after[0]; i < count && reply_has_room(request); i++) {
		size_t index = request->page.descending ? count - 1 - i : i;

		reply_add_row(request, change_row(report, ranked[index].change));
		reply_set_position(request, (int64_t)i + 1);
	}
}

static bool is_relative(const char *build)
{
	return text_equal(build, "latest") || text_equal(build, "previous");
}

/* A build that is named outright says which service "latest" and "previous" are of. */
static int find_builds(struct request *request, int64_t builds[2])
{
	static const char *const parameters[] = { "from", "to" };
	enum side first = is_relative(request_text(request, "from")) ? AFTER : BEFORE;
	enum side second = other_side(first);
	const char *name = request_text(request, parameters[second]);
	int64_t service = request->filter.service;

	if (catalog_find_build(request, parameters[first], request_text(request, parameters[first]),
			       service, &builds[first]) < 0)
		return -EINVAL;
	if (is_relative(name))
		service = catalog_build_service(request, builds[first]);
	if (catalog_find_build(request, parameters[second], name, service, &builds[second]) < 0)
		return -EINVAL;
	/* Comparing a build with itself by accident would pass any gate. */
	if (builds[BEFORE] == builds[AFTER] && is_relative(name))
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "from and to are the same build: name both");
	return 0;
}

int list_changes(struct request *request)
{
	CLEANUP(report_free)
	struct report report = {
		.request = request,
		.own = request->filter.own,
		.fresh = request_number(request, "fresh", 0) != 0,
	};

	if (find_builds(request, report.builds) < 0 || report_load(&report) < 0)
		return -EINVAL;
	set_summary(&report);
	add_ranked_page(&report);
	return 0;
}

static json_t *evidence_row(struct request *request, const struct evidence *evidence)
{
	const struct site_key *site = &evidence->site;
	struct source_position position = code_call_position(
		request, request->arena, evidence->caller_body, evidence->il_offset);
	json_t *row = json_object();

	json_object_set_new(row, "callsite", value_site(site));
	json_object_set_new(row, "caller", value_text(catalog_method_name(request, site->caller)));
	json_object_set_new(row, "caller_id", value_id(site->caller));
	json_object_set_new(row, "callee",
			    value_text(catalog_method_name(request, evidence->callee)));
	json_object_set_new(row, "il_offset", json_integer(evidence->il_offset));
	json_object_set_new(row, "file", value_text(position.file));
	json_object_set_new(row, "line", value_if_known(position.line));
	json_object_set_new(row, "column", value_if_known(position.column));
	json_object_set_new(row, "root", value_text(catalog_method_name(request, evidence->root)));
	json_object_set_new(row, "root_id", value_id(evidence->root));
	json_object_set_new(row, "mode", value_text(mode_names[MIN(evidence->mode, MODE_ANALYZE)]));
	set_verdicts(row, evidence, evidence->reasons);
	json_object_set_new(row, "inlined_before", json_integer(evidence->inlined[BEFORE]));
	json_object_set_new(row, "refused_before", json_integer(evidence->refused[BEFORE]));
	json_object_set_new(row, "inlined_after", json_integer(evidence->inlined[AFTER]));
	json_object_set_new(row, "refused_after", json_integer(evidence->refused[AFTER]));
	json_object_set_new(row, "nested_inlines", json_integer(evidence->nested_inlines));
	return row;
}

static void reply_with_change(const struct report *report, const struct change *change)
{
	struct request *request = report->request;
	json_t *rows = json_array();

	for (const struct evidence *evidence = change->evidence;
	     evidence && json_array_size(rows) < EVIDENCE_MAX; evidence = evidence->next)
		json_array_append_new(rows, evidence_row(request, evidence));
	reply_set_all(request, change_row(report, change));
	reply_set(request, "from", value_text(report->hashes[BEFORE]));
	reply_set(request, "to", value_text(report->hashes[AFTER]));
	reply_set(request, "evidence", rows);
}

static int64_t take_build(struct request *request, char **id)
{
	AUTO_SQL struct sql *row = sql_select(request, "SELECT id FROM build WHERE hash = ?1");

	sql_bind_text(row, 1, strsep(id, "_"));
	return sql_next(row) ? sql_integer(row, 0) : 0;
}

int show_change(struct request *request)
{
	CLEANUP(report_free) struct report report = { .request = request };
	char *id = arena_strdup(request->arena, request->id);

	report.own = !text_ends_with(id, "_all");
	report.builds[BEFORE] = take_build(request, &id);
	report.builds[AFTER] = take_build(request, &id);
	if (report.builds[BEFORE] && report.builds[AFTER] && report_load(&report) == 0) {
		for (size_t i = 0; i < report.comparison->count; i++) {
			const struct change *change = &report.comparison->changes[i];

			if (text_equal(change_id(&report, change), request->id)) {
				reply_with_change(&report, change);
				return 0;
			}
		}
	}
	return request_fail(request, FAILURE_NOT_FOUND, "no such change");
}
