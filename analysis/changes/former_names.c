#include "analysis/changes/former_names.h"

#include "store/read/compiled_names.h"

struct pairing {
	struct reader *reader;
	int64_t former_build;
	int64_t build;
	struct map candidates; /* by body id: the id of the body that has its former name */
};

static const struct stored_body *candidate_for(struct pairing *pairing,
					       const struct stored_body *body)
{
	const int64_t *id = map_find_id(&pairing->candidates, body->id);

	if (!id)
		return body_in_build(pairing->reader, pairing->former_build, body->method);
	return *id ? stored_body(pairing->reader, *id) : NULL;
}

static bool lies_within(const struct stored_body *inner, const struct stored_body *outer)
{
	return outer && inner->line > 0 && inner->file == outer->file &&
	       inner->line >= outer->line && inner->end_line <= outer->end_line;
}

/* The body with the owner's statements: its state machine's, or its own. */
static const struct stored_body *statements_of_owner(struct pairing *pairing, int64_t owner)
{
	struct reader *reader = pairing->reader;

	return body_in_build(reader, pairing->build, state_machine_of(reader, owner))
		       ?: body_in_build(reader, pairing->build, owner);
}

/* After an edit, a compiler's name may be that of another method's lambda. The lines tell. */
static bool has_same_owner(struct pairing *pairing, const struct renamed_body *renamed,
			   const struct stored_body *former)
{
	const struct stored_body *body = stored_body(pairing->reader, renamed->body);
	const struct stored_body *owner = statements_of_owner(pairing, renamed->owner);

	return !lies_within(body, owner) || lies_within(former, candidate_for(pairing, owner));
}

static void find_candidates(struct pairing *pairing, struct renamed_bodies bodies)
{
	LIST_FOREACH (renamed, bodies) {
		const struct stored_body *former = body_in_build(
			pairing->reader, pairing->former_build, renamed->former_method);
		int64_t *id = map_ensure_id(&pairing->candidates, renamed->body, sizeof(*id), NULL);

		*id = former ? former->id : 0;
	}
}

static void set_counterpart(struct map *counterparts, int64_t body, int64_t counterpart)
{
	*(int64_t *)map_ensure_id(counterparts, body, sizeof(int64_t), NULL) = counterpart;
}

static void pair_module(struct pairing *pairing, int64_t module, struct map *counterparts)
{
	struct renamed_bodies bodies = renamed_bodies_of(pairing->reader, module);

	find_candidates(pairing, bodies);
	LIST_FOREACH (renamed, bodies) {
		const struct stored_body *body = stored_body(pairing->reader, renamed->body);
		const struct stored_body *former = candidate_for(pairing, body);

		set_counterpart(counterparts, body->id, 0);
		if (former && has_same_owner(pairing, renamed, former)) {
			set_counterpart(counterparts, body->id, former->id);
			set_counterpart(counterparts, former->id, body->id);
		}
	}
}

void former_names_pair(struct reader *reader, int64_t former_build, int64_t build,
		       struct map *counterparts)
{
	struct pairing pairing = { .reader = reader, .former_build = former_build, .build = build };
	struct ids former_modules = build_modules(reader, former_build);
	struct ids modules = build_modules(reader, build);
	AUTO_MAP struct map assemblies = { 0 };

	LIST_FOREACH (id, former_modules) {
		const struct stored_module *module = stored_module(reader, *id);

		if (module->flags & MODULE_FORMER_NAMES)
			map_ensure_text(&assemblies, module->assembly, 1, NULL);
	}
	LIST_FOREACH (id, modules) {
		const struct stored_module *module = stored_module(reader, *id);

		if (!(module->flags & MODULE_FORMER_NAMES) && module->assembly &&
		    map_find_text(&assemblies, module->assembly))
			pair_module(&pairing, *id, counterparts);
	}
	map_free(&pairing.candidates);
}
