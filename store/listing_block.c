/*
 * A block is one zstd frame. It holds the size of the listings; for each listing, the step from the
 * body before, its size and its bytes; and for each name, its token and its text with a NUL.
 * Numbers are varints.
 */
#include "store/listing_block.h"

#include "common/compress.h"

/* To read one listing, its whole block is unpacked. */
#define BLOCK_SIZE (48U << 10)
/* A method's further tokens are shown as numbers. */
#define NAMES_SIZE_MAX (8U << 20)
/* Above the largest listing with its names. */
#define UNPACKED_SIZE_MAX (64U << 20)

bool listing_block_wants_name(struct listing_block *block, uint32_t token)
{
	bool added;

	if (block->names.size >= NAMES_SIZE_MAX)
		return false;
	map_ensure_id(&block->tokens, token, 0, &added);
	return added;
}

void listing_block_add_name(struct listing_block *block, uint32_t token, const char *name)
{
	buffer_add_varint(&block->names, token);
	buffer_add(&block->names, name, strlen(name) + 1);
}

void listing_block_add(struct listing_block *block, int64_t body, struct span listing)
{
	buffer_add_varint(&block->listings, (uint64_t)(body - block->last_body));
	buffer_add_varint(&block->listings, listing.size);
	buffer_add(&block->listings, listing.data, listing.size);
	block->last_body = body;
}

bool listing_block_is_full(const struct listing_block *block)
{
	return block->listings.size + block->names.size >= BLOCK_SIZE;
}

void listing_block_pack(const struct listing_block *block, struct buffer *packed)
{
	AUTO_BUFFER struct buffer plain = { 0 };

	buffer_add_varint(&plain, block->listings.size);
	buffer_add(&plain, block->listings.data, block->listings.size);
	buffer_add(&plain, block->names.data, block->names.size);
	compress_zstd(buffer_span(&plain), packed);
}

void listing_block_free(struct listing_block *block)
{
	buffer_free(&block->listings);
	buffer_free(&block->names);
	map_free(&block->tokens);
	block->last_body = 0;
}

bool listing_block_unpack(struct span packed, struct buffer *room, struct unpacked_block *ret)
{
	uint64_t size;

	buffer_clear(room);
	if (decompress_zstd(packed, UNPACKED_SIZE_MAX, room) < 0)
		return false;
	*ret = (struct unpacked_block){ .names = buffer_span(room) };
	return span_varint(&ret->names, &size) && span_take(&ret->names, size, &ret->listings);
}

bool listing_block_next(struct unpacked_block *block, struct span *listing)
{
	uint64_t step;
	uint64_t size;

	if (!span_varint(&block->listings, &step) || !span_varint(&block->listings, &size))
		return false;
	block->body = (int64_t)((uint64_t)block->body + step);
	return span_take(&block->listings, size, listing);
}

bool listing_block_next_name(struct unpacked_block *block, uint32_t *token, const char **name)
{
	uint64_t number;

	if (!span_varint(&block->names, &number))
		return false;
	*token = (uint32_t)number;
	return span_text(&block->names, name);
}
