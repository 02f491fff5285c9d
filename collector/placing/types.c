#include "collector/placing/types.h"

#include "collector/placing/modules.h"
#include "dotnet/assembly/members.h"

#define TYPE_NAME_MAX 4096
#define FORWARDS_MAX 8
#define INHERITANCE_STEPS_MAX 256
/* How many files that nothing else has needed are read to find one type by its name. */
#define UNREAD_MODULES_SEARCHED 4

static bool bears_intrinsic(const struct module *module, uint32_t token)
{
	const struct metadata *metadata = module_metadata(module);

	for (size_t depth = 0; module->is_core_library && token && depth < TYPE_NESTING_MAX;
	     depth++) {
		if (metadata_is_intrinsic(metadata, token))
			return true;
		token = metadata_type_label(metadata, token).enclosing;
	}
	return false;
}

static struct type *new_type(struct domain *domain, struct module *module, uint32_t token)
{
	const struct metadata *metadata = module_metadata(module);
	uint32_t flags = metadata_number(metadata, token, COL_TYPE_FLAGS);
	uint32_t base = metadata_token(metadata, token, COL_TYPE_EXTENDS);
	struct type *type = arena_alloc(&domain->arena, sizeof(*type));

	*type = (struct type){
		.module = module,
		.token = token,
		.term = term_of_token(domain, module, token),
		.is_value = metadata_is_value_type(metadata, token),
		.is_enum = metadata_type_is(metadata, base, "System", "Enum"),
		.is_sealed = flags & TYPE_ATTR_SEALED,
		.is_interface = flags & TYPE_ATTR_INTERFACE,
		.is_delegate = metadata_is_delegate(metadata, token),
		.is_intrinsic = bears_intrinsic(module, token),
	};
	return type;
}

static struct type *find_top_level(struct domain *domain, struct module *module,
				   struct type_label label)
{
	for (size_t hop = 0; module && hop < FORWARDS_MAX; hop++) {
		const struct assembly *assembly = module->public.assembly;
		uint32_t token = assembly_find_type(assembly, 0, label.name_space, label.name);

		if (token)
			return type_of_token(domain, module, token);
		const char *next = assembly_find_forwarder(assembly, label.name_space, label.name);

		module = next ? modules_find_assembly(domain, next, module) : NULL;
	}
	return NULL;
}

static struct type *follow_reference(struct domain *domain, struct module *module, uint32_t token)
{
	const struct metadata *metadata = module_metadata(module);
	const char *assembly = metadata_type_assembly(metadata, token);
	struct type_label labels[TYPE_NESTING_MAX];
	size_t count = 0;

	do {
		labels[count] = metadata_type_label(metadata, token);
		token = labels[count++].enclosing;
	} while (token && count < TYPE_NESTING_MAX);
	if (assembly)
		module = modules_find_assembly(domain, assembly, module);
	struct type *type = find_top_level(domain, module, labels[--count]);

	while (type && count-- > 0) {
		token = assembly_find_type(type->module->public.assembly, type->token,
					   labels[count].name_space, labels[count].name);
		type = type_of_token(domain, type->module, token);
	}
	return type;
}

struct type *type_of_token(struct domain *domain, struct module *module, uint32_t token)
{
	token = metadata_generic_type(module_metadata(module), token);
	bool defined = token_table(token) == TABLE_TYPE_DEF;

	if (!defined && token_table(token) != TABLE_TYPE_REF)
		return NULL;
	struct type_slot *slot = domain_type_slot(domain, module, token);

	if (slot && !slot->resolved) {
		slot->resolved = true;
		slot->type = defined ? new_type(domain, module, token)
				     : follow_reference(domain, module, token);
	}
	return slot ? slot->type : NULL;
}

struct type *type_base(struct domain *domain, const struct type *type)
{
	uint32_t base =
		metadata_token(module_metadata(type->module), type->token, COL_TYPE_EXTENDS);

	return type_of_token(domain, type->module, base);
}

bool type_inherits(struct domain *domain, const struct type *type, const struct type *ancestor)
{
	for (size_t step = 0; type && step < INHERITANCE_STEPS_MAX;
	     step++, type = type_base(domain, type)) {
		if (type == ancestor)
			return true;
		if (!ancestor->is_interface)
			continue;
		const struct metadata *metadata = module_metadata(type->module);
		struct token_range rows = metadata_find(metadata, TABLE_INTERFACE_IMPL,
							COL_INTERFACE_IMPL_TYPE, type->token);

		/* Compilers list the interfaces' own bases too. */
		for (uint32_t row = rows.first; row < rows.end; row++) {
			uint32_t token =
				metadata_token(metadata, row, COL_INTERFACE_IMPL_INTERFACE);

			if (type_of_token(domain, type->module, token) == ancestor)
				return true;
		}
	}
	return false;
}

struct type *type_in_module(struct domain *domain, struct module *module, const struct term *term)
{
	if (term->kind != TERM_NAMED || term->generic->absent_from & module->bit ||
	    strlen(term->generic->name) > TYPE_NAME_MAX)
		return NULL;
	char copy[TYPE_NAME_MAX + 1];
	char *rest = memcpy(copy, term->generic->name, strlen(term->generic->name) + 1);
	uint32_t token = 0;

	do {
		token = assembly_find_dotted_type(module->public.assembly, token,
						  strsep(&rest, "+"));
	} while (token && rest);
	if (token)
		return type_of_token(domain, module, token);
	term->generic->absent_from |= module->bit;
	return NULL;
}

static struct type *search_modules_in_memory(struct domain *domain, const struct term *term)
{
	for (size_t i = 0; i < domain->module_count; i++) {
		struct module *module = domain->modules[i];
		bool in_use = module->public.assembly && module->presence != PRESENCE_UNLOADED;
		struct type *type =
			in_use && !module->unusable ? type_in_module(domain, module, term) : NULL;

		if (type)
			return type;
	}
	return NULL;
}

static struct type *search_files(struct domain *domain, const struct term *term)
{
	AUTO_FREE struct module **modules = NULL;
	size_t count = modules_by_likeness(domain, term->name, &modules);
	size_t unread = 0;

	for (size_t i = 0; i < count; i++) {
		struct module *module = modules[i];

		if (module->public.assembly ||
		    (!module->was_read && unread++ >= UNREAD_MODULES_SEARCHED))
			continue;
		struct type *type =
			module_read(domain, module) ? type_in_module(domain, module, term) : NULL;

		if (type)
			return type;
	}
	return NULL;
}

struct type *term_definition(struct domain *domain, const struct term *term)
{
	struct term *generic = term->generic;

	if (term->kind != TERM_NAMED || generic->definition ||
	    generic->modules_known == domain->module_count + 1)
		return generic->definition;
	generic->modules_known = domain->module_count + 1;
	if (generic->module)
		generic->definition = type_of_token(domain, generic->module, generic->token);
	else if (!term_is(generic, DYNAMIC_TYPE) && !term_is(generic, "[]"))
		generic->definition =
			search_modules_in_memory(domain, generic) ?: search_files(domain, generic);
	return generic->definition;
}

enum answer term_is_value_type(struct domain *domain, const struct term *term)
{
	if (term->kind != TERM_NAMED)
		return ANSWER_UNKNOWN;
	if (term->generic->element)
		return answer_of(term->generic->element != ELEMENT_CLASS);
	const struct type *type = term_definition(domain, term);

	return type ? answer_of(type->is_value) : ANSWER_UNKNOWN;
}

enum element_type term_primitive(const struct term *term)
{
	if (term->kind != TERM_NAMED || term->generic != term ||
	    !text_starts_with(term->name, "System."))
		return 0;
	for (enum element_type element = ELEMENT_BOOLEAN; element <= ELEMENT_U; element++) {
		bool primitive = element <= ELEMENT_R8 || element >= ELEMENT_I;

		if (primitive &&
		    text_equal(element_type_name(element), term->name + strlen("System.")))
			return element;
	}
	return 0;
}
