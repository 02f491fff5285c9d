#include "common/quantity.h"

#include "common/clock.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
/* Leaves room to add a time to it. */
#define QUANTITY_MAX ((int64_t)1 << 62)

struct unit {
	const char *names; /* NULL ends a table */
	int64_t factor;
};

static const struct unit time_units[] = {
	{ "ms", MILLISECOND },
	{ "s sec second seconds", SECOND },
	{ "m min minute minutes", MINUTE },
	{ "h hr hour hours", HOUR },
	{ "d day days", DAY },
	{ "w week weeks", 7 * DAY },
	{ "month months", 30 * DAY },
	{ "y year years", 365 * DAY },
	{ 0 },
};

static const struct unit size_units[] = {
	{ "b byte bytes", 1 },	 { "k kib", 1LL << 10 },
	{ "m mib", 1LL << 20 },	 { "g gib", 1LL << 30 },
	{ "t tib", 1LL << 40 },	 { "kb", 1000 },
	{ "mb", 1000000 },	 { "gb", 1000000000 },
	{ "tb", 1000000000000 }, { 0 },
};

/* Adds the `length` characters at `number`, times `unit`. Whole numbers keep that exact. */
static bool add_product(int64_t *total, const char *number, size_t length, int64_t unit)
{
	size_t point = strspn(number, DIGITS);
	int64_t whole = 0;
	int64_t fraction = 0;

	if (length == 0 || (point == 0 && length == 1))
		return false;
	for (size_t i = 0; i < point; i++) {
		if (whole > QUANTITY_MAX / unit / 10)
			return false;
		whole = whole * 10 + (number[i] - '0');
	}
	for (size_t i = length - 1; i > point; i--) {
		if (number[i] == '.')
			return false;
		fraction = (fraction + (number[i] - '0') * unit) / 10;
	}
	return !__builtin_add_overflow(*total, whole * unit + fraction, total) &&
	       *total <= QUANTITY_MAX;
}

/* Takes a number and its unit. */
static bool take_amount(const char **text, const struct unit *units, bool spaced, int64_t *total)
{
	const char *number = *text;
	size_t length = strspn(number, DIGITS ".");
	const char *name = number + length + (spaced ? strspn(number + length, " \t") : 0);
	AUTO_FREE char *word = xstrndup(name, strcspn(name, DIGITS "."));

	*text = name + strlen(word);
	while (units->names && !text_is_among(word, units->names))
		units++;
	return units->names && add_product(total, number, length, units->factor);
}

bool parse_decimal(const char *text, int64_t unit, int64_t *quantity)
{
	size_t length = strspn(text, DIGITS ".");

	*quantity = 0;
	return isdigit((unsigned char)text[0]) && !text[length] && text[length - 1] != '.' &&
	       add_product(quantity, text, length, unit);
}

static bool parse_clock(const char *text, int64_t *total)
{
	static const int64_t units[] = { SECOND, MINUTE, HOUR, DAY };
	size_t colons = 0;

	for (const char *at = text; *at; at++)
		colons += *at == ':';
	if (colons >= ARRAY_LENGTH(units))
		return false;
	for (size_t i = colons + 1; i-- > 0; text += strcspn(text, ":") + 1) {
		size_t length = strcspn(text, ":");

		if (length != strspn(text, DIGITS) || !add_product(total, text, length, units[i]))
			return false;
	}
	return true;
}

bool parse_duration(const char *text, unsigned forms, int64_t *microseconds)
{
	if (forms & DURATION_SECONDS && parse_decimal(text, SECOND, microseconds))
		return true;
	*microseconds = 0;
	if (forms & DURATION_CLOCK && strchr(text, ':'))
		return parse_clock(text, microseconds);
	do {
		/* systemd and Grafana read M as months, and others as minutes. */
		if (!take_amount(&text, time_units, forms & DURATION_SPACED, microseconds) ||
		    text[-1] == 'M')
			return false;
	} while (*text);
	return true;
}

bool parse_size(const char *text, int64_t *bytes)
{
	size_t length = strspn(text, DIGITS ".");

	*bytes = 0;
	if (!text[length])
		return add_product(bytes, text, length, 1);
	return take_amount(&text, size_units, true, bytes) && !*text;
}
