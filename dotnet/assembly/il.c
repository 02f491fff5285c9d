#include "dotnet/assembly/il.h"

#include "common/memory.h"

#include <errno.h>
#include <string.h>

#define FORMAT_MASK 0x3
#define FORMAT_TINY 0x2
#define FORMAT_FAT 0x3
#define TINY_MAX_STACK 8
#define FAT_HEADER_SIZE 12
#define FAT_MORE_SECTIONS 0x8
#define FAT_INIT_LOCALS 0x10

#define SECTION_HANDLERS 0x01
#define SECTION_FAT 0x40
#define SECTION_MORE 0x80
#define SECTION_HEADER_SIZE 4
#define SECTIONS_MAX 16
#define SMALL_HANDLER_SIZE 12
#define FAT_HANDLER_SIZE 24

#define TWO_BYTE_PREFIX 0xfe

static const struct il_opcode_info opcodes[IL_OPCODE_COUNT] = {
#define OPCODE(id, value, name, operand, flow, pops, pushes)                                       \
	[value] = { name, OPERAND_##operand, FLOW_##flow, pops, pushes },
#include "dotnet/assembly/opcodes.h"
#undef OPCODE
};

/* Extends the body by `size` bytes. */
static bool take_part(struct span bytes, size_t size, struct il_body *body, struct span *part)
{
	size_t offset = body->size;

	body->size += size;
	return span_slice(bytes, offset, size, part);
}

/* For structures whose size is already checked. */
static inline uint32_t next_field(struct span *in, size_t size)
{
	uint64_t value;

	return span_number(in, size, &value) ? (uint32_t)value : 0;
}

/* II.25.4.6 */
struct il_handler il_body_handler(const struct il_body *body, uint32_t index)
{
	size_t size = body->fat_handlers ? FAT_HANDLER_SIZE : SMALL_HANDLER_SIZE;
	size_t offset_size = body->fat_handlers ? 4 : 2;
	size_t length_size = body->fat_handlers ? 4 : 1;
	struct il_handler handler = { 0 };
	struct span in;

	if (!span_slice(body->handlers, index * size, size, &in))
		return handler;
	handler.kind = next_field(&in, offset_size) & 0x7;
	handler.try_offset = next_field(&in, offset_size);
	handler.try_length = next_field(&in, length_size);
	handler.handler_offset = next_field(&in, offset_size);
	handler.handler_length = next_field(&in, length_size);
	if (handler.kind == HANDLER_CATCH)
		handler.catch_type = next_field(&in, 4);
	else if (handler.kind == HANDLER_FILTER)
		handler.filter_offset = next_field(&in, 4);
	return handler;
}

static bool handlers_are_valid(const struct il_body *body)
{
	for (uint32_t i = 0; i < body->n_handlers; i++) {
		struct il_handler handler = il_body_handler(body, i);
		struct span range;

		if (handler.kind > HANDLER_FINALLY && handler.kind != HANDLER_FAULT)
			return false;
		if (!span_slice(body->code, handler.try_offset, handler.try_length, &range) ||
		    !span_slice(body->code, handler.handler_offset, handler.handler_length, &range))
			return false;
		if (handler.filter_offset > handler.handler_offset)
			return false;
	}
	return true;
}

/* II.25.4.5. Like the runtime, this takes the first table of handlers. */
static int parse_sections(struct span bytes, struct il_body *body)
{
	for (unsigned i = 0; i < SECTIONS_MAX; i++) {
		struct span header;
		struct span data;

		body->size = (body->size + 3) & ~(size_t)3;
		if (!take_part(bytes, SECTION_HEADER_SIZE, body, &header))
			return -EAGAIN;

		uint32_t kind = next_field(&header, 1);
		bool fat = kind & SECTION_FAT;
		size_t size = next_field(&header, fat ? 3 : 1);
		size_t handler_size = fat ? FAT_HANDLER_SIZE : SMALL_HANDLER_SIZE;
		if (kind & SECTION_HANDLERS) {
			/* Some compilers leave the header out of the size: both divide alike. */
			body->n_handlers = (uint32_t)(size / handler_size);
			body->fat_handlers = fat;
			if (!take_part(bytes, body->n_handlers * handler_size, body,
				       &body->handlers))
				return -EAGAIN;
			return handlers_are_valid(body) ? 0 : -EBADMSG;
		}
		if (size < SECTION_HEADER_SIZE)
			return -EBADMSG;
		if (!take_part(bytes, size - SECTION_HEADER_SIZE, body, &data))
			return -EAGAIN;
		if (!(kind & SECTION_MORE))
			return 0;
	}
	return -EBADMSG;
}

/* II.25.4.3 */
static int parse_fat_body(struct span bytes, struct il_body *body)
{
	struct span header;

	body->size = 0;
	if (!take_part(bytes, FAT_HEADER_SIZE, body, &header))
		return -EAGAIN;

	uint32_t flags = next_field(&header, 2);
	body->size = (size_t)(flags >> 12) * 4;
	if (body->size < FAT_HEADER_SIZE)
		return -EBADMSG;
	body->init_locals = flags & FAT_INIT_LOCALS;
	body->max_stack = (uint16_t)next_field(&header, 2);

	uint32_t code_size = next_field(&header, 4);
	if (code_size > INT32_MAX)
		return -EBADMSG;
	body->locals = next_field(&header, 4);
	if (!take_part(bytes, code_size, body, &body->code))
		return -EAGAIN;
	return flags & FAT_MORE_SECTIONS ? parse_sections(bytes, body) : 0;
}

int il_parse_body(struct span bytes, struct il_body *ret)
{
	struct span header;

	*ret = (struct il_body){ 0 };
	if (!take_part(bytes, 1, ret, &header))
		return -EAGAIN;

	uint32_t first = next_field(&header, 1);
	if ((first & FORMAT_MASK) == FORMAT_FAT)
		return parse_fat_body(bytes, ret);
	if ((first & FORMAT_MASK) != FORMAT_TINY)
		return -EBADMSG;
	ret->max_stack = TINY_MAX_STACK;
	return take_part(bytes, first >> 2, ret, &ret->code) ? 0 : -EAGAIN;
}

static bool read_opcode(struct span *in, struct il_instruction *instruction)
{
	uint8_t byte;

	if (!span_u8(in, &byte))
		return false;

	unsigned value = byte;
	if (byte == TWO_BYTE_PREFIX) {
		if (!span_u8(in, &byte))
			return false;
		value = 0x100 + byte;
	}
	if (value >= IL_OPCODE_COUNT || !opcodes[value].name)
		return false;
	instruction->opcode = value;
	instruction->info = &opcodes[value];
	return true;
}

static bool read_raw_operand(struct span *in, enum il_operand operand, uint64_t *raw)
{
	static const uint8_t sizes[] = {
		[OPERAND_INT8] = 1,
		[OPERAND_UINT8] = 1,
		[OPERAND_INT32] = 4,
		[OPERAND_INT64] = 8,
		[OPERAND_FLOAT32] = 4,
		[OPERAND_FLOAT64] = 8,
		[OPERAND_VARIABLE8] = 1,
		[OPERAND_VARIABLE16] = 2,
		[OPERAND_BRANCH8] = 1,
		[OPERAND_BRANCH32] = 4,
		[OPERAND_SWITCH... OPERAND_TOKEN] = 4,
	};
	static const uint64_t masks[] = {
		[1] = UINT8_MAX,
		[2] = UINT16_MAX,
		[4] = UINT32_MAX,
		[8] = UINT64_MAX,
	};
	size_t size = sizes[operand];
	struct span ahead = *in;

	if (!span_u64(&ahead, raw))
		return span_number(in, size, raw);
	*raw &= masks[size];
	return span_skip(in, size);
}

static int64_t sign_extend(uint64_t raw, unsigned bits)
{
	int64_t sign = (int64_t)1 << (bits - 1);

	return ((int64_t)raw ^ sign) - sign;
}

static bool set_target(struct span code, int64_t distance, struct il_instruction *instruction)
{
	int64_t target = instruction->next + distance;

	instruction->target = (uint32_t)target;
	return target >= 0 && (uint64_t)target < code.size;
}

static int64_t switch_target(const struct il_instruction *instruction, uint32_t index)
{
	struct span in = instruction->targets;

	if (!span_skip(&in, (size_t)index * 4))
		return instruction->next;
	return instruction->next + sign_extend(next_field(&in, 4), 32);
}

uint32_t il_switch_target(const struct il_instruction *instruction, uint32_t index)
{
	return (uint32_t)switch_target(instruction, index);
}

static bool set_switch(struct span code, uint32_t count, struct il_instruction *instruction)
{
	if (count > code.size / 4 ||
	    !span_slice(code, instruction->next, (size_t)count * 4, &instruction->targets))
		return false;
	instruction->n_targets = count;
	instruction->next += count * 4;

	for (uint32_t i = 0; i < count; i++) {
		int64_t target = switch_target(instruction, i);

		if (target < 0 || (uint64_t)target >= code.size)
			return false;
	}
	return true;
}

static double float_of_bits(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

bool il_decode(struct span code, uint32_t offset, struct il_instruction *ret)
{
	struct span in;
	uint64_t raw;

	*ret = (struct il_instruction){ .offset = offset };
	if (!span_from(code, offset, &in) || !read_opcode(&in, ret) ||
	    !read_raw_operand(&in, ret->info->operand, &raw))
		return false;
	ret->next = (uint32_t)(code.size - in.size);

	if (ret->info->operand == OPERAND_NONE)
		return true;
	if (il_has_token(ret)) {
		ret->token = (uint32_t)raw;
		return true;
	}
	switch (ret->info->operand) {
	case OPERAND_BRANCH8:
		return set_target(code, sign_extend(raw, 8), ret);
	case OPERAND_BRANCH32:
		return set_target(code, sign_extend(raw, 32), ret);
	case OPERAND_SWITCH:
		return set_switch(code, (uint32_t)raw, ret);
	case OPERAND_INT8:
		ret->integer = sign_extend(raw, 8);
		break;
	case OPERAND_INT32:
		ret->integer = sign_extend(raw, 32);
		break;
	case OPERAND_FLOAT32:
		ret->real = float_of_bits((uint32_t)raw);
		break;
	case OPERAND_FLOAT64:
		memcpy(&ret->real, &raw, sizeof(ret->real));
		break;
	default:
		ret->integer = (int64_t)raw;
	}
	return true;
}

bool il_opcode_named(const char *name, struct il_instruction *ret)
{
	for (size_t i = 0; i < ARRAY_LENGTH(opcodes); i++) {
		if (!opcodes[i].name || strcmp(opcodes[i].name, name) != 0)
			continue;
		ret->opcode = (enum il_opcode)i;
		ret->info = &opcodes[i];
		return true;
	}
	return false;
}
