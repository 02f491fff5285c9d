#include "cli/try/design.h"
#include "cli/try/metric.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define TRIES 2000

static void assert_near(double actual, double expected, double tolerance)
{
	if (!(fabs(actual - expected) <= tolerance))
		fail_msg("%.6f is not %.6f", actual, expected);
}

/* The critical values that every table of Student's t gives, two-sided. */
static void test_student_matches_the_tables(void **state)
{
	static const double table[][3] = {
		{ 1, 12.706, 63.657 }, { 2, 4.303, 9.925 },  { 3, 3.182, 5.841 },
		{ 4, 2.776, 4.604 },   { 5, 2.571, 4.032 },  { 10, 2.228, 3.169 },
		{ 29, 2.045, 2.756 },  { 60, 2.000, 2.660 }, { 100000, 1.960, 2.576 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(table); i++) {
		assert_near(student_bound(0.95, (size_t)table[i][0]), table[i][1], 0.0006);
		assert_near(student_bound(0.99, (size_t)table[i][0]), table[i][2], 0.0006);
	}
}

/* Student's data on sleep, for which R's paired t.test gives -2.4598858 to -0.7001142. */
static void test_an_interval_matches_r(void **state)
{
	static const double differences[] = {
		-1.2, -2.4, -1.3, -1.3, 0, -1, -1.8, -0.8, -4.6, -1.4
	};
	struct sample sample = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(differences); i++)
		sample_add(&sample, differences[i]);

	struct interval interval = estimate_interval(sample_estimate(&sample), 1);
	assert_near(interval.low, -2.4598858, 1e-6);
	assert_near(interval.high, -0.7001142, 1e-6);
	/* Five tests leave each a risk of 1%, and the table has 3.250 for that. */
	interval = estimate_interval(sample_estimate(&sample), 5);
	assert_near(interval.high, -1.58 + 3.250 * 0.388959, 1e-3);
}

static void test_verdicts(void **state)
{
	static const struct {
		struct estimate estimate;
		enum outcome outcome;
	} cases[] = {
		{ { -0.10, 0.010, 10 }, OUTCOME_FASTER },
		{ { 0.10, 0.010, 10 }, OUTCOME_SLOWER },
		{ { -0.10, 0.040, 10 }, OUTCOME_INCONCLUSIVE }, /* only at 95% */
		{ { -0.005, 0.0001, 10 }, OUTCOME_NO_DIFFERENCE },
		{ { 0, 0.020, 10 }, OUTCOME_INCONCLUSIVE },
		{ { -0.50, NAN, 0 }, OUTCOME_INCONCLUSIVE },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_int_equal(estimate_outcome(cases[i].estimate, 1), cases[i].outcome);
}

/* A run's noise: 3%, and now and then a stall. */
static double noise(unsigned short seed[3], bool stalls)
{
	double normal = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));

	return 0.03 * normal + (stalls && erand48(seed) < 0.1 ? 0.35 * erand48(seed) : 0);
}

static void test_noise_is_rarely_called_a_change(void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };

	(void)state;
	for (size_t pairs = 4; pairs <= 32; pairs *= 2) {
		size_t called = 0;
		size_t missed = 0;

		for (int i = 0; i < TRIES; i++) {
			struct sample sample = { 0 };

			while (sample.count < pairs)
				sample_add(&sample, noise(seed, true) - noise(seed, true));

			struct interval interval = estimate_interval(sample_estimate(&sample), 1);
			called += estimate_outcome(sample_estimate(&sample), 1) <= OUTCOME_SLOWER;
			missed += interval.low > 0 || interval.high < 0;
		}
		assert_in_range(called, 0, TRIES * 15 / 1000);
		assert_in_range(missed, TRIES * 2 / 100, TRIES * 6 / 100);
	}
}

static double cost_of_side(const double *gains, size_t columns, size_t row, bool is_first)
{
	double cost = 0;

	for (size_t column = 0; column < columns; column++)
		cost += design_first_has(row, column) == is_first ? gains[column] : 0;
	return cost;
}

static void test_a_block_separates_the_changes(void **state)
{
	static const size_t factors[] = { 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0 };
	unsigned short seed[3] = { 4, 5, 6 };

	(void)state;
	for (size_t columns = 1; columns <= DESIGN_FACTORS_MAX; columns++) {
		struct effects effects = { 0 };
		double gains[DESIGN_FACTORS_MAX];
		double ratios[DESIGN_ROWS_MAX];

		for (size_t i = 0; i < columns; i++)
			gains[i] = erand48(seed) - 0.5;
		for (size_t row = 0; row < design_rows(columns); row++)
			ratios[row] = cost_of_side(gains, columns, row, true) -
				      cost_of_side(gains, columns, row, false);
		effects_add_block(&effects, factors, columns, ratios);
		for (size_t i = 0; i < columns; i++) {
			assert_near(effects_estimate(&effects, factors[i]).mean, gains[i], 1e-9);
			assert_near(effects_estimate(&effects, factors[i]).error, 0, 1e-6);
		}
	}
}

static void test_the_intervals_of_a_block_hold_together(void **state)
{
	static const size_t factors[] = { 0, 1, 2, 3, 4 };
	unsigned short seed[3] = { 7, 8, 9 };
	size_t misses = 0;

	(void)state;
	for (int i = 0; i < TRIES; i++) {
		struct effects effects = { 0 };
		double ratios[8];
		bool has_missed = false;

		for (size_t row = 0; row < ARRAY_LENGTH(ratios); row++)
			ratios[row] = noise(seed, false);
		effects_add_block(&effects, factors, ARRAY_LENGTH(factors), ratios);
		for (size_t factor = 0; factor < ARRAY_LENGTH(factors); factor++) {
			struct interval interval = estimate_interval(
				effects_estimate(&effects, factor), ARRAY_LENGTH(factors));

			has_missed |= interval.low > 0 || interval.high < 0;
		}
		misses += has_missed;
	}
	assert_in_range(misses, TRIES * 2 / 100, TRIES * 5 / 100);
}

/* Its value is -1 if it is refused. */
static struct reading metric_of(const char *pattern, const char *output)
{
	struct reading reading = { .value = -1 };
	regex_t metric;

	if (metric_compile(pattern, &metric, NULL) < 0)
		return reading;
	if (metric_read(&metric, span_of_text(output), &reading, NULL) < 0)
		reading.value = -1;
	regfree(&metric);
	return reading;
}

static void test_metrics_as_programs_print_them(void **state)
{
	static const struct {
		const char *pattern;
		const char *output;
		double value;
	} cases[] = {
		{ "took (\\d+) ms", "run 7 took 90 ms\r\nrun 8 took 12 ms\r\n", 0.012 },
		{ "p99=([\\d.]+)", "p50=1.5 p99=2.25", 2.25 },
		{ "[0-9.]+ ms$", "3 runs: 4.5 ms\n", 0.0045 },
		{ "(mean|avg): \\S+", "avg: 17", 17 },
		{ "t=(\\d+)", "t=1 t=2 t=3", 3 },
		{ "t=(.*)", "t=1,234.5", 1234.5 },
		{ "t=(.*)", "t=1.234,5", 1234.5 },
		{ "t=(.*)", "t=1,234,567", 1234567 },
		{ "t=(.*)", "t=12,34,567.5", 1234567.5 },
		{ "t=(.*)", "t=1\u202f234,5", 1234.5 },
		{ "t=(.*)", "t=1\u00a0234", 1234 },
		{ "t=(.*)", "t=1\u2019234.5", 1234.5 },
		{ "t=(.*)", "t=12,5 items", 12.5 },
		{ "t=(.*)", "t=12, 13", 12 },
		{ "t=(.*)", "t=1.2.3", -1 },
		{ "Elapsed: (.*)", "Elapsed: 00:01:02.5000000", 62.5 },
		{ "real\\s+(\\S+)", "real\t1m2.500s", 62.5 },
		{ "Latency +([0-9.]+)", "Latency   850.00us  1.20ms", 0.00085 },
		{ "Req/Sec +([0-9.]+)", "Req/Sec   12.5k", 12500 },
		{ "took (\\d+)", "took 1,234.5 ticks", 1234.5 },
		{ "\\d+", "12.5", 12.5 },
		{ "(\\d+) ms", "took 12.53 ms", -1 },
		{ "([0-9.]+) ms", "took 1,234.5 ms", -1 },
		{ ",(\\d+)$", "parse,12,34", 34 },
		{ "parse,(\\d+),", "parse,12,34", 12 },
		{ "t=(.*)", "t=0.125", 0.125 },
		{ "t=(.*)", "t=.5", 0.5 },
		{ "t=(.*)", "t=1.5E-03", 0.0015 },
		{ "t=(.*)", "t=0", -1 },
		{ "t=(.*)", "t=-4", -1 },
		{ "t=(.*)", "t=NaN", -1 },
		{ "x*", "5", -1 },
		{ "t.*?(\\d+)", "t 123", -1 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_near(metric_of(cases[i].pattern, cases[i].output).value, cases[i].value,
			    1e-9);
}

static void test_two_runs_may_print_in_different_forms(void **state)
{
	static const struct {
		const char *above;
		const char *below;
		double ratio;
	} cases[] = {
		{ "1,200", "800", 1.5 },      { "1.200", "800", 1.5 },
		{ "1,125", "0,75", 1.5 },     { "0,375", "0,25", 1.5 },
		{ "1,200", "1,000", 1.2 },    { "1.200.000", "800.000", 1.5 },
		{ "1200.000", "20.000", 60 }, { "1.2 s", "800 ms", 1.5 },
		{ "1.5MB", "768KB", 2 },      { "00:01:30", "00:00:45", 2 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct reading above = metric_of(".+", cases[i].above);
		struct reading below = metric_of(".+", cases[i].below);

		assert_near(reading_ratio(above, below), cases[i].ratio, 1e-9);
		assert_near(reading_ratio(below, above), 1 / cases[i].ratio, 1e-9);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_student_matches_the_tables),
		cmocka_unit_test(test_an_interval_matches_r),
		cmocka_unit_test(test_verdicts),
		cmocka_unit_test(test_noise_is_rarely_called_a_change),
		cmocka_unit_test(test_a_block_separates_the_changes),
		cmocka_unit_test(test_the_intervals_of_a_block_hold_together),
		cmocka_unit_test(test_metrics_as_programs_print_them),
		cmocka_unit_test(test_two_runs_may_print_in_different_forms),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
