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
void observations_clear(struct observations *observations);
