/* Small operations on C strings. */
#pragma once

#include "common/memory.h"

#include <stdint.h>

/* Either may be NULL, which equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `word` is one of `names`, which spaces separate, in any letter case. */
bool text_is_among(const char *word, const char *names);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
/* The whole text must be decimal digits, and the number at most `maximum`. */
bool text_to_u64(const char *text, uint64_t maximum, uint64_t *number);
/* What follows the last slash or backslash: traces and PDBs come from Windows too. */
const char *path_file_name(const char *path);

/* Owned strings. A zeroed list is empty; a NULL follows the last item of any other. */
struct text_list {
	char **items;
	size_t count;
	size_t capacity;
};

#define AUTO_TEXT_LIST CLEANUP(text_list_free)

/* Adds a copy. */
void text_list_add(struct text_list *list, const char *text);
/* `more` may be NULL. */
void text_list_add_all(struct text_list *list, const struct text_list *more);
bool text_list_contains(const struct text_list *list, const char *text);
void text_list_sort(struct text_list *list);
void text_list_free(struct text_list *list);
