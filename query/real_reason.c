#include "query/real_reason.h"

#include "analysis/refusal.h"
#include "api/printer.h"
#include "common/text.h"
#include "query/sql.h"
#include "store/read/decisions.h"

static json_t *resolve_cached(struct request *request, int64_t build, int64_t callee_body)
{
	AUTO_FREE char *first = xstrdup(first_refusal(request->reader, build, callee_body));
	struct refusal refusal = { .reason = REASON_CACHED_TEXT, .first_reason = first };
	AUTO_SQL struct sql *callee =
		sql_select(request,
			   "SELECT il_size, flags, (SELECT runtime FROM build WHERE id = ?2)"
			   " FROM body WHERE id = ?1",
			   callee_body, build);

	if (sql_next(callee)) {
		refusal.callee_il_size = sql_integer(callee, 0);
		refusal.callee_flags = (unsigned)sql_integer(callee, 1);
		refusal.runtime = sql_text(callee, 2);
	}
	return value_text(reason_resolve(&refusal));
}

void add_real_reason(struct request *request, int64_t build, int64_t callee_body, json_t *object)
{
	const char *reason = member_text(object, "reason", NULL);

	json_object_set_new(object, "real_reason",
			    text_equal(reason, REASON_CACHED_TEXT)
				    ? resolve_cached(request, build, callee_body)
				    : value_text(reason));
}
