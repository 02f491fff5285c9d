#include "api/fields.h"

#include "api/encode.h"
#include "common/clock.h"
#include "common/utf.h"

#include <inttypes.h>

struct any_list LIST_OF(const char);

json_t *value_text(const char *text)
{
	AUTO_BUFFER struct buffer repaired = { 0 };

	if (!text)
		return json_null();

	json_t *value = json_string(text);
	if (value)
		return value;
	buffer_add_valid_utf8(&repaired, span_of_text(text));
	return json_string(buffer_text(&repaired));
}

static const void *address_in(const void *row, const struct field *field)
{
	return (const char *)row + field->member.offset;
}

/* Negative for null. */
static int64_t integer_in(const void *row, const struct field *field)
{
	const struct row_member *member = &field->member;
	int64_t number;

	if (member->type == MEMBER_INT64)
		number = *(const int64_t *)address_in(row, field);
	else if (member->type == MEMBER_INT32)
		number = *(const int *)address_in(row, field);
	else
		number = *(const bool *)address_in(row, field);
	if (member->bits)
		return number & member->bits;
	return number == 0 && member->zero_is_null ? NO_VALUE : number;
}

static const char *choice_at(const char *const *choices, int64_t index)
{
	for (int64_t i = 0; choices[i]; i++) {
		if (i == index)
			return choices[i];
	}
	return NULL;
}

bool field_plain_text(struct reader *reader, const struct field *field, const void *row,
		      const char **text)
{
	if (field->member.type == MEMBER_TEXT)
		*text = *(const char *const *)address_in(row, field);
	else if (field->member.name_of)
		*text = field->member.name_of(reader, integer_in(row, field));
	else if (field->type == FIELD_TEXT)
		*text = choice_at(field->choices, integer_in(row, field));
	else
		return false;
	return true;
}

/* With hyphens between the numbers, spreadsheets would take the id for a date. */
static json_t *site_value(const struct site_key *site)
{
	if (!site->target)
		return json_null();
	return json_sprintf("%" PRId64 "_%" PRId64 "_%" PRId64, site->caller, site->target,
			    site->nth);
}

static json_t *integer_value(enum field_type type, int64_t number)
{
	char time[RFC3339_SIZE];

	if (number < 0)
		return json_null();
	switch (type) {
	case FIELD_ID:
		return json_sprintf("%" PRId64, number);
	case FIELD_BOOLEAN:
		return json_boolean(number);
	case FIELD_TIME:
		clock_format(number, time);
		return json_string(time);
	default:
		return json_integer(number);
	}
}

static json_t *texts_value(const struct field *field, const struct texts *texts)
{
	json_t *array =
		texts->count == 0 && field->member.zero_is_null ? json_null() : json_array();

	LIST_FOREACH (text, *texts)
		json_array_append_new(array, value_text(*text));
	return array;
}

static json_t *objects_value(struct reader *reader, const struct field *field,
			     const struct any_list *list)
{
	json_t *array = json_array();

	for (size_t i = 0; i < list->count; i++)
		json_array_append_new(array,
				      fields_object(reader, field->fields,
						    list->items + i * field->member.item_size));
	return array;
}

json_t *field_value(struct reader *reader, const struct field *field, const void *row)
{
	const void *member = address_in(row, field);
	const char *text;

	if (field_plain_text(reader, field, row, &text))
		return value_text(text);
	if (field->member.type == MEMBER_SITE)
		return site_value(member);
	switch (field->type) {
	case FIELD_NUMBER:
		return json_real(*(const double *)member) ?: json_null();
	case FIELD_TEXTS:
		if (field->member.type == MEMBER_TEXTS_POINTER)
			member = *(const void *const *)member;
		return member ? texts_value(field, member) : json_null();
	case FIELD_OBJECT:
		return fields_object(reader, field->fields, *(const void *const *)member);
	case FIELD_OBJECTS:
		return objects_value(reader, field, member);
	default:
		return integer_value(field->type, integer_in(row, field));
	}
}

json_t *fields_object(struct reader *reader, const struct field *fields, const void *row)
{
	json_t *object = row ? json_object() : json_null();

	for (const struct field *field = fields; row && field->name; field++) {
		AUTO_JSON json_t *value = field_value(reader, field, row);

		if (!field->optional || !json_is_null(value))
			json_object_set_nocheck(object, field->name, value);
	}
	return object;
}

static bool write_brief_objects(struct buffer *output, struct reader *reader,
				const struct field *field, const struct any_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		buffer_add_char(output, i == 0 ? '[' : ',');
		fields_write_brief(output, reader, field->fields,
				   list->items + i * field->member.item_size);
	}
	buffer_add_char(output, ']');
	return list->count > 0;
}

/* False if the value is not worth sending. The common types skip the detour through jansson. */
static bool write_brief_value(struct buffer *output, struct reader *reader,
			      const struct field *field, const void *row)
{
	const char *text;

	if (field_plain_text(reader, field, row, &text)) {
		encode_json_text(output, text ?: "");
		return text != NULL;
	}
	if (field->type == FIELD_INTEGER) {
		encode_integer(output, integer_in(row, field));
		return integer_in(row, field) >= 0;
	}
	if (field->type == FIELD_OBJECTS)
		return write_brief_objects(output, reader, field, address_in(row, field));

	AUTO_JSON json_t *value = field_value(reader, field, row);
	if (json_is_null(value) || json_is_false(value) ||
	    (json_is_array(value) && json_array_size(value) == 0))
		return false;
	encode_json(output, value);
	return true;
}

void fields_write_brief(struct buffer *output, struct reader *reader, const struct field *fields,
			const void *row)
{
	bool is_first = true;

	buffer_add_char(output, '{');
	for (const struct field *field = fields; field->name; field++) {
		size_t start = output->size;

		if (field->is_detail)
			continue;
		buffer_add_text(output, is_first ? "\"" : ",\"");
		buffer_add_text(output, field->name);
		buffer_add_text(output, "\":");
		if (write_brief_value(output, reader, field, row))
			is_first = false;
		else
			buffer_truncate(output, start);
	}
	buffer_add_char(output, '}');
}
