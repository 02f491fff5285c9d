#include "cli/try/design.h"

#include <math.h>

size_t design_rows(size_t columns)
{
	size_t rows = 2;

	while (rows <= columns)
		rows *= 2;
	return rows;
}

/* Sylvester's matrix, less the column that is the same in every row. */
bool design_first_has(size_t row, size_t column)
{
	return __builtin_parityl(row & (column + 1)) == 0;
}

void effects_add_block(struct effects *effects, const size_t *factors, size_t columns,
		       const double *ratios)
{
	size_t rows = design_rows(columns);
	double unexplained = 0;

	for (size_t row = 0; row < rows; row++)
		unexplained += ratios[row] * ratios[row];
	for (size_t column = 0; column < columns; column++) {
		double sum = 0;

		for (size_t row = 0; row < rows; row++) {
			double value = design_first_has(row, column) ? ratios[row] : -ratios[row];

			sample_add(&effects->of[factors[column]], value);
			sum += value;
		}
		unexplained -= sum * sum / (double)rows;
	}
	effects->noise_squares += fmax(unexplained, 0);
	effects->freedom += rows - columns;
}

struct estimate effects_estimate(const struct effects *effects, size_t factor)
{
	const struct sample *sample = &effects->of[factor];

	if (sample->count == 0)
		return sample_estimate(sample);

	double variance = effects->noise_squares / (double)effects->freedom;
	return (struct estimate){ sample->mean, sqrt(variance / (double)sample->count),
				  effects->freedom };
}
