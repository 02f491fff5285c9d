/* Lines of files that people edit, and paste into from web pages. */
#pragma once

#include "common/buffer.h"

/*
 * Replaces `line` with a space and the text, less what editors and web pages do to it: odd spaces,
 * invisible marks, and an arrow in one character. What is not UTF-8 becomes U+FFFD.
 */
void typed_line_clean(struct span text, struct buffer *line);
/* Whether typed_line_clean leaves the character as it is. */
bool typed_line_keeps(uint32_t character);
bool typed_line_is_utf8(const char *line);
