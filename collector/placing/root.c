#include "collector/placing/root.h"

#include "collector/placing/body.h"
#include "collector/placing/modules.h"

/* For one module id, until more files are known. A module built in memory never matches. */
#define FAILED_SEARCHES_MAX 2

static struct method *method_named(struct domain *domain, struct module *module,
				   const struct root_query *query)
{
	struct method *method =
		module_read(domain, module) ? method_of_token(domain, module, query->token) : NULL;

	return method && reported_is(query->name, method) ? method : NULL;
}

static bool size_agrees(struct domain *domain, struct method *method,
			const struct root_query *query)
{
	const struct body *body = body_of(domain, method);

	return query->il_size == 0 || query->il_size == body->size_in_file ||
	       query->il_size == body->facts.il_size;
}

static bool holds_root(struct domain *domain, struct module *module, const struct root_query *query)
{
	struct method *method = method_named(domain, module, query);

	return method && size_agrees(domain, method, query);
}

/* After a first match, only what is in memory anyway and other versions of that file are tried. */
static struct module *only_module_with_root(struct domain *domain, const struct root_query *query)
{
	AUTO_FREE struct module **modules = NULL;
	size_t count = modules_by_likeness(domain, query->name->type->generic->name, &modules);
	struct module *found = NULL;

	for (size_t i = 0; i < count; i++) {
		struct module *module = modules[i];

		if (found && !module->public.assembly && strcmp(module->name, found->name) != 0)
			continue;
		if (!holds_root(domain, module, query))
			continue;
		if (found && memcmp(found->hash, module->hash, sizeof(found->hash)) != 0)
			return NULL;
		found = found ? found : module;
	}
	return found;
}

static void search_for_module(struct domain *domain, struct binding *binding,
			      const struct root_query *query)
{
	if (binding->modules_searched != domain->module_count)
		binding->failed_searches = 0;
	if (binding->failed_searches >= FAILED_SEARCHES_MAX ||
	    query->name->type->kind != TERM_NAMED)
		return;
	/* The file may have been loaded just now, by a thread whose events have yet to come. */
	if (binding->failed_searches == 0 && domain->hooks.find_files)
		domain->hooks.find_files(domain->hooks.context);
	struct module *module = only_module_with_root(domain, query);

	if (!module) {
		binding->failed_searches++;
		binding->modules_searched = domain->module_count;
		return;
	}
	binding->module = module;
}

/* Code instantiated over a collectible type is reported as part of that type's module. */
static struct method *find_instantiation(struct domain *domain, const struct root_query *query)
{
	if (query->name->type->count == 0 && !strstr(query->name->signature, "generic "))
		return NULL;
	struct method *method = reported_find(domain, query->name, NULL);

	return method_is_defined(method) && method->public.token == query->token &&
			       size_agrees(domain, method, query)
		       ? method
		       : NULL;
}

static struct method *find_by_token(struct domain *domain, const struct root_query *query)
{
	struct binding *binding = modules_binding(domain, query->module_id);

	if (binding->reported && !(binding->module && holds_root(domain, binding->module, query))) {
		struct method *instantiation = find_instantiation(domain, query);

		if (instantiation)
			return instantiation;
	}
	if (binding->dynamic)
		return NULL;
	if (!binding->reported && !(binding->module && holds_root(domain, binding->module, query)))
		search_for_module(domain, binding, query);
	struct module *module = binding->module;
	struct method *method = module ? method_named(domain, module, query) : NULL;

	if (!module || module->is_core_library || module_is_verified(module) ||
	    (method && size_agrees(domain, method, query)))
		return method;
	if (binding->reported)
		module_reject(domain, module, "the file is not the one that the process loaded");
	return NULL;
}

static bool has_token(const struct root_query *query)
{
	return token_table(query->token) == TABLE_METHOD_DEF && token_row(query->token) != 0;
}

bool root_has_assembly(struct domain *domain, const struct root_query *query)
{
	return query->module_id != 0 && has_token(query) &&
	       !modules_binding(domain, query->module_id)->dynamic;
}

struct method *find_root(struct domain *domain, const struct root_query *query, bool *differs)
{
	struct method *method = NULL;

	if (query->module_id == 0)
		method = reported_find(domain, query->name, NULL);
	else if (has_token(query))
		method = find_by_token(domain, query);
	*differs = method && !size_agrees(domain, method, query);
	if (!method)
		return reported_unresolved(domain, query->name);
	query->name->placed = method;
	return method;
}
