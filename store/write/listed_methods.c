#include "store/write/listed_methods.h"

#include "common/utf.h"
#include "store/write/transaction.h"

#define CAUSE_SIZE_MAX 400

void store_listed_method(struct store *store, int64_t build, const struct body_row *body,
			 enum tier tier)
{
	store_run(store,
		  "INSERT INTO listed_method VALUES (?1, ?2, ?3, ?4)"
		  " ON CONFLICT DO UPDATE SET tiers = tiers | ?4",
		  build, body->method, body->id, (int64_t)1 << tier);
}

void store_no_rundown(struct store *store, int64_t build, const char *cause)
{
	AUTO_FREE char *text =
		cause ? text_of_utf8(span_of(cause, strnlen(cause, CAUSE_SIZE_MAX))) : NULL;

	store_run(store, "UPDATE build SET no_rundown = ?2 WHERE id = ?1", build, text);
}
