#include "collector/placing/domain.h"

#include "collector/placing/modules.h"

#define SLOTS_PER_PAGE 32

static void forget_resolutions(struct domain *domain)
{
	for (size_t i = 0; i < domain->module_count; i++)
		memset(domain->modules[i]->slots, 0, sizeof(domain->modules[i]->slots));
	memo_free(&domain->terms);
	memo_free(&domain->reported);
	memo_free(&domain->plans);
	domain->canon = NULL;
	domain->helpers = NULL;
	memset(domain->elements, 0, sizeof(domain->elements));
	domain->stale = false;
}

void domain_refresh(struct domain *domain)
{
	if (domain->stale)
		forget_resolutions(domain);
}

void domain_trim(struct domain *domain)
{
	forget_resolutions(domain);
	memo_free(&domain->texts);
	memo_free(&domain->reported_methods);
	memo_free(&domain->reasons);
	arena_free(&domain->arena);
	arena_free(&domain->scratch);
	buffer_free(&domain->text);
	modules_trim(domain);
}

void domain_free(struct domain *domain)
{
	domain_trim(domain);
	modules_free(domain);
}

size_t domain_memory(const struct domain *domain)
{
	return domain->arena.size + domain->scratch.size + memo_memory(&domain->texts) +
	       memo_memory(&domain->terms) + memo_memory(&domain->reported) +
	       memo_memory(&domain->reported_methods) + memo_memory(&domain->reasons) +
	       memo_memory(&domain->plans);
}

const char *domain_intern(struct domain *domain, const char *text)
{
	void **slot = memo_slot(&domain->texts, text, strlen(text));

	if (!*slot)
		*slot = arena_strdup(&domain->arena, text);
	return *slot;
}

void **domain_slot(struct domain *domain, struct module *module, uint32_t token)
{
	const struct metadata *metadata = module_metadata(module);
	enum metadata_table table = token_table(token);

	if (table >= SLOT_TABLES || !metadata_has(metadata, table, token))
		return NULL;
	if (!module->slots[table]) {
		size_t pages = metadata_rows(metadata, table) / SLOTS_PER_PAGE + 1;

		module->slots[table] = arena_alloc(&domain->arena, pages * sizeof(void **));
	}
	void ***page = &module->slots[table][token_row(token) / SLOTS_PER_PAGE];

	if (!*page)
		*page = arena_alloc(&domain->arena, SLOTS_PER_PAGE * sizeof(void *));
	return &(*page)[token_row(token) % SLOTS_PER_PAGE];
}

struct type_slot *domain_type_slot(struct domain *domain, struct module *module, uint32_t token)
{
	void **slot = domain_slot(domain, module, token);

	if (slot && !*slot)
		*slot = arena_alloc(&domain->arena, sizeof(struct type_slot));
	return slot ? *slot : NULL;
}
