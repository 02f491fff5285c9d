/* Markdown for a pull request's comment or a job's summary. */
#include "cli/review/review.h"
#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

/* A comment on GitHub holds 65,536 characters. The rest is left for what a job adds. */
#define SIZE_LIMIT 60000
#define SUMMARY_LIMIT 20000

static const char *const level_names[] = { "Error", "Warning", "Note" };

/* A fence of at least `minimum` backticks that the text cannot close. */
static size_t fence_length(const char *text, size_t minimum)
{
	while ((text = strchr(text, '`'))) {
		size_t run = strspn(text, "`");

		minimum = MAX(minimum, run + 1);
		text += run;
	}
	return minimum;
}

static void add_fence(struct buffer *output, size_t length)
{
	while (length-- > 0)
		buffer_add_char(output, '`');
}

static void add_code(struct buffer *output, const char *text, bool in_table)
{
	size_t fence = fence_length(text, 1);
	const char *padding = fence > 1 ? " " : "";

	add_fence(output, fence);
	buffer_add_text(output, padding);
	for (; *text; text++) {
		if (in_table && *text == '|')
			buffer_add_char(output, '\\');
		buffer_add_char(output, *text);
	}
	buffer_add_text(output, padding);
	add_fence(output, fence);
}

static bool is_plain_word(const char *word)
{
	size_t quoted = *word == '`' ? strspn(word + 1, "abcdefghijklmnopqrstuvwxyz") : 0;

	/* Advice puts keywords in backticks itself. */
	if (text_equal(word, "->") || (quoted > 0 && text_equal(word + 1 + quoted, "`")))
		return true;
	if (strcasestr(word, "www.") || strcasestr(word, "GH-"))
		return false;
	for (const char *at = word; *at; at++) {
		bool is_inside = at > word && isalnum((unsigned char)at[-1]) &&
				 isalnum((unsigned char)at[1]);

		if (!isalnum((unsigned char)*at) && !strchr(".,;()'\"%-?", *at) &&
		    !(*at == ':' && !at[1]) && !(*at == '_' && is_inside))
			return false;
	}
	return true;
}

/* A word with spaces inside its brackets, such as Map<K, V>.Add(K, V), is one name. */
static size_t word_length(const char *text)
{
	size_t first_space = strcspn(text, " ");
	int depth = 0;

	for (size_t i = 0; text[i]; i++) {
		if (text[i] == ' ' && depth <= 0)
			return i;
		depth += (i > 0 && strchr("(<", text[i])) - (strchr(")>", text[i]) != NULL);
	}
	return depth > 0 ? first_space : strlen(text);
}

static bool is_method_name(const char *word)
{
	return *word && strchr(word + 1, '(');
}

/*
 * Names, and words that could be markup, become code. Backslashes would not do: code hosts find
 * mentions, references and addresses after Markdown has been rendered.
 */
static void add_prose(struct buffer *output, const char *text, bool in_table)
{
	while (*text) {
		size_t length = word_length(text);
		AUTO_BUFFER struct buffer word = { 0 };

		if (length > 1 && strchr(".,;:", text[length - 1]))
			length--;
		buffer_add(&word, text, length);
		if (is_plain_word(buffer_text(&word)) && !is_method_name(buffer_text(&word)))
			buffer_add_text(output, buffer_text(&word));
		else
			add_code(output, buffer_text(&word), in_table);
		text += length;
		if (*text && *text != ' ')
			buffer_add_char(output, *text++);
		for (; *text == ' '; text++)
			buffer_add_char(output, ' ');
	}
}

static void add_line(struct buffer *output, const char *prefix, const char *text)
{
	buffer_add_text(output, prefix);
	add_prose(output, text, false);
	buffer_add_char(output, '\n');
}

static void add_table(struct buffer *output, const struct review_table *table)
{
	buffer_add_char(output, '\n');
	for (size_t i = 0; i < table->rows.count; i++) {
		const struct texts *row = &table->rows.items[i];

		if (i > 0 && output->size > SUMMARY_LIMIT) {
			buffer_printf(output, "\n%zu more rows are left out.\n",
				      table->rows.count - i);
			return;
		}
		LIST_FOREACH (cell, *row) {
			buffer_add_text(output, "| ");
			add_prose(output, *cell, true);
			buffer_add_char(output, ' ');
		}
		buffer_add_text(output, "|\n");
		for (size_t column = 0; i == 0 && column <= row->count; column++)
			buffer_add_text(output, column < row->count ? "|---" : "|\n");
	}
}

static void add_place(struct buffer *output, const char *role, struct place place)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (!place.path)
		return;
	buffer_add_text(&text, place.path);
	if (place.line > 0)
		buffer_printf(&text, ":%" PRId64, place.line);
	buffer_printf(output, "- %s: ", role);
	add_code(output, text.data, false);
	buffer_add_char(output, '\n');
}

static void add_accept_rules(struct buffer *output, struct texts rules)
{
	size_t fence = 3;

	if (rules.count == 0)
		return;
	LIST_FOREACH (rule, rules)
		fence = fence_length(*rule, fence);
	buffer_add_text(output, "\nTo accept it, add this to the file of `--accept`:\n\n");
	add_fence(output, fence);
	buffer_add_text(output, "text\n");
	LIST_FOREACH (rule, rules)
		buffer_printf(output, "%s\n", *rule);
	add_fence(output, fence);
	buffer_add_char(output, '\n');
}

static void add_result(struct buffer *output, const struct review_result *result)
{
	buffer_printf(output, "\n**%s %s.** ", level_names[result->level], result->rule.id);
	add_line(output, "", result->message);
	buffer_add_char(output, '\n');
	add_place(output, "At", result->place);
	LIST_FOREACH (related, result->related)
		add_place(output, related->role, related->place);
	LIST_FOREACH (detail, result->details)
		add_line(output, "- ", *detail);
	add_accept_rules(output, result->accept_rules);
}

static void add_paragraphs(struct buffer *output, const char *prefix, struct texts texts)
{
	LIST_FOREACH (text, texts) {
		if (output->size <= SUMMARY_LIMIT)
			add_line(output, prefix, *text);
	}
}

void write_markdown(const struct review *review, struct buffer *output)
{
	add_line(output, "### Inlining: ", review->headline);
	add_paragraphs(output, "\n> **Warning:** ", review->warnings);
	add_paragraphs(output, "\n", review->facts);
	LIST_FOREACH (table, review->tables)
		add_table(output, table);
	for (size_t i = 0; i < review->results.count; i++) {
		size_t start = output->size;

		add_result(output, &review->results.items[i]);
		if (output->size > SIZE_LIMIT) {
			buffer_truncate(output, start);
			buffer_printf(output,
				      "\n%zu more did not fit in a comment. `inlinewatch %s` lists "
				      "them all.\n",
				      review->results.count - i, review->command);
			return;
		}
	}
}
