#include "api/method_parameters.h"

struct method_argument request_method_argument(const struct request *request, const char *name)
{
	return (struct method_argument){
		.parameter = name,
		.text = request_text(request, name),
		.scope = { request->filter.service, request->filter.build },
	};
}

int request_methods(struct request *request, const char *name, const struct method_set **set)
{
	struct method_argument argument = request_method_argument(request, name);
	int64_t id = request_number(request, arena_printf(request->arena, "%s_id", name), -1);
	struct method_set *found = arena_alloc(request->arena, sizeof(*found));

	*set = argument.text || id >= 0 ? found : NULL;
	if (argument.text && id >= 0)
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "%s_id: give it or %s, not both", name, name);
	if (id >= 0)
		*found = (struct method_set){ arena_memdup(request->arena, &id, sizeof(id)), 1 };
	return argument.text ? naming_find(request->reader, &argument, found) : 0;
}

int request_one_method(struct request *request, const char *name, enum naming_preference preference,
		       int64_t *method)
{
	struct method_argument argument = request_method_argument(request, name);

	if (!argument.text)
		return request_fail(request, FAILURE_BAD_PARAMETER, "%s: is required", name);
	return naming_find_one(request->reader, &argument, preference, method);
}
