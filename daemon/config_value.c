#include "daemon/config_value.h"

#include "common/buffer.h"
#include "common/clock.h"
#include "daemon/config.h"

#include <ctype.h>
#include <strings.h>

/* Less than an empty database, so surely a number that lacks its unit. */
#define SIZE_MIN_BYTES (64 << 10)

struct unit {
	const char *names; /* separated by spaces */
	int64_t factor;
};

static const struct unit age_units[] = {
	{ "s sec second seconds", SECOND }, { "m min minute minutes", MINUTE },
	{ "h hr hour hours", HOUR },	    { "d day days", DAY },
	{ "w week weeks", 7 * DAY },	    { "month months", 30 * DAY },
	{ "y year years", 365 * DAY },	    { NULL, 0 },
};

static const struct unit size_units[] = {
	{ "b byte bytes", 1 },	 { "k kib", 1LL << 10 },
	{ "m mib", 1LL << 20 },	 { "g gib", 1LL << 30 },
	{ "t tib", 1LL << 40 },	 { "kb", 1000 },
	{ "mb", 1000000 },	 { "gb", 1000000000 },
	{ "tb", 1000000000000 }, { NULL, 0 },
};

static bool is_one_of(const char *word, const char *names)
{
	while (*names) {
		size_t length = strcspn(names, " ");

		if (strlen(word) == length && strncasecmp(word, names, length) == 0)
			return true;
		names += length + strspn(names + length, " ");
	}
	return false;
}

static bool is_blank(char character)
{
	return isspace((unsigned char)character);
}

/* A quote within a word, as in O'Brien, is part of the word. */
static bool opens_quote(const char *value, const char *at)
{
	return (*at == '"' || *at == '\'') && (at == value || is_blank(at[-1]) || at[-1] == ',');
}

int config_strip_comment(char *value, struct error *error)
{
	char *at = value;

	for (; *at; at++) {
		if (opens_quote(value, at)) {
			at = strchr(at + 1, *at);
			if (!at)
				return error_set(error, -EINVAL, "a quote is not closed");
		} else if ((*at == '#' || *at == ';') && (at == value || is_blank(at[-1]))) {
			break;
		}
	}
	while (at > value && is_blank(at[-1]))
		at--;
	*at = '\0';
	return 0;
}

char *config_unquote(char *value)
{
	size_t length = strlen(value);

	if (!opens_quote(value, value) || strchr(value + 1, value[0]) != value + length - 1)
		return value;
	value[length - 1] = '\0';
	return text_trim(value + 1);
}

static void finish_item(struct buffer *item, struct text_list *items)
{
	const char *text = item->data ? text_trim(item->data) : "";

	if (*text)
		text_list_add(items, text);
	buffer_clear(item);
}

void config_split_list(const char *value, struct text_list *items)
{
	AUTO_BUFFER struct buffer item = { 0 };
	char quote = '\0';

	for (const char *at = value; *at; at++) {
		if (*at == quote)
			quote = '\0';
		else if (!quote && opens_quote(value, at))
			quote = *at;
		else if (*at == ',' || (!quote && is_blank(*at)))
			finish_item(&item, items);
		else
			buffer_add_char(&item, *at);
	}
	finish_item(&item, items);
}

int config_read_switch(const char *value, bool *on, struct error *error)
{
	if (!is_one_of(value, "yes true on 1 no false off 0"))
		return error_set(error, -EINVAL, "\"%s\" is neither yes nor no", value);
	*on = is_one_of(value, "yes true on 1");
	return 0;
}

int config_read_rate(const char *value, int64_t *hertz, struct error *error)
{
	uint64_t number = 0;

	if (!is_one_of(value, "off no") && !text_to_u64(value, CONFIG_SAMPLE_HZ_MAX, &number))
		return error_set(error, -EINVAL, "\"%s\" is not a whole number from 0 to %d", value,
				 CONFIG_SAMPLE_HZ_MAX);
	*hertz = (int64_t)number;
	return 0;
}

/* A decimal number and a unit. `plain` is the factor of a number alone, or 0 if it needs a unit. */
static bool read_quantity(const char *value, const struct unit *units, int64_t plain,
			  int64_t *quantity)
{
	if (is_one_of(value, "0 off no none never unlimited infinity")) {
		*quantity = 0;
		return true;
	}
	AUTO_FREE char *digits = xstrndup(value, strspn(value, "0123456789."));
	char *end;
	double number = strtod(digits, &end);
	if (end == digits || *end)
		return false;

	const char *name = value + strlen(digits);
	name += strspn(name, " \t");
	int64_t factor = *name ? 0 : plain;
	for (; units->names; units++)
		if (is_one_of(name, units->names))
			factor = units->factor;

	double product = number * (double)factor;
	if (factor == 0 || product > 0x1p62 || (product > 0 && product < 1))
		return false;
	*quantity = (int64_t)product;
	return true;
}

int config_read_age(const char *value, int64_t *microseconds, struct error *error)
{
	/* systemd reads M as months; as minutes it would remove nearly everything. */
	if (text_ends_with(value, "M"))
		return error_set(error, -EINVAL, "\"%s\" is ambiguous: write min or months", value);
	if (!read_quantity(value, age_units, 0, microseconds))
		return error_set(error, -EINVAL,
				 "\"%s\" is not an age such as 90d or 12h, or 0 for no limit",
				 value);
	return 0;
}

int config_read_size(const char *value, int64_t *bytes, struct error *error)
{
	if (!read_quantity(value, size_units, 1, bytes))
		return error_set(error, -EINVAL,
				 "\"%s\" is not a size such as 2GiB or 500MB, or 0 for no limit",
				 value);
	if (*bytes > 0 && *bytes < SIZE_MIN_BYTES)
		return error_set(error, -EINVAL, "\"%s\" is under 64 KiB: give a unit, as in 2GiB",
				 value);
	return 0;
}
