/* What a number of paired measurements allows us to say. */
#pragma once

#include <stddef.h>

#define NEGLIGIBLE_CHANGE 0.02

/* A sum of the logarithms of ratios. A zeroed one is empty. */
struct sample {
	size_t count;
	double mean;
	double squares; /* of the distances from the mean */
};

/* Of the logarithm of a ratio of costs, so below 0 is better. */
struct estimate {
	double mean;
	double error;	/* standard */
	size_t freedom; /* its degrees; with 0, nothing is known of the noise */
};

struct interval {
	double low;
	double high;
};

enum outcome {
	OUTCOME_FASTER,
	OUTCOME_SLOWER,
	OUTCOME_NO_DIFFERENCE,
	OUTCOME_INCONCLUSIVE,
};

extern const char *const outcome_names[];

/* Student's t stays within plus or minus this much with that probability. */
double student_bound(double probability, size_t freedom);

void sample_add(struct sample *sample, double value);
struct estimate sample_estimate(const struct sample *sample);

/* The intervals of as many `tests` all hold with a probability of 95%. NAN without freedom. */
struct interval estimate_interval(struct estimate estimate, size_t tests);
enum outcome estimate_outcome(struct estimate estimate, size_t tests);
