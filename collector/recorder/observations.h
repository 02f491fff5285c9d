/* Holds compilations back from the observer until their rows are committed. */
#pragma once

#include "collector/recorder/method_rows.h"
#include "collector/recorder/observer.h"

/* A zeroed one is empty. */
struct observations {
	struct arena arena;
	struct observed_code *codes;
	size_t count;
	size_t capacity;
};

void observations_add(struct observations *observations, struct method_rows *methods,
		      const struct placed_compilation *compilation, int64_t time);
void observations_deliver(const struct observations *observations, struct code_observer *observer,
			  struct recording *recording);
void observations_clear(struct observations *observations);
