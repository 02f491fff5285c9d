#include "api/time_text.h"

#include "common/clock.h"
#include "common/quantity.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

/* The start of the year 10000. */
#define TIME_MAX (253402300800 * SECOND)
/* As seconds this is the year 5138, and as milliseconds 1973. */
#define EPOCH_MILLISECONDS_MIN 100000000000

static bool take_character(const char **text, const char *any_of)
{
	if (**text == '\0' || !strchr(any_of, **text))
		return false;
	(*text)++;
	return true;
}

static bool take_digits(const char **text, int count, int *number)
{
	*number = 0;
	for (int i = 0; i < count; i++) {
		if (!isdigit((unsigned char)(*text)[i]))
			return false;
		*number = *number * 10 + ((*text)[i] - '0');
	}
	*text += count;
	return true;
}

/* An optional ".25", in millionths. */
static bool take_fraction(const char **text, int64_t *millionths)
{
	*millionths = 0;
	if (!take_character(text, "."))
		return true;
	if (!isdigit((unsigned char)**text))
		return false;
	for (int64_t weight = SECOND / 10; isdigit((unsigned char)**text); (*text)++) {
		*millionths += (**text - '0') * weight;
		weight /= 10;
	}
	return true;
}

static bool take_date(const char **text, int64_t *midnight)
{
	int year;
	int month;
	int day;

	if (!take_digits(text, 4, &year) || !take_character(text, "-") ||
	    !take_digits(text, 2, &month) || !take_character(text, "-") ||
	    !take_digits(text, 2, &day))
		return false;

	struct tm date = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	*midnight = timegm(&date) * SECOND;
	/* timegm carries a day that does not exist into the next month. */
	return date.tm_mon == month - 1 && date.tm_mday == day;
}

static bool take_time_of_day(const char **text, int64_t *elapsed)
{
	int hour;
	int minute;
	int second = 0;
	int64_t fraction = 0;

	if (!take_digits(text, 2, &hour) || !take_character(text, ":") ||
	    !take_digits(text, 2, &minute))
		return false;
	if (take_character(text, ":") &&
	    (!take_digits(text, 2, &second) || !take_fraction(text, &fraction)))
		return false;
	*elapsed = hour * HOUR + minute * MINUTE + second * SECOND + fraction;
	return hour < 24 && minute < 60 && second <= 60;
}

static bool parse_zone(const char *text, int64_t *offset)
{
	bool west = *text == '-';
	int hours;
	int minutes;

	*offset = 0;
	if (*text == '\0' || take_character(&text, "Zz"))
		return *text == '\0';
	/* A plus sign that was not escaped in a URL arrives as a space. */
	if (!take_character(&text, "+- ") || !take_digits(&text, 2, &hours))
		return false;
	take_character(&text, ":");
	if (!take_digits(&text, 2, &minutes) || *text || hours > 23 || minutes > 59)
		return false;
	*offset = (west ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
	return true;
}

static bool parse_calendar_time(const char *text, int64_t *time)
{
	int64_t elapsed;
	int64_t offset;

	if (!take_date(&text, time))
		return false;
	if (*text == '\0')
		return true;
	if (!take_character(&text, "Tt ") || !take_time_of_day(&text, &elapsed) ||
	    !parse_zone(text, &offset))
		return false;
	*time += elapsed - offset;
	return true;
}

bool parse_time(const char *text, int64_t now, int64_t *time)
{
	int64_t age = 0;

	if (parse_decimal(text, MILLISECOND, time)) {
		if (*time < EPOCH_MILLISECONDS_MIN * MILLISECOND)
			parse_decimal(text, SECOND, time);
		return *time <= TIME_MAX;
	}
	if (!parse_calendar_time(text, time)) {
		const char *age_text = text_starts_with(text, "now-") ? text + 4 : text;

		if (strcmp(text, "now") != 0 &&
		    (!parse_duration(age_text, DURATION_SECONDS, &age) || age > TIME_MAX))
			return false;
		*time = now - age;
	}
	if (*time < 0)
		*time = 0;
	return true;
}
