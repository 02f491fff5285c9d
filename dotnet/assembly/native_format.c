#include "dotnet/assembly/native_format.h"

#include <errno.h>

#define NUMBER_SIZE_MAX 5
#define BLOCK_ELEMENTS 16
#define OFFSET_SIZE_CODE 3
#define NODE_HAS_LEFT 1
#define NODE_HAS_RIGHT 2

/* A number has one byte more than it has low bits set. The value lies above the first clear bit. */
static bool read_number(struct span *in, uint32_t *ret, unsigned *ret_bits)
{
	uint64_t raw;

	if (in->size == 0)
		return false;

	unsigned size = (unsigned)__builtin_ctz(~(unsigned)in->data[0]) + 1;
	if (size > NUMBER_SIZE_MAX || !span_number(in, size, &raw))
		return false;
	*ret = (uint32_t)(raw >> (size == NUMBER_SIZE_MAX ? 8 : size));
	*ret_bits = size == NUMBER_SIZE_MAX ? 32 : 7 * size;
	return true;
}

bool native_unsigned(struct span *in, uint32_t *ret)
{
	unsigned bits;

	return read_number(in, ret, &bits);
}

bool native_signed(struct span *in, int32_t *ret)
{
	uint32_t value;
	unsigned bits;

	if (!read_number(in, &value, &bits))
		return false;

	int64_t sign = INT64_C(1) << (bits - 1);
	*ret = (int32_t)((value ^ sign) - sign);
	return true;
}

/* Both containers start with offsets of 1, 2 or 4 bytes, which count from the first of them. */
static bool offset_at(struct span offsets, uint32_t header, uint64_t index, uint64_t *ret)
{
	size_t size = (size_t)1 << (header & OFFSET_SIZE_CODE);

	return size <= sizeof(uint32_t) && index <= offsets.size / size &&
	       span_skip(&offsets, (size_t)index * size) && span_number(&offsets, size, ret);
}

/* A block is a binary tree over the index's low bits. A node without children names its element. */
static bool block_has(struct span node, uint32_t index, bool *ret)
{
	for (uint32_t bit = BLOCK_ELEMENTS / 2; bit > 0; bit /= 2) {
		struct span left = node;
		uint32_t value;

		if (!native_unsigned(&left, &value))
			return false;
		if (!(value & (index & bit ? NODE_HAS_RIGHT : NODE_HAS_LEFT))) {
			*ret = value == (index % BLOCK_ELEMENTS) << 2;
			return true;
		}
		if (!(index & bit))
			node = left;
		else if (!span_skip(&node, value >> 2))
			return false;
	}
	*ret = true;
	return node.size > 0;
}

bool native_array_has(struct span section, uint32_t index, bool *ret)
{
	uint32_t header;
	uint64_t offset;

	*ret = false;
	if (!native_unsigned(&section, &header))
		return false;
	if (index >= header >> 2)
		return true;
	return offset_at(section, header, index / BLOCK_ELEMENTS, &offset) &&
	       span_skip(&section, offset) && block_has(section, index, ret);
}

/* Each bucket ends where the next begins, so the first offset and the last enclose all entries. */
bool native_table_open(struct span section, struct native_table *ret)
{
	uint8_t header;
	uint64_t first;
	uint64_t end;

	if (!span_u8(&section, &header) || !offset_at(section, header, 0, &first) ||
	    !offset_at(section, header, UINT64_C(1) << (header >> 2), &end) || end < first)
		return false;
	ret->buckets = section;
	return span_slice(section, first, end - first, &ret->entries);
}

/* An entry is a byte of its hash, and the distance to its value from just after that byte. */
int native_table_next(struct native_table *table, struct span *ret)
{
	int32_t distance;

	if (!span_skip(&table->entries, 1))
		return 0;

	int64_t place = table->entries.data - table->buckets.data;
	if (!native_signed(&table->entries, &distance) || place + distance < 0 ||
	    !span_from(table->buckets, (size_t)(place + distance), ret))
		return -EBADMSG;
	return 1;
}
