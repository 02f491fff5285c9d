/* The thread that logs each deploy's first regression. */
#pragma once

#include "store/write/store.h"

struct announcer;

/* Borrows the store, for its health alone. `accepted_rules` may be NULL, and is copied. */
int announcer_start(struct store *store, const char *database, const char *accepted_rules,
		    struct announcer **started, struct error *error);
void announcer_set_rules(struct announcer *announcer, const char *accepted_rules);
/* `announcer` may be NULL. */
void announcer_stop(struct announcer *announcer);
