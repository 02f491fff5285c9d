/* Keeps users' text from being read as Markdown. */
#pragma once

#include "common/buffer.h"

/* A fence of at least `minimum` backticks that the text cannot close. */
size_t markdown_fence_length(const char *text, size_t minimum);
void markdown_add_fence(struct buffer *output, size_t length);
/* These take one line of text. */
void markdown_add_code(struct buffer *output, const char *text, bool in_table);
void markdown_add_prose(struct buffer *output, const char *text, bool in_table);
