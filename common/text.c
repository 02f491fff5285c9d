#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_is_among(const char *word, const char *names)
{
	while (*names) {
		size_t length = strcspn(names, " ");

		if (strlen(word) == length && strncasecmp(word, names, length) == 0)
			return true;
		names += length + strspn(names + length, " ");
	}
	return false;
}

char *text_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;

	size_t length = strlen(text);
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return text;
}

bool text_to_u64(const char *text, uint64_t maximum, uint64_t *number)
{
	uint64_t value = 0;

	if (!*text)
		return false;
	for (; *text; text++) {
		if (*text < '0' || *text > '9' || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *text - '0', &value))
			return false;
	}
	if (value > maximum)
		return false;
	*number = value;
	return true;
}

const char *path_file_name(const char *path)
{
	const char *name = path;

	for (; *path; path++) {
		if (*path == '/' || *path == '\\')
			name = path + 1;
	}
	return name;
}

void text_list_add(struct text_list *list, const char *text)
{
	ARRAY_RESERVE(list->items, list->capacity, list->count + 2);
	list->items[list->count++] = xstrdup(text);
	list->items[list->count] = NULL;
}

void text_list_add_all(struct text_list *list, const struct text_list *more)
{
	for (size_t i = 0; more && i < more->count; i++)
		text_list_add(list, more->items[i]);
}

bool text_list_contains(const struct text_list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++) {
		if (text_equal(list->items[i], text))
			return true;
	}
	return false;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void text_list_sort(struct text_list *list)
{
	if (list->count > 1)
		qsort(list->items, list->count, sizeof(char *), compare_texts);
}

void text_list_free(struct text_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct text_list){ 0 };
}
