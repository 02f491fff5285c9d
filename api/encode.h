/* Single values in JSON and CSV. */
#pragma once

#include "common/buffer.h"

#include <jansson.h>

void encode_integer(struct buffer *output, int64_t integer);
/* Text that is not UTF-8 is repaired in both of these. */
void encode_json_text(struct buffer *output, const char *text);
/* RFC 4180. An apostrophe goes before text that a spreadsheet would take for a formula. */
void encode_csv_text(struct buffer *output, const char *text);
/* NULL stands for null in both of these. */
void encode_json(struct buffer *output, const json_t *value);
/* Null is empty, an array of strings is joined by "; ", and other structures are JSON. */
void encode_csv(struct buffer *output, const json_t *value);
