/* Compares UTF-8 without regard to letter case, in any script: GRÖ is the start of Größe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The size of the character that both texts start with, in either case; 0 if they differ. */
size_t letter_in_common(const char *a, const char *b);
/* Of the first `size` bytes, which both texts have. */
bool letters_are_alike(const char *a, const char *b, size_t size);
/* How many of the first `size` bytes come before a letter whose case SQLite cannot ignore. */
size_t length_before_foreign_case(const char *text, size_t size);
