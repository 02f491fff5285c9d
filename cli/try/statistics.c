#include "cli/try/statistics.h"

#include <math.h>
#include <stdbool.h>

#define INTERVAL_RISK 0.05
/* At 5%, two false verdicts among twenty tries would be common. */
#define VERDICT_RISK 0.01
/* The mere layout of code moves a program by less than this. */
#define SMALLEST_CHANGE 0.01
#define BISECTIONS 60

const char *const outcome_names[] = { "faster", "slower", "no_difference", "inconclusive", NULL };

/* The probability that |t| < sqrt(freedom) * tan(angle), which is a finite series. */
static double probability_within(double angle, size_t freedom)
{
	bool is_odd = freedom % 2 == 1;
	double term = is_odd ? cos(angle) : 1;
	double sum = 0;

	for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
	}
	return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_bound(double probability, size_t freedom)
{
	double low = 0;
	double high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (probability_within(middle, freedom) < probability)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)freedom) * tan(high);
}

void sample_add(struct sample *sample, double value)
{
	double distance = value - sample->mean;

	sample->count++;
	sample->mean += distance / (double)sample->count;
	sample->squares += distance * (value - sample->mean);
}

struct estimate sample_estimate(const struct sample *sample)
{
	double count = (double)sample->count;

	if (sample->count < 2)
		return (struct estimate){ sample->count > 0 ? sample->mean : NAN, NAN, 0 };
	return (struct estimate){ sample->mean, sqrt(sample->squares / (count - 1) / count),
				  sample->count - 1 };
}

static struct interval interval_at(struct estimate estimate, double risk)
{
	if (estimate.freedom == 0)
		return (struct interval){ NAN, NAN };

	double reach = student_bound(1 - risk, estimate.freedom) * estimate.error;
	return (struct interval){ estimate.mean - reach, estimate.mean + reach };
}

/* Several tests share the risk among them, by Bonferroni's rule. */
struct interval estimate_interval(struct estimate estimate, size_t tests)
{
	return interval_at(estimate, INTERVAL_RISK / (double)tests);
}

enum outcome estimate_outcome(struct estimate estimate, size_t tests)
{
	struct interval strict = interval_at(estimate, VERDICT_RISK / (double)tests);
	struct interval usual = estimate_interval(estimate, tests);

	if (strict.high < 0 && estimate.mean <= -SMALLEST_CHANGE)
		return OUTCOME_FASTER;
	if (strict.low > 0 && estimate.mean >= SMALLEST_CHANGE)
		return OUTCOME_SLOWER;
	if (usual.low >= -NEGLIGIBLE_CHANGE && usual.high <= NEGLIGIBLE_CHANGE)
		return OUTCOME_NO_DIFFERENCE;
	return OUTCOME_INCONCLUSIVE;
}
