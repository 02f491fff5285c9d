#include "cli/lsp/channel.h"

#include "api/encode.h"
#include "common/text.h"
#include "common/utf.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

#define LENGTH_FIELD "Content-Length:"
#define HEADER_BYTES_MAX 4096
#define MESSAGE_BYTES_MAX ((size_t)64 << 20)
#define ESCAPE_LENGTH (sizeof("\\u0000") - 1)

void channel_free(struct channel *channel)
{
	buffer_free(&channel->input);
	buffer_free(&channel->output);
}

static void send_message(struct channel *channel, json_t *message)
{
	AUTO_BUFFER struct buffer body = { 0 };

	json_object_set_new(message, "jsonrpc", json_string("2.0"));
	encode_json(&body, message);
	json_decref(message);
	buffer_printf(&channel->output, LENGTH_FIELD " %zu\r\n\r\n", body.size);
	buffer_add(&channel->output, body.data, body.size);
}

void channel_answer(struct channel *channel, const json_t *id, json_t *result)
{
	send_message(channel, json_pack("{s:O?, s:o?}", "id", id, "result", result));
}

void channel_refuse(struct channel *channel, const json_t *id, enum rpc_error code,
		    const char *message)
{
	send_message(channel, json_pack("{s:O?, s:{s:i, s:o}}", "id", id, "error", "code", code,
					"message", value_text(message)));
}

void channel_notify(struct channel *channel, const char *method, json_t *params)
{
	send_message(channel, json_pack("{s:s, s:o*}", "method", method, "params", params));
}

int64_t channel_request(struct channel *channel, const char *method, json_t *params)
{
	send_message(channel, json_pack("{s:I, s:s, s:o*}", "id", (json_int_t)++channel->last_id,
					"method", method, "params", params));
	return channel->last_id;
}

void channel_say(struct channel *channel, enum message_type type, const char *format, ...)
{
	AUTO_BUFFER struct buffer message = { 0 };
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	buffer_add_printable(&message, span_of_text(text));
	channel_notify(channel, type == MESSAGE_LOG ? "window/logMessage" : "window/showMessage",
		       json_pack("{s:i, s:o}", "type", type, "message",
				 value_text(buffer_text(&message))));
}

/* The unit that a \uXXXX at `text` stands for, or -1. */
static long escaped_unit(const char *text)
{
	char digits[5] = { 0 };

	if (!text_starts_with(text, "\\u"))
		return -1;
	for (size_t i = 0; i < 4; i++) {
		if (!isxdigit((unsigned char)text[2 + i]))
			return -1;
		digits[i] = text[2 + i];
	}
	return strtol(digits, NULL, 16);
}

/*
 * An editor's buffer can hold a NUL or half of a surrogate pair, and jansson refuses both. The edit
 * would be lost with the message, so each becomes U+FFFD, which is as wide in UTF-16.
 */
static void mend_escapes(char *text)
{
	while ((text = strchr(text, '\\')) && text[1]) {
		long unit = escaped_unit(text);
		bool is_pair = unit >= 0 && (unit & 0xfc00) == 0xd800 &&
			       (escaped_unit(text + ESCAPE_LENGTH) & 0xfc00) == 0xdc00;

		if (!is_pair && (unit == 0 || (unit > 0 && (unit & 0xf800) == 0xd800)))
			memcpy(text, "\\ufffd",
			       ESCAPE_LENGTH); /* NOLINT(*-null-terminated-result) */
		text += is_pair ? 2 * ESCAPE_LENGTH : 2;
	}
}

static json_t *parse_body(struct channel *channel, struct span body)
{
	AUTO_FREE char *text = text_of_utf8(body);
	json_error_t error;

	mend_escapes(text);

	json_t *message = json_loads(text, JSON_DECODE_ANY, &error);
	if (!message) {
		AUTO_FREE char *cause = xasprintf("the message is not JSON: %s", error.text);

		channel_refuse(channel, NULL, RPC_PARSE_ERROR, cause);
	}
	return message;
}

static bool starts_length_field(struct span text)
{
	return text.size >= strlen(LENGTH_FIELD) &&
	       strncasecmp((const char *)text.data, LENGTH_FIELD, strlen(LENGTH_FIELD)) == 0;
}

/* Takes the header off `rest`. -EAGAIN if it is not whole yet, and -EBADMSG if it has no length. */
static int read_header(struct span *rest, uint64_t *length)
{
	struct span header = span_of(rest->data, MIN(rest->size, HEADER_BYTES_MAX));
	bool has_length = false;
	bool has_field = false;

	for (const uint8_t *end; (end = memchr(header.data, '\n', header.size));) {
		struct span line = { 0 };

		span_take(&header, (size_t)(end - header.data) + 1, &line);

		AUTO_FREE char *copy = text_of_utf8(line);
		if (starts_length_field(line))
			has_length = text_to_u64(text_trim(copy + strlen(LENGTH_FIELD)), INT64_MAX,
						 length);
		if (*text_trim(copy)) {
			has_field = true;
		} else if (has_field) {
			span_skip(rest, (size_t)(header.data - rest->data));
			return has_length ? 0 : -EBADMSG;
		}
	}
	return rest->size >= HEADER_BYTES_MAX ? -EBADMSG : -EAGAIN;
}

/* Drops what comes before the next Content-Length, wherever in a line that is. */
static bool find_header(struct channel *channel)
{
	struct span rest = buffer_span(&channel->input);

	while (rest.size >= strlen(LENGTH_FIELD) && !starts_length_field(rest))
		span_skip(&rest, 1);
	channel->is_lost = !starts_length_field(rest);
	buffer_drop_front(&channel->input, channel->input.size - rest.size);
	return !channel->is_lost;
}

/* False if more input is needed. */
static bool take_message(struct channel *channel, json_t **message)
{
	struct span rest = buffer_span(&channel->input);
	struct span body;
	uint64_t length = 0;
	int result = read_header(&rest, &length);

	if (result == -EAGAIN)
		return false;
	if (result < 0) {
		channel_refuse(channel, NULL, RPC_PARSE_ERROR,
			       "the header has no valid Content-Length");
		channel->is_lost = true;
		buffer_drop_front(&channel->input, 1);
		return true;
	}
	if (length > MESSAGE_BYTES_MAX) {
		channel_refuse(channel, NULL, RPC_INVALID_REQUEST,
			       "the message is larger than 64 MiB");
		channel->is_lost = true;
	} else if (span_take(&rest, length, &body)) {
		*message = parse_body(channel, body);
	} else {
		return false;
	}
	buffer_drop_front(&channel->input, channel->input.size - rest.size);
	return true;
}

json_t *channel_receive(struct channel *channel)
{
	json_t *message = NULL;

	while (!message && (!channel->is_lost || find_header(channel)) &&
	       take_message(channel, &message))
		continue;
	return message;
}
