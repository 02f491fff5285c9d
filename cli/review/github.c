/* The workflow commands from which GitHub Actions makes annotations. */
#include "cli/review/review.h"
#include "common/utf.h"

#include <inttypes.h>

/* The runner keeps this many annotations of each level from one step, and cuts longer messages. */
#define ANNOTATIONS_MAX 10
#define MESSAGE_MAX 4096

static const char *const commands[] = { "error", "warning", "notice" };

static void add_escaped(struct buffer *output, const char *text, size_t limit, const char *special)
{
	size_t length = utf8_prefix_length(text, limit);

	for (size_t i = 0; i < length; i++) {
		if (strchr(special, text[i]))
			buffer_printf(output, "%%%02X", (unsigned char)text[i]);
		else
			buffer_add_char(output, text[i]);
	}
}

static void add_place(struct buffer *output, struct place place)
{
	buffer_add_text(output, "file=");
	add_escaped(output, place.path, MESSAGE_MAX, "%\r\n:,");
	if (place.line > 0)
		buffer_printf(output, ",line=%" PRId64, place.line);
	if (place.column > 0)
		buffer_printf(output, ",col=%" PRId64, place.column);
	if (place.column > 0 && place.end_column > place.column)
		buffer_printf(output, ",endColumn=%" PRId64, place.end_column - 1);
	buffer_add_char(output, ',');
}

static void add_message(struct buffer *output, const char *text)
{
	buffer_add_text(output, "::");
	add_escaped(output, text, MESSAGE_MAX, "%\r\n");
	buffer_add_char(output, '\n');
}

static void annotate(struct buffer *output, const struct review_result *result)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_printf(output, "::%s ", commands[result->level]);
	if (result->place.path)
		add_place(output, result->place);
	buffer_printf(output, "title=%s %s", result->rule.id, result->rule.name);
	result_add_lines(result, &text);
	add_message(output, text.data);
}

/* One annotation says what the whole comes to, and it comes first so that it is kept. */
static void add_summary(struct buffer *output, const struct review *review, enum level level,
			size_t left_out)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_printf(&text, "%s.", review->headline);
	if (left_out > 0)
		buffer_printf(&text,
			      " GitHub has no room for %zu of the annotations; --format "
			      "markdown and sarif hold more.",
			      left_out);
	LIST_FOREACH (warning, review->warnings)
		buffer_printf(&text, "\n%s", *warning);
	LIST_FOREACH (fact, review->facts)
		buffer_printf(&text, "\n%s", *fact);
	buffer_printf(output, "::%s title=inlinewatch %s", commands[level], review->command);
	add_message(output, text.data);
}

void write_github(const struct review *review, struct buffer *output)
{
	enum level summary_level = review->warnings.count > 0 ? LEVEL_WARNING : LEVEL_NOTE;
	AUTO_BUFFER struct buffer annotations = { 0 };
	size_t counts[LEVEL_COUNT] = { 0 };
	size_t left_out = 0;

	counts[summary_level]++;
	LIST_FOREACH (result, review->results) {
		if (counts[result->level]++ < ANNOTATIONS_MAX)
			annotate(&annotations, result);
		else
			left_out++;
	}
	add_summary(output, review, summary_level, left_out);
	buffer_add_text(output, buffer_text(&annotations));
}
