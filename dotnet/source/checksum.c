#include "dotnet/source/checksum.h"

#include "common/hash.h"
#include "common/text.h"
#include "common/utf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void add_checksum(struct text_list *checksums, struct span digest)
{
	AUTO_BUFFER struct buffer hex = { 0 };

	buffer_add_hex(&hex, digest);
	if (!text_list_contains(checksums, hex.data))
		text_list_add(checksums, hex.data);
}

static void add_checksums(struct text_list *checksums, struct span content)
{
	uint8_t digest[SHA256_SIZE];

	hash_sha256(content, digest);
	add_checksum(checksums, span_of(digest, SHA256_SIZE));
	hash_sha1(content, digest);
	add_checksum(checksums, span_of(digest, SHA1_SIZE));
}

/* With a NULL `line_end`, each line keeps its own. */
static void add_lines(struct buffer *copy, struct span text, const char *line_end)
{
	const uint8_t *feed;

	while (line_end && text.size > 0 && (feed = memchr(text.data, '\n', text.size))) {
		size_t length = (size_t)(feed - text.data);
		bool has_return = length > 0 && feed[-1] == '\r';

		buffer_add(copy, text.data, length - has_return);
		buffer_add_text(copy, line_end);
		span_skip(&text, length + 1);
	}
	buffer_add(copy, text.data, text.size);
}

static struct text_list list_checksums(struct span content)
{
	static const char *const line_ends[] = { NULL, "\n", "\r\n" };
	AUTO_BUFFER struct buffer room = { 0 };
	struct span text = utf8_of_file(content, &room);
	struct text_list checksums = { 0 };

	add_checksums(&checksums, content);
	for (size_t i = 0; i < ARRAY_LENGTH(line_ends); i++) {
		AUTO_BUFFER struct buffer copy = { 0 };

		buffer_add_text(&copy, BYTE_ORDER_MARK);
		add_lines(&copy, text, line_ends[i]);

		struct span marked = buffer_span(&copy);
		struct span bare = marked;
		span_skip(&bare, strlen(BYTE_ORDER_MARK));
		/* Most files have one kind of line end, and so repeat a variant. */
		if (line_ends[i] && span_equal(bare, text))
			continue;
		if (!span_equal(marked, content))
			add_checksums(&checksums, marked);
		if (!span_equal(bare, content))
			add_checksums(&checksums, bare);
	}
	return checksums;
}

char *source_checksums(struct span content)
{
	AUTO_TEXT_LIST struct text_list checksums = list_checksums(content);
	AUTO_BUFFER struct buffer joined = { 0 };

	for (size_t i = 0; i < checksums.count; i++)
		buffer_printf(&joined, "%s%s", i ? "," : "", checksums.items[i]);
	return buffer_take(&joined);
}

bool source_has_checksum(struct span content, const char *checksum)
{
	AUTO_TEXT_LIST struct text_list checksums = list_checksums(content);

	return text_list_contains(&checksums, checksum);
}
