/*
 * One input is taken as a packed block of listings, as the inside of one, and as a list of calls:
 * the sizes of its offsets and its layout, and then its three parts.
 */
#include "common/compress.h"
#include "store/call_list.h"
#include "store/listing.h"
#include "store/listing_block.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void ignore_token(uint32_t token, void *context)
{
	(void)token;
	(void)context;
}

static void check_block(struct span packed)
{
	AUTO_BUFFER struct buffer room = { 0 };
	struct unpacked_block block;
	struct span listing;
	const char *name;
	uint32_t token;

	if (!listing_block_unpack(packed, &room, &block))
		return;
	while (listing_block_next(&block, &listing))
		listing_visit_tokens(listing, ignore_token, NULL);
	while (listing_block_next_name(&block, &token, &name))
		require(name + strlen(name) < room.data + room.size);
}

static void check_calls(struct span input)
{
	AUTO_ARENA struct arena arena = { 0 };
	uint8_t sizes[2];
	struct span offsets;
	struct span layout;

	if (span_copy(&input, sizes, sizeof(sizes)) && span_take(&input, sizes[0], &offsets) &&
	    span_take(&input, sizes[1], &layout))
		require(call_list_unpack(offsets, layout, input, &arena).count <= offsets.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUFFER struct buffer packed = { 0 };
	struct span input = span_of(data, size);

	check_block(input);
	compress_zstd(input, &packed);
	check_block(buffer_span(&packed));
	check_calls(input);
	return 0;
}
