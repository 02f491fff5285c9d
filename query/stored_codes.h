/* The values of store/flags.h as SQL text, so that statements can name them. */
#pragma once

#include "store/flags.h"

#define SQL_BODY_OWN "1"
#define SQL_BODY_VIRTUAL "32"
#define SQL_MODULE_OWN "1"
#define SQL_NODE_INFERRED "1"
#define SQL_NODE_DISCARDED "2"
#define SQL_NODE_GUARDED "4"
#define SQL_NODE_OWN "8"
#define SQL_COMPILATION_INCOMPLETE "1"
#define SQL_COMPILATION_FINAL "2"

/* SQLite uses a partial index only for a statement that repeats its condition in schema.sql. */
#define COMMON_REASONS 5
#define SQL_REASON_IS_RARE "reason > 5"
#define SQL_CALL_IS_DISPATCHED "flags & 67"
#define SQL_SITE_IS_PARTLY_INLINED "s.inlined > 0 AND s.refused + s.guarded > 0"

_Static_assert((CALL_VIRTUAL | CALL_DELEGATE | CALL_CONSTRAINED) == 67,
	       "the SQL above is out of step");
_Static_assert(BODY_OWN == 1 && BODY_VIRTUAL == 32 && MODULE_OWN == 1,
	       "the SQL above is out of step");
_Static_assert(NODE_INFERRED == 1 && NODE_DISCARDED == 2 && NODE_GUARDED == 4 && NODE_OWN == 8,
	       "the SQL above is out of step");
_Static_assert(COMPILATION_INCOMPLETE == 1 && COMPILATION_FINAL == 2,
	       "the SQL above is out of step");
