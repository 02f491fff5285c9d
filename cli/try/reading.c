#include "cli/try/reading.h"

#include "common/buffer.h"
#include "common/text.h"

#include <ctype.h>
#include <math.h>

#define GROUP_DIGITS 3
#define THOUSAND 1000.0
#define SIXTY 60.0

/* Cultures set off thousands with no-break spaces and apostrophes too. */
static const char *const separators[] = { ".", ",", "\u00a0", "\u202f", "'", "\u2019" };

/* A tool may choose its unit by the number, so two runs need not have the same. */
static const struct unit {
	const char *name;
	double scale;
	bool has_rest; /* as in 1m2.5s */
} units[] = {
	{ "ns", 1e-9, false },	    { "us", 1e-6, false },    { "\u00b5s", 1e-6, false },
	{ "\u03bcs", 1e-6, false }, { "ms", 1e-3, false },    { "s", 1, false },
	{ "m", 60, true },	    { "min", 60, true },      { "h", 3600, true },
	{ "k", 1e3, false },	    { "K", 1e3, false },      { "M", 1e6, false },
	{ "G", 1e9, false },	    { "kB", 1e3, false },     { "KB", 0x1p10, false },
	{ "KiB", 0x1p10, false },   { "MB", 0x1p20, false },  { "MiB", 0x1p20, false },
	{ "GB", 0x1p30, false },    { "GiB", 0x1p30, false },
};

static bool is_digit_at(const char *at, const char *limit)
{
	return at < limit && isdigit((unsigned char)*at);
}

static const char *skip_digits(const char *at, const char *limit)
{
	while (is_digit_at(at, limit))
		at++;
	return at;
}

/* 0 unless a digit follows it. */
static size_t separator_length(const char *at, const char *limit)
{
	for (size_t i = 0; i < ARRAY_LENGTH(separators); i++) {
		size_t length = strlen(separators[i]);

		if (text_starts_with(at, separators[i]) && is_digit_at(at + length, limit))
			return length;
	}
	return 0;
}

static double digits_value(const char *start, const char *end)
{
	double value = 0;

	for (const char *at = start; at < end; at++) {
		if (isdigit((unsigned char)*at))
			value = 10 * value + (*at - '0');
	}
	return value;
}

/* The runs of digits of one number. */
struct groups {
	const char *end;
	const char *last_separator; /* NULL if there is one run */
	size_t count;
	size_t last_digits;
	size_t digits_before_last;
};

static struct groups find_groups(const char *start, const char *limit)
{
	struct groups groups = { .end = skip_digits(start, limit), .count = 1 };

	groups.last_digits = (size_t)(groups.end - start);
	for (size_t length; (length = separator_length(groups.end, limit)); groups.count++) {
		const char *digits = groups.end + length;

		groups.last_separator = groups.end;
		groups.end = skip_digits(digits, limit);
		groups.digits_before_last = groups.last_digits;
		groups.last_digits = (size_t)(groups.end - digits);
	}
	return groups;
}

static const char *parse_decimal_number(const char *start, const char *limit,
					struct reading *reading)
{
	const struct groups groups = find_groups(start, limit);
	const char *last = groups.last_separator;
	bool has_fraction =
		last && strchr(".,", *last) && !memchr(start, *last, (size_t)(last - start));
	size_t whole_groups = groups.count - has_fraction;
	size_t units_digits = has_fraction ? groups.digits_before_last : groups.last_digits;

	*reading = (struct reading){ .step = 1 };
	if (has_fraction) {
		reading->mark = *last;
		reading->step = pow(10, -(double)groups.last_digits);
		reading->is_ambiguous = whole_groups == 1 && groups.last_digits == GROUP_DIGITS &&
					units_digits <= GROUP_DIGITS && strchr("123456789", *start);
	}
	reading->value = digits_value(start, groups.end) * reading->step;
	if (whole_groups > 1 && units_digits != GROUP_DIGITS)
		reading->value = NAN;
	return groups.end;
}

static void scale(struct reading *reading, double factor)
{
	reading->value *= factor;
	reading->step *= factor;
}

static const char *parse_exponent(const char *at, const char *limit, struct reading *reading)
{
	if (tolower((unsigned char)*at) != 'e')
		return at;

	const char *digits = at + 1 + (at[1] == '-' || at[1] == '+');
	if (!is_digit_at(digits, limit))
		return at;
	scale(reading, pow(10, (double)strtol(at + 1, NULL, 10)));
	reading->is_ambiguous = false;
	return skip_digits(digits, limit);
}

/* A TimeSpan prints as 00:01:02.5000000. */
static const char *parse_clock(const char *at, const char *limit, struct reading *reading)
{
	double minutes = 0;

	for (const char *end; *(end = skip_digits(at, limit)) == ':' && is_digit_at(end + 1, limit);
	     at = end + 1)
		minutes = SIXTY * minutes + digits_value(at, end);
	at = parse_exponent(parse_decimal_number(at, limit, reading), limit, reading);
	reading->value += SIXTY * minutes;
	return at;
}

/* Moves `at` past the unit, if there is one. */
static const struct unit *take_unit(const char **at)
{
	const char *word = *at + (**at == ' ');

	for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
		size_t length = strlen(units[i].name);

		if (text_starts_with(word, units[i].name) &&
		    !isalpha((unsigned char)word[length])) {
			*at = word + length;
			return &units[i];
		}
	}
	return NULL;
}

const char *reading_parse(const char *start, const char *limit, struct reading *reading)
{
	for (double larger = 0;; larger = reading->value) {
		const char *end = parse_clock(start, limit, reading);
		const struct unit *unit = take_unit(&end);

		scale(reading, unit ? unit->scale : 1);
		reading->value += larger;
		start = end + (*end == ' ');
		if (!unit || !unit->has_rest || !is_digit_at(start, limit))
			return end;
	}
}

bool reading_is_entered_at(const char *line, const char *at)
{
	const char *limit = at + strlen(at);
	struct reading reading;

	while ((line += strcspn(line, DIGITS)) < at) {
		line = reading_parse(line, limit, &reading);
		if (line > at)
			return true;
	}
	return false;
}

/* 1,024 beside 987 is a thousand, and 1,024 beside 0,98 is one. */
static double value_beside(struct reading reading, struct reading other)
{
	bool has_thousands = reading.is_ambiguous && other.mark != reading.mark &&
			     other.value > sqrt(THOUSAND) * reading.value;

	return has_thousands ? THOUSAND * reading.value : reading.value;
}

double reading_ratio(struct reading above, struct reading below)
{
	return value_beside(above, below) / value_beside(below, above);
}
