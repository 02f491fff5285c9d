#include "analysis/baseline/names.h"

static const char **name_of(struct baseline_names *names, int64_t method)
{
	return (const char **)map_ensure_id(&names->by_method, method, sizeof(const char *), NULL);
}

const char *baseline_method_name(struct baseline_names *names, int64_t method)
{
	const char **name = name_of(names, method);

	if (!*name)
		*name = baseline_escape(names->arena, method_name(names->reader, method));
	return *name;
}

void baseline_rename_method(struct baseline_names *names, int64_t method, const char *name)
{
	*name_of(names, method) = name;
}

struct baseline_site baseline_site_key(struct baseline_names *names,
				       const struct stored_body *caller,
				       const struct stored_call *call)
{
	const char *assembly = stored_module(names->reader, caller->module)->assembly;

	return (struct baseline_site){
		.assembly = baseline_escape(names->arena, assembly),
		.caller = baseline_method_name(names, caller->method),
		.target = baseline_method_name(names, call->site.target),
		.nth = call->site.nth,
	};
}

void baseline_list_own_assemblies(struct reader *reader, int64_t build, struct map *names)
{
	struct ids modules = build_modules(reader, build);

	LIST_FOREACH (id, modules) {
		const struct stored_module *module = stored_module(reader, *id);
		const char *name = baseline_escape(reader_arena(reader), module->assembly);

		if (module->flags & MODULE_OWN)
			*(bool *)map_ensure_text(names, name, sizeof(bool), NULL) =
				module->flags & MODULE_SCANNED;
	}
}
