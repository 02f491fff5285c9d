/* What a rundown says of a method. No compilation, tally or history is made of it. */
#pragma once

#include "store/flags.h"
#include "store/write/code.h"

/* Adds the tier to those that the build's processes have listed the method at. */
void store_listed_method(struct store *store, int64_t build, const struct body_row *body,
			 enum tier tier);
/* Why a process of the build has made no list, or NULL now that one has. A long text is cut. */
void store_no_rundown(struct store *store, int64_t build, const char *cause);
