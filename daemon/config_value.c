#include "daemon/config_value.h"

#include "collector/cpu/perf_events.h"
#include "common/buffer.h"
#include "common/quantity.h"

#include <ctype.h>

/* Less than an empty database, so surely a number that lacks its unit. */
#define SIZE_MIN_BYTES (64 << 10)
#define NO_LIMIT "0 off no none never unlimited infinity"

static bool is_blank(char character)
{
	return isspace((unsigned char)character);
}

/* A quote within a word, as in O'Brien, is part of the word. */
static bool opens_quote(const char *value, const char *at)
{
	return (*at == '"' || *at == '\'') &&
	       (at == value || is_blank(at[-1]) || strchr(",;[", at[-1]));
}

int config_strip_comment(char *value, char **comment, struct error *error)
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
	*comment = xstrdup(at);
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

/* As in JSON, TOML and YAML. One bare word in brackets is a glob, and so is [Ss]hop[12]. */
char *config_unbracket(char *value)
{
	size_t depth = 0;
	char *at = value;

	if (*value != '[' || (value[1] != ']' && !strpbrk(value, ",; \t\"'/")))
		return value;
	for (; *at; at++) {
		if (*at == '[')
			depth++;
		else if (*at == ']' && --depth == 0)
			break;
	}
	if (!text_equal(at, "]"))
		return value;
	*at = '\0';
	return value + 1;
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
		/* In quotes, a;b is a name and a; b is two. */
		bool is_semicolon = *at == ';' && (!quote || is_blank(at[1]));

		if (*at == quote)
			quote = '\0';
		else if (!quote && opens_quote(value, at))
			quote = *at;
		else if (*at == ',' || is_semicolon || (!quote && is_blank(*at)))
			finish_item(&item, items);
		else
			buffer_add_char(&item, *at);
	}
	finish_item(&item, items);
}

int config_expand_path(const char *path, char **expanded, struct error *error)
{
	size_t length = strcspn(path, "/");
	AUTO_FREE char *name = NULL;

	if (length == 1 && path[0] == '~')
		name = xstrdup("HOME");
	else if (text_starts_with(path, "${") && path[length - 1] == '}')
		name = xstrndup(path + 2, length - 3);
	else if (path[0] == '$')
		name = xstrndup(path + 1, length - 1);

	const char *start = name ? getenv(name) : NULL;
	if (name && (!start || *start != '/'))
		return error_set(
			error, -EINVAL,
			"the daemon's environment has no folder in %.100s: write the path out",
			name);
	*expanded = name ? xasprintf("%s%s", start, path + length) : xstrdup(path);
	return 0;
}

int config_read_switch(const char *value, bool *on, struct error *error)
{
	if (!text_is_among(value, "yes true on 1 no false off 0"))
		return error_set(error, -EINVAL, "\"%s\" is neither yes nor no", value);
	*on = text_is_among(value, "yes true on 1");
	return 0;
}

const char *const setting_names[] = {
	[SETTING_NO] = "no",
	[SETTING_AUTO] = "auto",
	[SETTING_YES] = "yes",
};

int config_read_setting(const char *value, enum setting *setting, struct error *error)
{
	bool on;

	if (text_is_among(value, setting_names[SETTING_AUTO]))
		*setting = SETTING_AUTO;
	else if (config_read_switch(value, &on, NULL) == 0)
		*setting = on ? SETTING_YES : SETTING_NO;
	else
		return error_set(error, -EINVAL, "\"%s\" is not auto, yes or no", value);
	return 0;
}

int config_read_rate(const char *value, int64_t *hertz, struct error *error)
{
	uint64_t number = 0;

	if (!text_is_among(value, "off no") && !text_to_u64(value, SAMPLE_HZ_MAX, &number))
		return error_set(error, -EINVAL, "\"%s\" is not a whole number from 0 to %d", value,
				 SAMPLE_HZ_MAX);
	*hertz = (int64_t)number;
	return 0;
}

/* A limit that rounds down to 0 must not turn into none. */
static bool is_vanishing(const char *value, int64_t limit)
{
	return limit == 0 && strpbrk(value, "123456789");
}

int config_read_age(const char *value, int64_t *microseconds, struct error *error)
{
	*microseconds = 0;
	if (text_is_among(value, NO_LIMIT))
		return 0;
	/* M is months to systemd, and ms may be; read as less they would remove nearly all. */
	if (text_ends_with(value, "M") || strcasestr(value, "ms"))
		return error_set(error, -EINVAL, "\"%s\" is ambiguous: write min or months", value);
	if (!parse_duration(value, DURATION_SPACED, microseconds) ||
	    is_vanishing(value, *microseconds))
		return error_set(error, -EINVAL,
				 "\"%s\" is not an age such as 90d or 12h, or 0 for no limit",
				 value);
	return 0;
}

int config_read_size(const char *value, int64_t *bytes, struct error *error)
{
	*bytes = 0;
	if (text_is_among(value, NO_LIMIT))
		return 0;
	if (!parse_size(value, bytes) || is_vanishing(value, *bytes))
		return error_set(error, -EINVAL,
				 "\"%s\" is not a size such as 2GiB or 500MB, or 0 for no limit",
				 value);
	if (*bytes > 0 && *bytes < SIZE_MIN_BYTES)
		return error_set(error, -EINVAL, "\"%s\" is under 64 KiB: give a unit, as in 2GiB",
				 value);
	return 0;
}
