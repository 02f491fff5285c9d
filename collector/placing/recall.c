#include "collector/placing/recall.h"

#include "collector/placing/methods.h"
#include "collector/placing/modules.h"

/* A compilation that goes beyond these is placed each time. */
#define TREE_MODULES_MAX 16
#define READINGS_MAX 1024

/* A module that some process had read, or found unusable, and through `earlier` all before it. */
struct basis {
	struct basis *earlier;
	const char *name;
	uint8_t hash[ASSEMBLY_HASH_SIZE];
	bool unusable;

	uint64_t checked_for; /* the stamp of the modules that it was last compared with */
	int shared;	      /* the result: see count_shared */
};

/* A module that has a method in the tree. */
struct tree_module {
	const char *name;
	int64_t stored_as;
	bool ignores_native_code;
};

struct remembered {
	struct basis *basis;
	const void *note;
	bool has_search; /* some method was found by its name, which any assembly may define */
	uint32_t module_count;
	struct tree_module modules[]; /* the root's comes first */
};

struct recall {
	size_t note_size;
	struct arena arena;
	struct memo compilations;
	struct memo names;
	uint64_t serial; /* the last number given to an era or a stamp */
	uint64_t era;	 /* changes when all is forgotten */
	/* A search that waits for a file lets other recordings run, and needs the arena still. */
	unsigned searches;
	bool is_forgotten; /* but not yet freed */
};

static void clear(struct recall *recall)
{
	arena_free(&recall->arena);
	memo_free(&recall->compilations);
	memo_free(&recall->names);
	recall->era = ++recall->serial;
	recall->is_forgotten = false;
}

struct recall *recall_new(size_t note_size)
{
	struct recall *recall = xcalloc(1, sizeof(*recall));

	recall->note_size = note_size;
	clear(recall);
	return recall;
}

void recall_free(struct recall *recall)
{
	clear(recall);
	free(recall);
}

static void forget(struct recall *recall)
{
	recall->is_forgotten = true;
	if (recall->searches == 0)
		clear(recall);
}

struct recall_key {
	uint64_t fingerprint;
	struct recall_scope scope;
};

/* Keeping. */

struct survey {
	struct domain *domain;
	struct module *modules[TREE_MODULES_MAX];
	uint32_t module_count;
	bool has_search;
};

/* False if the method rules out remembering. */
static bool survey_method(struct survey *survey, struct code_method *method)
{
	if (!method)
		return true;
	if (method->origin != METHOD_DEFINED)
		return method->origin == METHOD_REPORTED &&
		       text_equal(method->name_text, NO_METHOD);
	method_of(method)->mark = survey->domain->mark;
	for (uint32_t i = 0; i < survey->module_count; i++) {
		if (&survey->modules[i]->public == method->module)
			return true;
	}
	if (survey->module_count == TREE_MODULES_MAX)
		return false;
	survey->modules[survey->module_count++] = module_of(method->module);
	return true;
}

static bool survey_decision(struct survey *survey, const struct placed_decision *decision)
{
	struct code_method *target = decision->call ? decision->call->target : NULL;

	survey->has_search |= decision->callee != target;
	return (!target || target->origin != METHOD_REFERENCED) &&
	       survey_method(survey, decision->callee) && survey_method(survey, decision->caller);
}

static bool survey_tail_method(struct survey *survey, struct code_method *method)
{
	survey->has_search |= method && method_of(method)->mark != survey->domain->mark;
	return survey_method(survey, method);
}

static bool survey_compilation(struct survey *survey, const struct placed_compilation *compilation)
{
	const struct module *bound =
		modules_binding(survey->domain, compilation->module_id)->module;

	survey->domain->mark++;
	if (!bound || compilation->root->origin != METHOD_DEFINED ||
	    compilation->root->module != &bound->public)
		return false;
	survey_method(survey, compilation->root);
	for (size_t i = 0; i < compilation->decision_count; i++) {
		if (!survey_decision(survey, &compilation->decisions[i]))
			return false;
	}
	for (size_t i = 0; i < compilation->tail_call_count; i++) {
		if (!survey_tail_method(survey, compilation->tail_calls[i].caller) ||
		    !survey_tail_method(survey, compilation->tail_calls[i].callee))
			return false;
	}
	return true;
}

static const char *keep_name(struct recall *recall, const char *name)
{
	void **slot = memo_slot(&recall->names, name, strlen(name));

	if (!*slot)
		*slot = arena_strdup(&recall->arena, name);
	return *slot;
}

static bool basis_has(const struct basis *basis, const struct basis *wanted)
{
	for (; basis; basis = basis->earlier) {
		if (basis->name == wanted->name && basis->unusable == wanted->unusable &&
		    memcmp(basis->hash, wanted->hash, sizeof(basis->hash)) == 0)
			return true;
	}
	return false;
}

static struct basis *extend_basis(struct recall *recall, struct domain *domain)
{
	struct recall_state *state = &domain->recall;

	if (state->era != recall->era)
		*state = (struct recall_state){ .era = recall->era };
	for (; state->basis_count < domain->reading_count; state->basis_count++) {
		const struct module *module = domain->readings[state->basis_count];
		struct basis basis = { .earlier = state->basis,
				       .name = keep_name(recall, module->name),
				       .unusable = module->unusable };

		memcpy(basis.hash, module->hash, sizeof(basis.hash));
		if (!basis_has(state->basis, &basis))
			state->basis = arena_memdup(&recall->arena, &basis, sizeof(basis));
	}
	return state->basis;
}

static struct remembered *remember(const struct recaller *recaller, const struct survey *survey,
				   const void *note)
{
	struct recall *recall = recaller->recall;
	size_t size = sizeof(struct remembered) + survey->module_count * sizeof(struct tree_module);
	struct remembered *remembered = arena_alloc(&recall->arena, size);

	remembered->basis = extend_basis(recall, survey->domain);
	remembered->note = arena_memdup(&recall->arena, note, recall->note_size);
	remembered->has_search = survey->has_search;
	remembered->module_count = survey->module_count;
	for (uint32_t i = 0; i < survey->module_count; i++) {
		struct module *module = survey->modules[i];

		remembered->modules[i] = (struct tree_module){
			.name = keep_name(recall, module->name),
			.stored_as = recaller->stored_as(recaller->context, &module->public),
			.ignores_native_code = module->ignores_native_code,
		};
	}
	return remembered;
}

void recall_keep(const struct recaller *recaller, const struct placed_compilation *compilation,
		 const void *note)
{
	const struct recall_key key = { compilation->fingerprint, recaller->scope };
	struct survey survey = { .domain = placer_domain(recaller->placer) };
	struct recall *recall = recaller->recall;

	if (!compilation->complete || domain_is_exhausted(survey.domain) ||
	    survey.domain->reading_count > READINGS_MAX ||
	    !survey_compilation(&survey, compilation))
		return;
	if (recall->arena.size + memo_memory(&recall->compilations) > RECALL_BYTES_MAX)
		forget(recall);
	if (recall->is_forgotten)
		return;
	struct remembered *remembered = remember(recaller, &survey, note);

	*memo_slot(&recall->compilations, &key, sizeof(key)) = remembered;
}

/* Finding. */

#define CONFLICT (-1)

/* Whether the process has the module: 1, 0, or CONFLICT if it has another of that name. */
static int shares_module(struct domain *domain, const struct basis *basis)
{
	int shared = 0;

	for (struct module *at = modules_named(domain, basis->name); at; at = at->same_name) {
		if (!at->was_read && at->presence != PRESENCE_UNLOADED)
			module_read(domain, at);
		/* A file that was looked for in vain, or that came and went unread, is none. */
		if (!at->was_read && at->presence <= PRESENCE_PROBED)
			continue;
		if (at->unusable != basis->unusable ||
		    memcmp(at->hash, basis->hash, sizeof(basis->hash)) != 0)
			return CONFLICT;
		shared = 1;
	}
	return shared;
}

/* How many modules of the basis the process has, or CONFLICT. */
static int count_shared(struct recall *recall, struct domain *domain, struct basis *newest)
{
	if (domain->modules_changed || !domain->recall.stamp)
		domain->recall.stamp = ++recall->serial;
	domain->modules_changed = false;

	uint64_t stamp = domain->recall.stamp;
	int count = 0;

	for (const struct basis *basis = newest; basis; basis = basis->earlier) {
		bool is_checked = basis->checked_for == stamp;
		int shared = is_checked ? basis->shared : shares_module(domain, basis);

		count = shared == CONFLICT ? CONFLICT : count + shared;
		if (is_checked || shared == CONFLICT)
			break;
	}
	newest->checked_for = stamp;
	newest->shared = count;
	return count;
}

/* The one module of this name that the process uses, or NULL. */
static struct module *only_module(struct domain *domain, const char *name)
{
	struct module *found = NULL;

	for (struct module *at = modules_named(domain, name); at; at = at->same_name) {
		if (at->presence < PRESENCE_LISTED)
			continue;
		if (found)
			return NULL;
		found = at;
	}
	return found;
}

static bool has_tree_modules(const struct recaller *recaller, const struct remembered *remembered,
			     uint64_t root_module_id)
{
	struct domain *domain = placer_domain(recaller->placer);

	for (uint32_t i = 0; i < remembered->module_count; i++) {
		const struct tree_module *wanted = &remembered->modules[i];
		struct module *module = only_module(domain, wanted->name);

		if (i == 0 && module != modules_binding(domain, root_module_id)->module)
			return false;
		if (!module || module->ignores_native_code != wanted->ignores_native_code ||
		    !module_read(domain, module) ||
		    recaller->stored_as(recaller->context, &module->public) != wanted->stored_as)
			return false;
	}
	return true;
}

static bool holds(const struct recaller *recaller, const struct remembered *remembered,
		  uint64_t root_module_id)
{
	struct domain *domain = placer_domain(recaller->placer);
	int shared = count_shared(recaller->recall, domain, remembered->basis);

	if (shared == CONFLICT || !has_tree_modules(recaller, remembered, root_module_id))
		return false;
	/* An assembly that only this process has read may define a method of the same name. */
	return !remembered->has_search || (size_t)shared == domain->reading_count;
}

bool recall_find(const struct recaller *recaller, const struct placed_compilation *compilation,
		 void *note)
{
	const struct recall_key key = { compilation->fingerprint, recaller->scope };
	struct recall *recall = recaller->recall;
	const struct remembered *remembered = memo_find(&recall->compilations, &key, sizeof(key));

	if (!remembered || !compilation->complete)
		return false;
	recall->searches++;
	bool found = holds(recaller, remembered, compilation->module_id) && !recall->is_forgotten;

	recall->searches--;
	if (found)
		memcpy(note, remembered->note, recall->note_size);
	if (recall->is_forgotten)
		forget(recall);
	return found;
}
