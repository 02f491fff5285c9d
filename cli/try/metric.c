#include "cli/try/metric.h"

#include "common/buffer.h"
#include "common/text.h"

#include <math.h>
#include <sys/param.h>

#define QUOTED_MAX 100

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

/* Where a match has its number. */
struct found {
	const char *start; /* NULL if it has none */
	const char *limit;
	bool is_negative;
	bool starts_match; /* so the expression says nothing of what comes before */
};

static struct found number_in(const char *text, regmatch_t part, regmatch_t whole)
{
	if (part.rm_so < 0)
		return (struct found){ 0 };

	const char *from = text + part.rm_so;
	const char *start = from + strcspn(from, DIGITS);
	if (start >= text + part.rm_eo)
		return (struct found){ 0 };
	if (start == from + 1 && *from == '.')
		start = from;
	return (struct found){
		.start = start,
		/* `took (\d+)` means all of 1,234.5. */
		.limit = part.rm_eo == whole.rm_eo ? start + strlen(start) : text + part.rm_eo,
		.is_negative = start == from + 1 && *from == '-',
		.starts_match = start == text + whole.rm_so,
	};
}

/* Of the line's last match that has one. */
static struct found last_number(const regex_t *metric, const char *line)
{
	struct found last = { 0 };
	regmatch_t parts[2];

	for (int flags = 0; *line && regexec(metric, line, ARRAY_LENGTH(parts), parts, flags) == 0;
	     flags = REG_NOTBOL) {
		struct found found = number_in(line, parts[1], parts[0]);
		struct reading reading;

		if (!found.start)
			found = number_in(line, parts[0], parts[0]);
		line += MAX(parts[0].rm_eo, 1);
		if (!found.start)
			continue;
		last = found;

		const char *end = reading_parse(found.start, found.limit, &reading);
		line = MAX(line, end);
	}
	return last;
}

static int read_number(const char *line, struct found found, struct reading *reading,
		       struct error *error)
{
	const char *end = reading_parse(found.start, found.limit, reading);
	int length = (int)MIN(end - found.start, QUOTED_MAX);

	if (found.starts_match && reading_is_entered_at(line, found.start))
		return error_set(
			error, -EINVAL,
			"printed \"%.*s\", where --metric matches only the end of a number, %.*s",
			QUOTED_MAX, line, length, found.start);
	if (!isfinite(reading->value))
		return error_set(error, -EINVAL,
				 "printed %.*s for --metric, which is not one number", length,
				 found.start);
	if (found.is_negative || reading->value <= 0)
		return error_set(
			error, -ERANGE,
			"printed %s%.*s for --metric, but only numbers above 0 have a ratio",
			found.is_negative ? "-" : "", length, found.start);
	return 0;
}

int metric_read(const regex_t *metric, struct span output, struct reading *reading,
		struct error *error)
{
	AUTO_FREE char *last_line = NULL;
	struct found last = { 0 };

	for (struct span line; span_line(&output, &line);) {
		AUTO_FREE char *text = xstrndup((const char *)line.data, line.size);
		struct found found = last_number(metric, text);

		if (found.start) {
			free(last_line);
			last_line = TAKE(text);
			last = found;
		}
	}
	if (!last_line)
		return error_set(error, -ENOENT, "printed no number that --metric matches");
	return read_number(last_line, last, reading, error);
}
