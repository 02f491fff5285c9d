/*
 * A table of fields says what a reply holds, and where each value lies in a struct. Every format
 * and the OpenAPI document are made from it:
 *
 *	#define ROW struct stored_build
 *	static const struct field build_fields[] = {
 *		{ "label", AS_TEXT(label), "The build gives itself this version." },
 *		{ 0 },
 *	};
 *	#undef ROW
 */
#pragma once

#include "common/buffer.h"
#include "store/read/code.h"

#include <jansson.h>
#include <math.h>

#define AUTO_JSON CLEANUP(json_decrefp)

/* What users see. Any field may be null. */
enum field_type {
	FIELD_TEXT,
	FIELD_ID, /* a string */
	FIELD_INTEGER,
	FIELD_NUMBER,
	FIELD_BOOLEAN,
	FIELD_TIME,    /* RFC 3339 */
	FIELD_TEXTS,   /* an array of strings */
	FIELD_OBJECT,  /* of `fields`, or of anything if that is NULL */
	FIELD_OBJECTS, /* an array of such objects; `fields` may lead back to its own array */
};

enum member_type {
	MEMBER_OTHER, /* a double, a list or a pointer to a struct, as the field's type implies */
	MEMBER_TEXT,
	MEMBER_INT64,
	MEMBER_INT32,
	MEMBER_BOOL,
	MEMBER_SITE,
	MEMBER_TEXTS_POINTER,
};

/* Filled by the macros below. */
struct row_member {
	size_t offset;
	enum member_type type;
	bool zero_is_null; /* or an empty list */
	unsigned bits;
	size_t item_size;
	const char *(*name_of)(struct reader *reader, int64_t id);
};

struct field {
	const char *name;
	enum field_type type;
	const struct field *fields;
	const char *const *choices; /* every value that a text can have, if they are few */
	struct row_member member;
	const char *description;
	bool in_table;	   /* a column of the text format; with none marked, all are */
	const char *usual; /* such a column is left out if no row has another value than this */
	bool is_detail;	   /* left out of a brief reply */
	bool optional;	   /* left out if null, except from the rows of a list */
};

/* clang-format off */
#define AS_FIELD(kind, m, ...) .type = kind, .member = { .offset = offsetof(ROW, m), \
	.type = _Generic(((ROW *)0)->m, const char *: MEMBER_TEXT, char *: MEMBER_TEXT, \
		 int64_t: MEMBER_INT64, uint64_t: MEMBER_INT64, int: MEMBER_INT32, unsigned: MEMBER_INT32, \
		 bool: MEMBER_BOOL, struct site_key: MEMBER_SITE, \
		 const struct texts *: MEMBER_TEXTS_POINTER, default: MEMBER_OTHER), \
	__VA_ARGS__ }
/* clang-format on */

/* In all of these, a NULL, a negative integer and a NAN are null. */
#define AS_TEXT(m) AS_FIELD(FIELD_TEXT, m)
#define AS_INTEGER(m) AS_FIELD(FIELD_INTEGER, m)
#define AS_NUMBER(m) AS_FIELD(FIELD_NUMBER, m)
#define AS_BOOLEAN(m) AS_FIELD(FIELD_BOOLEAN, m)
/* Whether any of the bits is set. */
#define AS_FLAG(m, mask) AS_FIELD(FIELD_BOOLEAN, m, .bits = (mask))
/* An index into the choices, or one of them as a text. */
#define AS_CHOICE(m, names) .choices = (names), AS_FIELD(FIELD_TEXT, m)
/* The text that a function, such as method_name, gives for a row id. */
#define AS_NAME(m, function) AS_FIELD(FIELD_TEXT, m, .name_of = (function))
#define AS_NAMED_ID(m, function) AS_FIELD(FIELD_ID, m, .name_of = (function))
/* In these three, 0 is null too. An id is a row id, a text or a struct site_key. */
#define AS_ID(m) AS_FIELD(FIELD_ID, m, .zero_is_null = true)
#define AS_POSITIVE(m) AS_FIELD(FIELD_INTEGER, m, .zero_is_null = true)
#define AS_TIME(m) AS_FIELD(FIELD_TIME, m, .zero_is_null = true)
/* Here 0 is the start of 1970, which a trace may claim. */
#define AS_KNOWN_TIME(m) AS_FIELD(FIELD_TIME, m)
/* A struct texts, or a pointer to a constant one. */
#define AS_TEXTS(m) AS_FIELD(FIELD_TEXTS, m)
#define AS_TEXTS_OR_NULL(m) AS_FIELD(FIELD_TEXTS, m, .zero_is_null = true)
/* A pointer to a struct, and a LIST_OF structs. */
#define AS_OBJECT(m, table) .fields = (table), AS_FIELD(FIELD_OBJECT, m)
#define AS_OBJECTS(m, table)                                                                       \
	.fields = (table), AS_FIELD(FIELD_OBJECTS, m, .item_size = sizeof(*((ROW *)0)->m.items))

/* Whether the field is a string that needs no converting. Then `text` gets it, or NULL for null. */
bool field_plain_text(struct reader *reader, const struct field *field, const void *row,
		      const char **text);
/* New values. */
json_t *field_value(struct reader *reader, const struct field *field, const void *row);
json_t *fields_object(struct reader *reader, const struct field *fields, const void *row);
/* Appends a JSON object without its details, and without what is null, false or an empty list. */
void fields_write_brief(struct buffer *output, struct reader *reader, const struct field *fields,
			const void *row);

/* Text that is not UTF-8 is repaired, and NULL gives null. */
json_t *value_text(const char *text);
