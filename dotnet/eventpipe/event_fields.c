#include "dotnet/eventpipe/event_fields.h"

#include "common/clock.h"
#include "common/utf.h"

#include <inttypes.h>
#include <math.h>

#define TAG_OPCODE 1
#define TAG_FIELDS 2
#define EXACT_INTEGER_MAX ((int64_t)1 << 53)
#define FILETIME_UNIX_EPOCH 11644473600 /* in seconds since 1601 */
#define FIELDS_MAX 4096
#define VALUES_MAX 100000 /* in one event; an array of empty objects takes no bytes */

/* System.TypeCode, and two more. */
enum type_code {
	TYPE_OBJECT = 1,
	TYPE_BOOLEAN = 3,
	TYPE_CHAR,
	TYPE_INT8,
	TYPE_UINT8,
	TYPE_INT16,
	TYPE_UINT16,
	TYPE_INT32,
	TYPE_UINT32,
	TYPE_INT64,
	TYPE_UINT64,
	TYPE_SINGLE,
	TYPE_DOUBLE,
	TYPE_DECIMAL,
	TYPE_TIME,
	TYPE_GUID,
	TYPE_STRING,
	TYPE_ARRAY,
};

struct event_field {
	const char *name;
	uint32_t type;
	struct event_field *inner; /* an object's fields, or an array's element */
	struct event_field *next;
};

struct schema_parser {
	struct arena *arena;
	bool is_extended; /* the layout of version 5, which has arrays */
	unsigned n_fields;
};

struct value_reader {
	struct span in;
	/* EventSource.Write describes its fields like any other event, but writes a boolean in one
	 * byte and a decimal as a double. */
	bool is_compact;
	unsigned n_values;
};

static bool parse_fields(struct schema_parser *parser, struct span *in, int depth,
			 struct event_field **first);

static bool parse_name(struct schema_parser *parser, struct span *in, struct event_field *field)
{
	struct span units;

	if (!span_utf16z(in, &units))
		return false;
	field->name = arena_text_of_utf16(parser->arena, units);
	return true;
}

static bool parse_type(struct schema_parser *parser, struct span *in, int depth,
		       struct event_field *field)
{
	if (depth > EVENT_FIELDS_DEPTH_MAX || ++parser->n_fields > FIELDS_MAX ||
	    !span_u32(in, &field->type))
		return false;
	if (field->type == TYPE_OBJECT)
		return parse_fields(parser, in, depth + 1, &field->inner);
	if (field->type != TYPE_ARRAY)
		return true;
	field->inner = arena_alloc(parser->arena, sizeof(*field));
	return parser->is_extended && parse_type(parser, in, depth + 1, field->inner);
}

static bool parse_field(struct schema_parser *parser, struct span *in, int depth,
			struct event_field *field)
{
	struct span description;
	uint32_t size;

	if (!parser->is_extended)
		return parse_type(parser, in, depth, field) && parse_name(parser, in, field);
	return span_u32(in, &size) && size >= sizeof(size) &&
	       span_take(in, size - sizeof(size), &description) &&
	       parse_name(parser, &description, field) &&
	       parse_type(parser, &description, depth, field);
}

static bool parse_fields(struct schema_parser *parser, struct span *in, int depth,
			 struct event_field **first)
{
	struct event_field **link = first;
	uint32_t count;

	*first = NULL;
	if (!span_u32(in, &count))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		*link = arena_alloc(parser->arena, sizeof(**link));
		if (!parse_field(parser, in, depth, *link))
			return false;
		link = &(*link)->next;
	}
	return true;
}

static bool parse_tag(struct schema_parser *parser, struct span *in, struct event_schema *schema)
{
	struct span content;
	uint32_t size;
	uint8_t tag;
	uint8_t opcode;

	if (!span_u32(in, &size) || !span_u8(in, &tag) || !span_take(in, size, &content))
		return false;
	if (tag == TAG_OPCODE && span_u8(&content, &opcode))
		schema->opcode = opcode;
	return tag != TAG_FIELDS || parse_fields(parser, &content, 0, &schema->fields);
}

void event_schema_parse(const struct event_type *type, struct arena *arena,
			struct event_schema *schema)
{
	struct schema_parser parser = { .arena = arena };
	struct span in = type->description;

	*schema = (struct event_schema){ .opcode = -1 };
	if (in.size > 0)
		schema->is_damaged = !parse_fields(&parser, &in, 0, &schema->fields);
	parser.is_extended = true;
	while (in.size > 0 && !schema->is_damaged)
		schema->is_damaged = !parse_tag(&parser, &in, schema);
}

static json_t *text_value(struct span units)
{
	AUTO_FREE char *text = text_of_utf16(units);

	return json_string(text);
}

static json_t *read_integer(struct span *in, uint32_t type)
{
	size_t size = (size_t)1 << ((type - TYPE_INT8) / 2);
	uint64_t sign_bit = (uint64_t)1 << (size * 8 - 1);
	bool is_signed = (type - TYPE_INT8) % 2 == 0;
	uint64_t bits;
	int64_t value;

	if (!span_number(in, size, &bits))
		return NULL;
	if (!is_signed && bits > EXACT_INTEGER_MAX)
		return json_sprintf("%" PRIu64, bits);
	value = (int64_t)(is_signed ? (bits ^ sign_bit) - sign_bit : bits);
	if (value > EXACT_INTEGER_MAX || value < -EXACT_INTEGER_MAX)
		return json_sprintf("%" PRId64, value);
	return json_integer(value);
}

static json_t *real_value(double number)
{
	if (isfinite(number))
		return json_real(number);
	if (isnan(number))
		return json_string("NaN");
	return json_string(number > 0 ? "Infinity" : "-Infinity");
}

static json_t *read_single(struct span *in)
{
	uint32_t bits;
	float number;

	if (!span_u32(in, &bits))
		return NULL;
	memcpy(&number, &bits, sizeof(number));
	return real_value(number);
}

static json_t *read_double(struct span *in)
{
	uint64_t bits;
	double number;

	if (!span_u64(in, &bits))
		return NULL;
	memcpy(&number, &bits, sizeof(number));
	return real_value(number);
}

/* A sign, a power of ten to divide by, and 96 bits. */
static json_t *read_decimal(struct span *in)
{
	uint32_t flags;
	uint32_t high;
	uint64_t low;
	long double number;

	if (!span_u32(in, &flags) || !span_u32(in, &high) || !span_u64(in, &low))
		return NULL;
	number = (long double)high * 0x1p64L + (long double)low;
	for (unsigned scale = (flags >> 16) & 0xff; scale > 0; scale--)
		number /= 10;
	return real_value((double)(flags >> 31 ? -number : number));
}

static json_t *read_time(struct span *in)
{
	char text[RFC3339_SIZE];
	uint64_t filetime;
	int64_t time;

	if (!span_u64(in, &filetime))
		return NULL;
	time = (int64_t)(filetime / 10) - FILETIME_UNIX_EPOCH * SECOND;
	if (time < 0)
		return json_sprintf("FILETIME %" PRIu64, filetime);
	clock_format(time, text);
	return json_string(text);
}

static json_t *read_guid(struct span *in)
{
	const unsigned node_bits = 48;
	uint32_t first;
	uint16_t second;
	uint16_t third;
	uint64_t rest;

	if (!span_u32(in, &first) || !span_u16(in, &second) || !span_u16(in, &third) ||
	    !span_u64(in, &rest))
		return NULL;
	rest = __builtin_bswap64(rest);
	return json_sprintf("%08" PRIx32 "-%04x-%04x-%04" PRIx64 "-%012" PRIx64, first, second,
			    third, rest >> node_bits, rest & (((uint64_t)1 << node_bits) - 1));
}

static json_t *read_value(struct value_reader *reader, const struct event_field *field);

static json_t *read_object(struct value_reader *reader, const struct event_field *fields)
{
	json_t *object = json_object();

	for (const struct event_field *field = fields; field; field = field->next) {
		json_t *value = read_value(reader, field);
		/* EventSource.Write wraps its fields in a nameless object. */
		bool is_wrapper = field->type == TYPE_OBJECT && field->name[0] == '\0';

		if (!value) {
			json_decref(object);
			return NULL;
		}
		if (is_wrapper)
			json_object_update_new(object, value);
		else
			json_object_set_new(object, field->name, value);
	}
	return object;
}

static json_t *read_array(struct value_reader *reader, const struct event_field *element)
{
	json_t *array;
	uint16_t count;

	if (!span_u16(&reader->in, &count))
		return NULL;
	array = json_array();
	for (unsigned i = 0; i < count; i++) {
		if (json_array_append_new(array, read_value(reader, element)) < 0) {
			json_decref(array);
			return NULL;
		}
	}
	return array;
}

static json_t *read_value(struct value_reader *reader, const struct event_field *field)
{
	struct span *in = &reader->in;
	struct span units;
	uint64_t bits;

	if (++reader->n_values > VALUES_MAX)
		return NULL;
	switch (field->type) {
	case TYPE_OBJECT:
		return read_object(reader, field->inner);
	case TYPE_ARRAY:
		return read_array(reader, field->inner);
	case TYPE_BOOLEAN:
		return span_number(in, reader->is_compact ? 1 : 4, &bits) ? json_boolean(bits)
									  : NULL;
	case TYPE_CHAR:
		return span_take(in, 2, &units) ? text_value(units) : NULL;
	case TYPE_STRING:
		return span_utf16z(in, &units) ? text_value(units) : NULL;
	case TYPE_INT8 ... TYPE_UINT64:
		return read_integer(in, field->type);
	case TYPE_SINGLE:
		return read_single(in);
	case TYPE_DOUBLE:
		return read_double(in);
	case TYPE_DECIMAL:
		return reader->is_compact ? read_double(in) : read_decimal(in);
	case TYPE_TIME:
		return read_time(in);
	case TYPE_GUID:
		return read_guid(in);
	default:
		return NULL;
	}
}

static json_t *read_exactly(const struct event_schema *schema, struct span payload, bool is_compact)
{
	struct value_reader reader = { .in = payload, .is_compact = is_compact };
	json_t *object = read_object(&reader, schema->fields);

	if (reader.in.size == 0)
		return object;
	json_decref(object);
	return NULL;
}

json_t *event_fields_decode(const struct event_schema *schema, struct span payload)
{
	json_t *object;

	if (schema->is_damaged)
		return NULL;
	object = read_exactly(schema, payload, false);
	return object ? object : read_exactly(schema, payload, true);
}
