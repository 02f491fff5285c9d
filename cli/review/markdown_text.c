#include "cli/review/markdown_text.h"

#include "common/text.h"

#include <ctype.h>
#include <sys/param.h>

size_t markdown_fence_length(const char *text, size_t minimum)
{
	while ((text = strchr(text, '`'))) {
		size_t run = strspn(text, "`");

		minimum = MAX(minimum, run + 1);
		text += run;
	}
	return minimum;
}

void markdown_add_fence(struct buffer *output, size_t length)
{
	while (length-- > 0)
		buffer_add_char(output, '`');
}

void markdown_add_code(struct buffer *output, const char *text, bool in_table)
{
	size_t fence = markdown_fence_length(text, 1);
	const char *padding = fence > 1 ? " " : "";

	markdown_add_fence(output, fence);
	buffer_add_text(output, padding);
	for (; *text; text++) {
		if (in_table && *text == '|')
			buffer_add_char(output, '\\');
		buffer_add_char(output, *text);
	}
	buffer_add_text(output, padding);
	markdown_add_fence(output, fence);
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
void markdown_add_prose(struct buffer *output, const char *text, bool in_table)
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
			markdown_add_code(output, buffer_text(&word), in_table);
		text += length;
		if (*text && *text != ' ')
			buffer_add_char(output, *text++);
		for (; *text == ' '; text++)
			buffer_add_char(output, ' ');
	}
}
