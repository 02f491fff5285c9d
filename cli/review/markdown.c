/* Markdown for a pull request's comment or a job's summary. */
#include "cli/review/markdown_text.h"
#include "cli/review/review.h"
#include "common/text.h"

#include <inttypes.h>
#include <sys/param.h>

/* A comment on GitHub holds 65,536 characters. The rest is left for what a job adds. */
#define SIZE_LIMIT 60000
#define SUMMARY_LIMIT 20000

static const char *const level_names[] = { "Error", "Warning", "Note" };

static void add_line(struct buffer *output, const char *prefix, const char *text)
{
	buffer_add_text(output, prefix);
	markdown_add_prose(output, text, false);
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
			markdown_add_prose(output, *cell, true);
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
	markdown_add_code(output, text.data, false);
	buffer_add_char(output, '\n');
}

static void add_accept_rules(struct buffer *output, struct texts rules)
{
	size_t fence = 3;

	if (rules.count == 0)
		return;
	LIST_FOREACH (rule, rules)
		fence = markdown_fence_length(*rule, fence);
	buffer_add_text(output, "\nTo accept it, add this to the file of `--accept`:\n\n");
	markdown_add_fence(output, fence);
	buffer_add_text(output, "text\n");
	LIST_FOREACH (rule, rules)
		buffer_printf(output, "%s\n", *rule);
	markdown_add_fence(output, fence);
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
