/*
 * Measures many changes with the same runs. In each pair of runs, the first has some of the changes
 * and the second has the others. Which ones is given by a row of a Hadamard matrix, so that over a
 * block of rows, all changes but one cancel out, as does whatever two of them do only together.
 */
#pragma once

#include "cli/try/statistics.h"

#include <stdbool.h>

#define DESIGN_ROWS_MAX 16
#define DESIGN_FACTORS_MAX (DESIGN_ROWS_MAX - 1)

/* What blocks have shown so far. A zeroed one is empty. */
struct effects {
	struct sample of[DESIGN_FACTORS_MAX]; /* one value for each pair */
	double noise_squares;
	size_t freedom;
};

/* The rows of a block with that many columns. */
size_t design_rows(size_t columns);
bool design_first_has(size_t row, size_t column);

/* `ratios` has the logarithm of first to second for each row, and `factors` each column's factor.
 */
void effects_add_block(struct effects *effects, const size_t *factors, size_t columns,
		       const double *ratios);
struct estimate effects_estimate(const struct effects *effects, size_t factor);
