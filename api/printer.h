/* The text format. Whatever is printed through here is safe on a terminal. */
#pragma once

#include "api/legend.h"
#include "api/route.h"
#include "common/buffer.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GREEN,
	STYLE_RED,
	STYLE_YELLOW,
	STYLE_CYAN,
};

struct printer {
	struct buffer *output;
	bool color;
	struct legend legend; /* of what has been printed */
};

/* Control characters are escaped, line ends and tabs too: end a line with print_line_end. */
void print(struct printer *printer, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void print_line(struct printer *printer, enum style style, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Prints something that the legend then explains. */
void print_term(struct printer *printer, enum style style, enum legend_term term,
		const char *format, ...) PRINTF_LIKE(4, 5);
void print_line_end(struct printer *printer);
/* Wraps at spaces to 100 columns, with `indent` spaces before each line. */
void print_paragraph(struct printer *printer, enum style style, int indent, const char *text);
/* The same on a line that already has `indent` columns. */
void print_paragraph_beside(struct printer *printer, enum style style, int indent,
			    const char *text);
/* A dimmed term, with its meaning in a column of its own: beside it, if it fits in `width`. */
void print_definition(struct printer *printer, int width, const char *term, const char *meaning);
/* An array of objects in aligned columns. */
void print_table(struct printer *printer, const struct field *fields, const json_t *rows);
/* The same without the headings. */
void print_table_rows(struct printer *printer, const struct field *fields, const json_t *rows);
/* An object as "name: value" lines, with tables for its arrays. */
void print_members(struct printer *printer, const struct field *fields, const json_t *object);

/* Green for inlined, red for refused, and so on. */
enum style verdict_style(const char *verdict);

/* An object's member, bearing NULL, absence and the wrong type. */
const char *member_text(const json_t *object, const char *name, const char *if_absent);
int64_t member_integer(const json_t *object, const char *name, int64_t if_absent);
bool member_is_true(const json_t *object, const char *name);

/* Declares `item`, which is each of an array's in turn, and item_index. A non-array has none. */
#define JSON_FOREACH(item, array)                                                                  \
	for (size_t item##_index = 0, item##_end = 0; !item##_end; item##_end = 1)                 \
		for (json_t * (item); ((item) = json_array_get(array, item##_index));              \
		     item##_index++)
