/* Holds compilations back from the sampler until their rows are committed. */
#pragma once

#include "collector/cpu/observed_code.h"
#include "collector/recorder/method_rows.h"
#include "common/list.h"

/* A zeroed one is empty. */
struct observations {
	struct arena arena;
	struct LIST_OF(struct observed_code) codes;
};

void observations_add(struct observations *observations, struct method_rows *methods,
		      const struct placed_compilation *compilation);
/* For code of a rundown, of which `code` has the address, the size and whether it is a thunk. */
void observations_add_listed(struct observations *observations, struct method_rows *methods,
			     struct code_method *method, struct observed_code code, enum tier tier);
void observations_clear(struct observations *observations);
