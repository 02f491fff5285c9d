#include "analysis/findings/report.h"

#include "analysis/trust.h"
#include "store/read/builds.h"
#include "store/read/decisions.h"

static struct finding_subject subject_of(struct reader *reader, int64_t build,
					 const struct finding *finding)
{
	struct finding_subject subject = {
		.reader = reader,
		.assembly = stored_module(reader, finding->module)->assembly,
		.root = method_name(reader, finding->root.method),
		.caller = method_name(reader, finding->call.site.caller),
		.callee = method_name(reader, finding->callee.method),
		.refusal = refusal_of(reader, build, finding->reason, finding->callee.id,
				      finding->node_flags),
		.tree = finding->tree,
	};

	subject.reason = reason_resolve(&subject.refusal);
	return subject;
}

static struct advice advise_on_finding(struct locator *locator, struct reader *reader,
				       int64_t build, const struct finding *finding)
{
	const struct refused_site site = {
		.build = build,
		.tree = finding->tree,
		.caller = stored_body(reader, finding->caller),
		.call = &finding->call,
		.callee = &finding->callee,
		.reason = finding->reason,
		.node_flags = finding->node_flags,
	};

	if (finding->rule->unit == FINDING_PER_MODULE)
		return advice_of_remedy(finding->rule->module_remedy);

	const struct prescription prescription = prescribe(locator, reader, &site);
	return advise(locator, reader, &site, &prescription);
}

static struct finding_site locate_site(struct locator *locator, struct reader *reader,
				       const struct weighed_finding *weighed)
{
	const struct finding *finding = weighed->finding;
	const struct stored_body *caller = stored_body(reader, finding->caller);
	struct finding_site site = { finding->rule->number, finding->call,
				     .callee = finding->callee.method, .cpu = weighed->cpu };

	site.own = locate_call(locator, reader, caller, &site.call);
	if (site.own.start.line > 0)
		site.call.file = call_file(caller, &site.call);
	return site;
}

static void add_sites(struct locator *locator, struct reader *reader,
		      const struct ranked_edit *edit, struct finding_report *report)
{
	struct arena *arena = reader_arena(reader);
	uint64_t rules = 0;

	LIST_FOREACH (weighed, edit->findings) {
		const struct finding_rule *rule = weighed->finding->rule;

		if (!(rules & UINT64_C(1) << rule->number))
			LIST_ADD(arena, report->rules, finding_rule_names[rule->number]);
		rules |= UINT64_C(1) << rule->number;
		if (rule->unit != FINDING_PER_MODULE && report->site_count++ < FINDING_SITES_MAX)
			LIST_ADD(arena, report->sites, locate_site(locator, reader, weighed));
	}
}

struct finding_report report_finding(struct locator *locator, struct reader *reader,
				     const struct ranked_edit *edit)
{
	const struct finding *finding = edit->findings.items[0].finding;
	const struct site_key *site = &finding->call.site;
	struct finding_subject subject = subject_of(reader, edit->build, finding);
	struct arena *arena = reader_arena(reader);
	AUTO_BUFFER struct buffer message = { 0 };

	LIST_FOREACH (other, edit->findings)
		subject.site_count += other->finding->rule == finding->rule &&
				      other->finding->root.method == finding->root.method;
	finding->rule->describe(&subject, &message);

	struct finding_report report = {
		.site = locate_site(locator, reader, &edit->findings.items[0]),
		.code = arena_printf(arena, FINDING_CODE, finding->rule->number + 1),
		.service = stored_build(reader, edit->build)->service,
		.build = edit->build,
		.assembly = subject.assembly,
		.root = finding->root.method,
		.callee_il_size = subject.refusal.callee_il_size,
		.reason = subject.reason,
		.real_reason = site_real_reason(reader, edit->build, site,
						stored_tally(reader, edit->build, site).reason),
		.message = arena_strdup(arena, buffer_text(&message)),
		.advice = advise_on_finding(locator, reader, edit->build, finding),
		.cost = edit->cost,
		.is_cold = edit->is_cold,
	};
	if (finding->rule->unit != FINDING_PER_MODULE)
		report.trust = trust_in_finding(reader, edit->build, &subject.refusal,
						report.site.cpu.samples > 0);
	add_sites(locator, reader, edit, &report);
	return report;
}
