/*
 * One zstd frame. It holds the image's kind, the number of methods and a byte for each; then for
 * each inline, the step from the root before and its callee. Numbers are varints.
 */
#include "store/precompiled_row.h"

#include "common/compress.h"

/* Above a byte for each method that there can be, and eight for each inline. */
#define UNPACKED_SIZE_MAX (32U << 20)

void precompiled_pack(const struct precompiled_code *code, struct buffer *packed)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	uint32_t root = 0;

	buffer_add_varint(&plain, code->kind);
	buffer_add_varint(&plain, code->methods.size);
	buffer_add(&plain, code->methods.data, code->methods.size);
	LIST_FOREACH (item, code->inlines) {
		buffer_add_varint(&plain, item->root - root);
		buffer_add_varint(&plain, item->callee);
		root = item->root;
	}
	compress_zstd(buffer_span(&plain), packed);
}

static bool unpack_inlines(struct span in, struct arena *arena, struct precompiled_code *code)
{
	uint64_t rows = code->methods.size;
	uint64_t root = 0;
	uint64_t callee;
	uint64_t step;

	while (in.size > 0) {
		if (!span_varint(&in, &step) || !span_varint(&in, &callee) || step > rows - root ||
		    callee > rows || code->inlines.count == PRECOMPILED_INLINES_MAX)
			return false;
		root += step;
		LIST_ADD(arena, code->inlines,
			 (struct precompiled_inline){ (uint32_t)root, (uint32_t)callee });
	}
	return true;
}

bool precompiled_unpack(struct span packed, struct arena *arena, struct precompiled_code *ret)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	struct span methods;
	uint64_t kind;
	uint64_t rows;

	if (decompress_zstd(packed, UNPACKED_SIZE_MAX, &plain) < 0)
		return false;

	struct span in = buffer_span(&plain);
	if (!span_varint(&in, &kind) || kind > IMAGE_IN_COMPOSITE || !span_varint(&in, &rows) ||
	    !span_take(&in, rows, &methods))
		return false;
	*ret = (struct precompiled_code){
		.kind = (enum image_kind)kind,
		.methods = span_of(arena_memdup(arena, methods.data, methods.size), methods.size),
	};
	return unpack_inlines(in, arena, ret);
}
