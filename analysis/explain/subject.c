#include "analysis/explain/subject.h"

#include "common/map.h"

#include <inttypes.h>

/* Of each service's newest build with the method, the newest in which the JIT met it. */
static struct appearance best_appearance(struct reader *reader, struct search_scope scope,
					 int64_t method)
{
	struct appearances all = method_appearances(reader, scope, method);
	AUTO_MAP struct map newest_by_service = { 0 };

	LIST_FOREACH (appearance, all) {
		int64_t service = stored_build(reader, appearance->build)->service;
		int64_t *newest = map_ensure_id(&newest_by_service, service, sizeof(*newest), NULL);

		*newest = *newest ?: appearance->build;
		if (appearance->build == *newest && appears_in_final_code(reader, *appearance))
			return *appearance;
	}
	return all.count > 0 ? all.items[0] : unresolved_appearance(reader, scope, method);
}

int subject_find(struct reader *reader, struct search_scope scope, int64_t method,
		 struct subject *subject)
{
	*subject = (struct subject){ .method = *stored_method(reader, method) };
	if (subject->method.id == 0)
		return reader_fail(reader, FAILURE_NOT_FOUND, "no such method: %" PRId64, method);

	struct appearance found = best_appearance(reader, scope, method);
	if (found.build == 0)
		found.build = scope.build ?: recent_build(reader, scope.service, 0);
	subject->build = *stored_build(reader, found.build);
	subject->body = *stored_body(reader, found.body);
	subject->module = *stored_module(reader, subject->body.module);
	subject->no_data = why_no_verdicts(reader, found.build, &subject->body);
	return 0;
}

bool state_machine_is_outdated(struct reader *reader, struct search_scope scope, int64_t method)
{
	int64_t owner = state_machine_owner(reader, method);

	return owner && (stored_body(reader, best_appearance(reader, scope, owner).body)->flags &
			 BODY_ASYNC);
}
