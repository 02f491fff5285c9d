/*
 * A text as the editor has it. The protocol counts from 0, in the units agreed on, and ends lines
 * only at CR and LF. A PDB counts from 1, in UTF-16, and has three more line ends.
 */
#pragma once

#include "cli/lsp/follow.h"
#include "common/buffer.h"

#include <jansson.h>

enum encoding {
	ENCODING_UTF16,
	ENCODING_UTF8,
	ENCODING_UTF32,
};

/* Indexed by enum encoding, with NULL after the last. */
extern const char *const encoding_names[];

/* Set `encoding` and `is_csharp` in a zeroed one. */
struct editor_text {
	enum encoding encoding;
	bool is_csharp;
	struct buffer bytes; /* valid UTF-8 */

	bool is_indexed; /* what follows is up to date */
	struct outlined_text lines;
	struct line_start *starts;
	struct arena arena;
};

void editor_text_set(struct editor_text *text, struct span content);
/* Applies a TextDocumentContentChangeEvent. False if it is malformed. */
bool editor_text_change(struct editor_text *text, const json_t *change);
/* Call it after a change, before reading `lines` or calling the functions below. */
void editor_text_index(struct editor_text *text);
void editor_text_free(struct editor_text *text);

/* A Position and a Range of the protocol. */
json_t *position_to_json(const struct editor_text *text, struct position position);
json_t *extent_to_json(const struct editor_text *text, struct extent extent);
/* The position of a byte, which may lie beyond its line's end. */
json_t *offset_to_json(const struct editor_text *text, int64_t line, size_t offset);
/* False if they are malformed. What lies beyond the text is moved to its end. */
bool position_from_json(const struct editor_text *text, const json_t *json,
			struct position *position);
bool extent_from_json(const struct editor_text *text, const json_t *json, struct extent *extent);
