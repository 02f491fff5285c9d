#include "api/encode.h"

#include "common/utf.h"

void encode_integer(struct buffer *output, int64_t integer)
{
	char digits[sizeof("-9223372036854775808")];
	size_t start = sizeof(digits);
	uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;

	do {
		digits[--start] = (char)('0' + rest % 10);
		rest /= 10;
	} while (rest);
	if (integer < 0)
		digits[--start] = '-';
	buffer_add(output, digits + start, sizeof(digits) - start);
}

static bool is_plain_in_json(uint8_t byte)
{
	return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

void encode_json_text(struct buffer *output, const char *text)
{
	struct span rest = span_of_text(text);
	uint32_t character;

	buffer_add_char(output, '"');
	for (;;) {
		size_t plain = 0;

		while (plain < rest.size && is_plain_in_json(rest.data[plain]))
			plain++;
		buffer_add(output, rest.data, plain);
		span_skip(&rest, plain);
		if (!utf8_next(&rest, &character))
			break;
		if (character == '"' || character == '\\')
			buffer_printf(output, "\\%c", (int)character);
		else if (character < 0xa0) /* a control character, which a terminal might obey */
			buffer_printf(output, "\\u%04x", character);
		else
			buffer_add_character(output, character);
	}
	buffer_add_char(output, '"');
}

static bool looks_like_formula(const char *text)
{
	if (*text == '\t' || *text == '\r' || *text == '\n')
		return true;
	text += strspn(text, " ");
	return *text != '\0' && strchr("=+-@", *text);
}

void encode_csv_text(struct buffer *output, const char *text)
{
	/* Some locales split at semicolons or tabs, which would start a new cell. */
	bool quoted = strpbrk(text, ",;\t\"\r\n") != NULL;

	if (quoted)
		buffer_add_char(output, '"');
	if (looks_like_formula(text))
		buffer_add_char(output, '\'');
	while (*text) {
		size_t length = strcspn(text, "\"\033");

		buffer_add_valid_utf8(output, span_of(text, length));
		text += length;
		if (*text)
			buffer_add_text(output, *text++ == '"' ? "\"\"" : "\\x1b");
	}
	if (quoted)
		buffer_add_char(output, '"');
}

static int append_to_buffer(const char *bytes, size_t size, void *output)
{
	buffer_add(output, bytes, size);
	return 0;
}

void encode_json(struct buffer *output, const json_t *value)
{
	if (json_is_string(value))
		encode_json_text(output, json_string_value(value));
	else if (json_is_integer(value))
		encode_integer(output, json_integer_value(value));
	else if (!value || json_is_null(value))
		buffer_add_text(output, "null");
	else
		json_dump_callback(value, append_to_buffer, output,
				   JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
}

void encode_csv(struct buffer *output, const json_t *value)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (!value || json_is_null(value))
		return;
	if (json_is_number(value) || json_is_boolean(value)) {
		encode_json(output, value);
		return;
	}
	if (json_is_string(value)) {
		buffer_add_text(&text, json_string_value(value));
	} else if (json_is_object(value) || json_is_object(json_array_get(value, 0))) {
		encode_json(&text, value);
	} else {
		for (size_t i = 0; i < json_array_size(value); i++) {
			const char *item = json_string_value(json_array_get(value, i));

			buffer_printf(&text, "%s%s", i ? "; " : "", item ? item : "");
		}
	}
	encode_csv_text(output, buffer_text(&text));
}
