#include "cli/try/metric.h"

#include "common/buffer.h"
#include "common/text.h"

#include <ctype.h>
#include <math.h>

#define DIGITS "0123456789"

static int translate(const char *pattern, struct buffer *posix, struct error *error)
{
	bool in_brackets = false;

	for (const char *at = pattern; *at; at++) {
		if (text_starts_with(at, "\\d")) {
			buffer_add_text(posix, in_brackets ? "0-9" : "[0-9]");
			at++;
		} else if (in_brackets && text_starts_with(at, "\\s")) {
			buffer_add_text(posix, "[:space:]");
			at++;
		} else if (*at == '\\' && at[1]) {
			buffer_add(posix, at++, 2);
		} else if (!in_brackets && strchr("(*+", *at) && at[1] == '?') {
			/* POSIX would take .*? for a greedy .*, and so find another number. */
			return error_set(error, -EINVAL, "a POSIX extended expression has no %.2s",
					 at);
		} else {
			in_brackets = *at == '[' || (in_brackets && *at != ']');
			buffer_add_char(posix, *at);
		}
	}
	return 0;
}

int metric_compile(const char *pattern, regex_t *metric, struct error *error)
{
	AUTO_BUFFER struct buffer posix = { 0 };
	char cause[128];
	int result = translate(pattern, &posix, error);

	if (result < 0)
		return result;
	result = regcomp(metric, buffer_text(&posix), REG_EXTENDED);
	if (result == 0)
		return 0;
	regerror(result, metric, cause, sizeof(cause));
	return error_set(error, -EINVAL, "%s", cause);
}

/*
 * .NET prints 1,234.5 or 1.234,5, as the culture has it. Taking 1,234 for thousands where it is a
 * fraction scales every run alike, and so leaves their ratios.
 */
static const char *find_decimal_mark(const char *start, const char *end)
{
	const char *mark = end;

	while (mark > start && isdigit((unsigned char)mark[-1]))
		mark--;
	if (mark-- == start || memchr(start, *mark, (size_t)(mark - start)))
		return NULL;

	bool is_alone = start + strspn(start, DIGITS) == mark;
	return *mark == ',' && is_alone && end - mark == sizeof("234") ? NULL : mark;
}

/* The first number in the text, or NAN. */
static double first_number(const char *text)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	const char *start = text + strcspn(text, DIGITS);
	const char *end = start + strspn(start, DIGITS);

	if (!*start)
		return NAN;
	while ((*end == '.' || *end == ',') && isdigit((unsigned char)end[1]))
		end += 1 + strspn(end + 1, DIGITS);

	const char *mark = find_decimal_mark(start, end);
	if (start == text + 1 && strchr("-.", *text))
		buffer_add_char(&plain, *text);
	for (const char *at = start; at < end; at++) {
		if (at == mark || isdigit((unsigned char)*at))
			buffer_add_char(&plain, at == mark ? '.' : *at);
	}
	if (tolower((unsigned char)*end) == 'e')
		buffer_add_text(&plain, end);
	return strtod(buffer_text(&plain), NULL);
}

static double number_in(const char *line, regmatch_t part)
{
	if (part.rm_so < 0)
		return NAN;

	AUTO_FREE char *text = xstrndup(line + part.rm_so, (size_t)(part.rm_eo - part.rm_so));
	return first_number(text);
}

/* Leaves `value` as it is unless a match has a number. */
static void read_line(const regex_t *metric, const char *line, double *value)
{
	regmatch_t parts[2];

	for (int flags = 0; *line && regexec(metric, line, ARRAY_LENGTH(parts), parts, flags) == 0;
	     flags = REG_NOTBOL) {
		double number = number_in(line, parts[1]);

		if (isnan(number))
			number = number_in(line, parts[0]);
		if (!isnan(number))
			*value = number;
		line += parts[0].rm_eo > 0 ? parts[0].rm_eo : 1;
	}
}

int metric_read(const regex_t *metric, struct span output, double *value, struct error *error)
{
	*value = NAN;
	for (struct span line; span_line(&output, &line);) {
		AUTO_FREE char *text = xstrndup((const char *)line.data, line.size);

		read_line(metric, text, value);
	}
	if (isnan(*value))
		return error_set(error, -ENOENT, "printed no number that --metric matches");
	if (*value <= 0 || isinf(*value))
		return error_set(error, -ERANGE,
				 "printed %g for --metric, but only numbers above 0 have a ratio",
				 *value);
	return 0;
}
