#include "collector/placing/recall.h"

#include "collector/placing/methods.h"
#include "collector/placing/modules.h"

/* A compilation that goes beyond these is placed each time. */
#define TREE_MODULES_MAX 16
#define SEARCHED_TYPES_MAX 64
#define READINGS_MAX 1024

/* A module that some process had read, or found unusable, and through `earlier` all before it. */
struct basis {
	struct basis *earlier;
	const char *name;
	uint8_t hash[ASSEMBLY_HASH_SIZE];
	bool unusable;

	uint64_t checked_for; /* the stamp of the modules that it was last compared with */
	bool holds;	      /* the result */
};

/* A module that has a method in the tree. */
struct tree_module {
	const char *name;
	int64_t stored_as;
	bool may_have_profile;
};

/* The type of a method that was found by its name, as no IL named it. */
struct searched_type {
	uint32_t module; /* an index among the tree's */
	uint32_t token;
};

struct remembered {
	struct basis *basis;
	const void *note;
	const struct searched_type *searched;
	uint32_t searched_count;
	uint32_t module_count;
	struct tree_module modules[]; /* the root's comes first */
};

struct recall {
	size_t note_size;
	struct arena arena;
	struct memo compilations;
	struct memo names;
	struct recall_scope first_scope; /* of those that it holds */
	uint64_t serial;		 /* the last number given to an era or a stamp */
	uint64_t era;			 /* changes when all is forgotten */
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
	struct searched_type searched[SEARCHED_TYPES_MAX];
	uint32_t searched_count;
};

/* These return false for what rules out remembering. */

static bool survey_search(struct survey *survey, struct searched_type type)
{
	for (uint32_t i = 0; i < survey->searched_count; i++) {
		if (memcmp(&survey->searched[i], &type, sizeof(type)) == 0)
			return true;
	}
	if (survey->searched_count == SEARCHED_TYPES_MAX)
		return false;
	survey->searched[survey->searched_count++] = type;
	return true;
}

static bool survey_method(struct survey *survey, struct code_method *code, bool was_searched)
{
	struct method *method = method_of(code);
	uint32_t index = 0;

	if (!code)
		return true;
	if (code->origin != METHOD_DEFINED)
		return code->origin == METHOD_REPORTED && text_equal(code->name_text, NO_METHOD);
	method->mark = survey->domain->mark;
	while (index < survey->module_count && &survey->modules[index]->public != code->module)
		index++;
	if (index == TREE_MODULES_MAX)
		return false;
	if (index == survey->module_count)
		survey->modules[survey->module_count++] = module_of(code->module);
	return !was_searched ||
	       survey_search(survey, (struct searched_type){ index, method->type->token });
}

static bool survey_decision(struct survey *survey, const struct placed_decision *decision)
{
	struct code_method *target = decision->call ? decision->call->target : NULL;

	return (!target || target->origin != METHOD_REFERENCED) &&
	       survey_method(survey, decision->callee, decision->callee != target) &&
	       survey_method(survey, decision->caller, !decision->call);
}

static bool survey_tail_method(struct survey *survey, struct code_method *method)
{
	return survey_method(survey, method,
			     method && method_of(method)->mark != survey->domain->mark);
}

static bool survey_compilation(struct survey *survey, const struct placed_compilation *compilation)
{
	const struct module *bound =
		modules_binding(survey->domain, compilation->module_id)->module;

	survey->domain->mark++;
	if (!bound || compilation->root->origin != METHOD_DEFINED ||
	    compilation->root->module != &bound->public)
		return false;
	survey_method(survey, compilation->root, false);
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
	remembered->searched = arena_memdup(&recall->arena, survey->searched,
					    survey->searched_count * sizeof(*survey->searched));
	remembered->searched_count = survey->searched_count;
	remembered->module_count = survey->module_count;
	for (uint32_t i = 0; i < survey->module_count; i++) {
		struct module *module = survey->modules[i];

		remembered->modules[i] = (struct tree_module){
			.name = keep_name(recall, module->name),
			.stored_as = recaller->stored_as(recaller->context, &module->public),
			.may_have_profile = module_may_have_profile(survey->domain, module),
		};
	}
	return remembered;
}

/* A program that alone is too large would forget each compilation before its repeat came. */
static bool make_room(struct recall *recall, struct recall_scope scope)
{
	if (recall->arena.size + memo_memory(&recall->compilations) > RECALL_BYTES_MAX) {
		if (memcmp(&scope, &recall->first_scope, sizeof(scope)) == 0)
			return false;
		forget(recall);
	}
	if (recall->compilations.count == 0)
		recall->first_scope = scope;
	return !recall->is_forgotten;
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
	if (!make_room(recall, recaller->scope))
		return;
	struct remembered *remembered = remember(recaller, &survey, note);

	*memo_slot(&recall->compilations, &key, sizeof(key)) = remembered;
}

/* Finding. */

/* Whether the process has no module of that name which differs. */
static bool agrees_on_module(struct domain *domain, const struct basis *basis)
{
	for (struct module *at = modules_named(domain, basis->name); at; at = at->same_name) {
		if (!at->was_read && at->presence != PRESENCE_UNLOADED)
			module_read(domain, at);
		/* A file that was looked for in vain, or that came and went unread, is none. */
		if (!at->was_read && at->presence <= PRESENCE_PROBED)
			continue;
		if (at->unusable != basis->unusable ||
		    memcmp(at->hash, basis->hash, sizeof(basis->hash)) != 0)
			return false;
	}
	return true;
}

static bool basis_holds(struct recall *recall, struct domain *domain, struct basis *newest)
{
	if (domain->modules_changed || !domain->recall.stamp)
		domain->recall.stamp = ++recall->serial;
	domain->modules_changed = false;

	uint64_t stamp = domain->recall.stamp;
	const struct basis *basis = newest;
	bool holds;

	do {
		bool is_checked = basis->checked_for == stamp;

		holds = is_checked ? basis->holds : agrees_on_module(domain, basis);
		basis = is_checked ? NULL : basis->earlier;
	} while (holds && basis);
	newest->holds = holds;
	newest->checked_for = stamp;
	return holds;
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

static bool find_tree_modules(const struct recaller *recaller, const struct remembered *remembered,
			      struct module **modules)
{
	struct domain *domain = placer_domain(recaller->placer);

	for (uint32_t i = 0; i < remembered->module_count; i++) {
		const struct tree_module *wanted = &remembered->modules[i];
		struct module *module = modules[i] = only_module(domain, wanted->name);

		if (!module || !module_read(domain, module) ||
		    module_may_have_profile(domain, module) != wanted->may_have_profile ||
		    recaller->stored_as(recaller->context, &module->public) != wanted->stored_as)
			return false;
	}
	return true;
}

/* Among the modules in which placing would search. */
static bool is_defined_elsewhere(struct domain *domain, struct module *home, uint32_t type)
{
	const struct term *term = term_of_token(domain, home, type);

	for (size_t i = 0; i < domain->reading_count; i++) {
		struct module *module = domain->readings[i];

		if (module != home && module->public.assembly &&
		    type_in_module(domain, module, term))
			return true;
	}
	return false;
}

static bool holds(const struct recaller *recaller, const struct remembered *remembered,
		  uint64_t root_module_id)
{
	struct domain *domain = placer_domain(recaller->placer);
	struct module *modules[TREE_MODULES_MAX] = { 0 };

	if (!basis_holds(recaller->recall, domain, remembered->basis) ||
	    !find_tree_modules(recaller, remembered, modules) ||
	    modules[0] != modules_binding(domain, root_module_id)->module)
		return false;
	for (uint32_t i = 0; i < remembered->searched_count; i++) {
		const struct searched_type *type = &remembered->searched[i];

		if (is_defined_elsewhere(domain, modules[type->module], type->token))
			return false;
	}
	return true;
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
