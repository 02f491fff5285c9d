#include "analysis/explain/why.h"

#include "common/text.h"
#include "dotnet/jit/limits.h"

#include "dotnet/names/method_name.h"
#include <fnmatch.h>

#define METHODS_MAX 12 /* apart from generated ones; more are an ambiguous name */
#define GENERATED_MAX 200
#define CALLERS_MAX 100
#define UNPLACED_MAX 500
#define BUILDS_MAX 100

struct texts list_attributes(struct reader *reader, unsigned flags)
{
	static const struct {
		unsigned flag;
		const char *name;
	} attributes[] = {
		{ BODY_NO_INLINING, "NoInlining" },
		{ BODY_AGGRESSIVE_INLINING, "AggressiveInlining" },
		{ BODY_NO_OPTIMIZATION, "NoOptimization" },
		{ BODY_AGGRESSIVE_OPTIMIZATION, "AggressiveOptimization" },
		{ BODY_SYNCHRONIZED, "Synchronized" },
		{ BODY_INTRINSIC, "Intrinsic" },
	};
	struct texts names = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(attributes); i++)
		if (flags & attributes[i].flag)
			LIST_ADD(reader_arena(reader), names, attributes[i].name);
	return names;
}

static int compare_ordinals(const void *a, const void *b)
{
	const struct final_decision *left = &((const struct decision_group *)a)->first;
	const struct final_decision *right = &((const struct decision_group *)b)->first;

	return COMPARE(left->ordinal, right->ordinal) ?: COMPARE(left->caller, right->caller)
		       ?: COMPARE(left->callee, right->callee);
}

/* Those that are unplaced, and those on calls that the JIT added to the method itself. */
static void add_siteless(struct explainer *explainer, struct explained_method *method)
{
	struct reader *reader = explainer->reader;
	int64_t build = method->subject.build.id;
	int64_t body = method->subject.body.id;
	struct final_decisions all = final_decisions(reader, build, ROLE_ROOT, body, ALL_DECISIONS);
	struct final_decisions siteless = { 0 };

	LIST_FOREACH (decision, all)
		if (decision->il_offset == NO_VALUE ||
		    (decision->flags & NODE_ADDED && decision->caller == body))
			LIST_ADD(reader_arena(reader), siteless, *decision);

	struct decision_groups groups = group_decisions(reader, siteless, SAME_CALL | SAME_CALLEE);
	LIST_SORT(groups, compare_ordinals);
	for (size_t i = 0; i < groups.count && i < UNPLACED_MAX; i++) {
		struct explained_call call = explain_group(explainer, build, &groups.items[i]);
		struct explained_calls *list =
			call.jit_added ? &method->jit_added : &method->unplaced;

		LIST_ADD(reader_arena(reader), *list, call);
	}
}

/* Own code, other code, then unknown callers; and in each, refusals first. */
static int rank_of_site(struct reader *reader, const struct decision_group *site)
{
	const struct stored_body *caller = stored_body(reader, site->first.caller);

	return 2 * (!(caller->flags & BODY_OWN) + !caller->id) + !site->tally.refused;
}

static int compare_sites(const void *a, const void *b, void *reader)
{
	const struct decision_group *left = a;
	const struct decision_group *right = b;

	return rank_of_site(reader, left) - rank_of_site(reader, right)
		       ?: COMPARE(left->first.caller, right->first.caller)
		       ?: COMPARE(left->first.il_offset, right->first.il_offset);
}

/* Each with the verdict of all its decisions. Places that are `listed` already are left out. */
static void add_calls_to(struct explainer *explainer, struct call_places places,
			 const struct map *listed, struct explained_method *method)
{
	struct explained_calls calls = { 0 };
	int64_t body = 0;

	LIST_FOREACH (place, places) {
		if (map_find(listed, place, sizeof(*place)) ||
		    method->caller_count++ >= CALLERS_MAX)
			continue;
		if (place->body != body)
			calls = explain_calls(explainer, method->subject.build.id, place->body);
		body = place->body;

		const struct explained_call *call = explained_call_at(calls, place->il_offset);
		if (call)
			LIST_ADD(reader_arena(explainer->reader), method->callers, *call);
	}
}

/* Where the IL names the subject, the decisions on its overrides count too. */
static struct explained_call explain_site(struct explainer *explainer,
					  const struct subject *subject,
					  const struct decision_group *site)
{
	struct explained_call call = explain_group(explainer, subject->build.id, site);
	struct site_tally whole = stored_tally(explainer->reader, subject->build.id, &call.site);

	if (call.site.target != subject->method.id ||
	    whole.inlined + whole.refused <= call.tally.inlined + call.tally.refused)
		return call;
	return *explained_call_at(explain_calls(explainer, subject->build.id, site->first.caller),
				  call.il_offset);
}

static void add_callers(struct explainer *explainer, struct explained_method *method)
{
	struct reader *reader = explainer->reader;
	const struct subject *subject = &method->subject;
	int64_t build = subject->build.id;
	struct decision_groups sites = group_decisions(
		reader,
		final_decisions(reader, build, ROLE_CALLEE, subject->body.id, ALL_DECISIONS),
		SAME_CALL);
	AUTO_MAP struct map listed = { 0 };

	if (sites.count > 0)
		qsort_r(sites.items, sites.count, sizeof(*sites.items), compare_sites, reader);
	LIST_FOREACH (site, sites) {
		const struct call_place place = { site->first.caller, site->first.il_offset };

		map_ensure(&listed, &place, sizeof(place), 0, NULL);
		if (method->caller_count++ < CALLERS_MAX)
			LIST_ADD(reader_arena(reader), method->callers,
				 explain_site(explainer, subject, site));
	}
	/* Where the IL names the subject, and the JIT only an override or a delegate's target. */
	if ((subject->body.flags & BODY_VIRTUAL) || subject->body.il_size <= 0)
		add_calls_to(explainer, dispatched_calls_to(reader, build, subject->method.id),
			     &listed, method);
	/* Calls without a decision. Finding them is too slow for each of a method's lambdas. */
	if (method->caller_count == 0 && !*subject->method.part)
		add_calls_to(explainer, own_calls_to(reader, build, subject->method.id), &listed,
			     method);
}

/* Without a PDB, only its name tells a lambda from a closure's constructor. */
static void add_related(struct reader *reader, struct explained_method *method)
{
	struct ids bodies = related_bodies(reader, &method->subject.body);
	int64_t state_machine = state_machine_of(reader, method->subject.method.id);

	for (size_t i = 0; i < bodies.count && method->related.count < GENERATED_MAX; i++) {
		const struct stored_body *body = stored_body(reader, bodies.items[i]);
		const struct stored_method *other = stored_method(reader, body->method);

		if (other->id == state_machine)
			method->state_machine = state_machine;
		if (!*other->part || body->line > 0 ||
		    text_ends_with(other->part, STATE_MACHINE_PART) ||
		    (method->subject.module.no_lines && fnmatch("*..c*tor(*", other->part, 0) != 0))
			LIST_ADD(reader_arena(reader), method->related, *other);
	}
}

static void add_versions(struct reader *reader, int64_t service, struct explained_method *method)
{
	struct appearances all = method_appearances(
		reader, (struct search_scope){ .service = service }, method->subject.method.id);

	for (size_t i = 0; i < all.count && method->versions.count < BUILDS_MAX; i++) {
		const struct method_version version = {
			*stored_build(reader, all.items[i].build),
			stored_body(reader, all.items[i].body)->il_size
		};

		/* A build may have loaded two versions of an assembly. */
		if (i + 1 == all.count || all.items[i + 1].build != version.build.id)
			LIST_ADD(reader_arena(reader), method->versions, version);
	}
}

/* A caller's row may hold only the decisions on one override, and so not the site's verdict. */
static void add_since(struct reader *reader, int64_t build, struct explained_calls calls)
{
	LIST_FOREACH (call, calls) {
		enum verdict verdict = site_verdict(&call->tally);
		const struct stretch *since =
			verdict == VERDICT_NONE || !call->site.nth
				? NULL
				: stretch_until_build(reader, build, &call->site);

		if (since && since->verdict == verdict)
			call->since = since;
	}
}

struct explained_method explain_method(struct explainer *explainer, const struct subject *subject,
				       int64_t service)
{
	struct reader *reader = explainer->reader;
	struct compiled_versions compiled =
		compiled_versions(reader, subject->build.id, subject->body.id);
	struct explained_method method = {
		.subject = *subject,
		.tier = compiled.count > 0 ? tier_name(compiled.items[0].tier) : NULL,
		.attributes = list_attributes(reader, subject->body.flags),
		.calls = explain_calls(explainer, subject->build.id, subject->body.id),
		.no_calls = why_no_calls(reader, subject->build.id, &subject->body),
		.no_tree = why_no_tree(reader, subject->build.id, &subject->body),
		.warning = jit_warn_if_untested(reader_arena(reader), subject->build.runtime, NULL),
	};

	add_siteless(explainer, &method);
	add_callers(explainer, &method);
	add_since(reader, subject->build.id, method.calls);
	add_since(reader, subject->build.id, method.callers);
	add_related(reader, &method);
	add_versions(reader, service, &method);
	return method;
}

/* The compiler's plumbing, such as a closure's constructor, is shown only if asked for by name. */
static bool is_plumbing(const struct subject *subject)
{
	if (subject->body.line > 0 || text_ends_with(subject->method.part, STATE_MACHINE_PART))
		return false;
	return !subject->module.no_lines || strstr(subject->method.part, "..c") ||
	       !(subject->body.flags & BODY_CALLS_LISTED);
}

static int fail_if_ambiguous(struct reader *reader, const struct method_argument *name)
{
	int64_t method;

	return naming_find_one(reader, name, NAMING_PREFER_OWNER, &method);
}

int explain_name(struct reader *reader, const struct method_argument *name,
		 struct explained_methods *methods)
{
	AUTO_EXPLAINER struct explainer explainer = { .reader = reader };
	struct method_set set;
	size_t owners = 0;

	if (naming_find_some(reader, name, &set) < 0 ||
	    (set.count > GENERATED_MAX && fail_if_ambiguous(reader, name) < 0))
		return -EINVAL;
	naming_add_generated(reader, &set);

	struct family_members members = methods_by_family(reader, &set);
	LIST_FOREACH (member, members)
		owners += !member->follows_owner;
	if (owners > METHODS_MAX && fail_if_ambiguous(reader, name) < 0)
		return -EINVAL;
	for (size_t i = 0; i < members.count && i < GENERATED_MAX; i++) {
		struct subject subject;

		if (subject_find(reader, name->scope, members.items[i].method, &subject) < 0)
			return -EINVAL;
		if (!members.items[i].follows_owner ||
		    (subject.body.id != 0 && !is_plumbing(&subject) &&
		     !state_machine_is_outdated(reader, name->scope, subject.method.id)))
			LIST_ADD(reader_arena(reader), *methods,
				 explain_method(&explainer, &subject, name->scope.service));
	}
	return 0;
}
