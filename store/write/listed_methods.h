/* What a rundown says of a method. No compilation, tally or history is made of it. */
#pragma once

#include "store/flags.h"
#include "store/write/code.h"

/* Adds the tier to those that the build's processes have listed the method at. */
void store_listed_method(struct store *store, int64_t build, const struct body_row *body,
			 enum tier tier);
