#include "store/write/listed_methods.h"

#include "store/write/transaction.h"

void store_listed_method(struct store *store, int64_t build, const struct body_row *body,
			 enum tier tier)
{
	store_run(store,
		  "INSERT INTO listed_method VALUES (?1, ?2, ?3, ?4)"
		  " ON CONFLICT DO UPDATE SET tiers = tiers | ?4",
		  build, body->method, body->id, (int64_t)1 << tier);
}
