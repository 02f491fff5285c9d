#include "api/time_text.h"

#include "common/clock.h"
#include "common/quantity.h"
#include "common/text.h"

#include <regex.h>
#include <string.h>
#include <time.h>

/* The start of the year 10000. */
#define TIME_MAX (253402300800 * SECOND)
/* As seconds this is the year 5138, and as milliseconds 1973. */
#define EPOCH_MILLISECONDS_MIN 100000000000

#define DATE "([0-9]{4})-([0-9]{2})-([0-9]{2})"
#define HOURS "([01][0-9]|2[0-3])"
#define MINUTES "([0-5][0-9])"
#define SECONDS "(([0-5][0-9]|60)(\\.[0-9]+)?)"
/* A plus sign that was not escaped in a URL arrives as a space. */
#define ZONE "([Zz]|([-+ ])" HOURS ":?" MINUTES ")"
#define CALENDAR_TIME "^" DATE "([Tt ]" HOURS ":" MINUTES "(:" SECONDS ")?" ZONE "?)?$"

/* The numbers of its groups. */
enum {
	AT_YEAR = 1,
	AT_MONTH,
	AT_DAY,
	AT_HOUR = 5,
	AT_MINUTE,
	AT_SECOND = 8,
	AT_SIGN = 12,
	AT_ZONE_HOUR,
	AT_ZONE_MINUTE,
	GROUP_COUNT
};

/* 0 for a group that is absent. */
static int64_t amount(const char *text, regmatch_t group, int64_t unit)
{
	int64_t product = 0;

	if (group.rm_so >= 0) {
		AUTO_FREE char *digits = xstrndup(text + group.rm_so, group.rm_eo - group.rm_so);

		parse_decimal(digits, unit, &product);
	}
	return product;
}

static bool parse_calendar_time(const char *text, int64_t *time)
{
	CLEANUP(regfree) regex_t pattern;
	regmatch_t groups[GROUP_COUNT];

	if (regcomp(&pattern, CALENDAR_TIME, REG_EXTENDED) != 0 ||
	    regexec(&pattern, text, GROUP_COUNT, groups, 0) != 0)
		return false;

	const struct tm written = {
		.tm_year = (int)amount(text, groups[AT_YEAR], 1) - 1900,
		.tm_mon = (int)amount(text, groups[AT_MONTH], 1) - 1,
		.tm_mday = (int)amount(text, groups[AT_DAY], 1),
	};
	struct tm date = written;
	int64_t offset = amount(text, groups[AT_ZONE_HOUR], HOUR) +
			 amount(text, groups[AT_ZONE_MINUTE], MINUTE);

	*time = timegm(&date) * SECOND + amount(text, groups[AT_HOUR], HOUR) +
		amount(text, groups[AT_MINUTE], MINUTE) + amount(text, groups[AT_SECOND], SECOND);
	*time += offset && text[groups[AT_SIGN].rm_so] == '-' ? offset : -offset;
	/* timegm carries a day that does not exist into the next month. */
	return date.tm_mon == written.tm_mon && date.tm_mday == written.tm_mday;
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
