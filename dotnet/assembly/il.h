/* Method bodies and their instructions (ECMA-335 II.25.4 and III). Everything borrows its input. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/span.h"

/* A two-byte opcode FE xx has the value 0x100 + xx. */
enum il_opcode {
#define OPCODE(id, value, name, operand, flow, pops, pushes) IL_##id = (value),
#include "dotnet/assembly/opcodes.h"
#undef OPCODE
	IL_OPCODE_COUNT,
};

enum il_operand {
	OPERAND_NONE,
	OPERAND_INT8,
	OPERAND_UINT8,
	OPERAND_INT32,
	OPERAND_INT64,
	OPERAND_FLOAT32,
	OPERAND_FLOAT64,
	OPERAND_VARIABLE8, /* an argument's or a local's number */
	OPERAND_VARIABLE16,
	OPERAND_BRANCH8,
	OPERAND_BRANCH32,
	OPERAND_SWITCH,
	/* Tokens, from here on. */
	OPERAND_METHOD,
	OPERAND_FIELD,
	OPERAND_TYPE,
	OPERAND_STRING,
	OPERAND_SIGNATURE,
	OPERAND_TOKEN,
};

enum il_flow {
	FLOW_NEXT,
	FLOW_PREFIX,
	FLOW_CALL,	  /* call, calli, callvirt, newobj */
	FLOW_BRANCH,	  /* br, leave */
	FLOW_CONDITIONAL, /* switch too */
	FLOW_RETURN,	  /* ret, jmp, endfinally, endfilter */
	FLOW_THROW,
};

#define IL_VARIES (-1) /* by the signature */

struct il_opcode_info {
	const char *name; /* ldc.i4.s */
	enum il_operand operand;
	enum il_flow flow;
	int8_t pops;
	int8_t pushes;
};

struct il_instruction {
	uint32_t offset;
	uint32_t next; /* the offset after it */
	enum il_opcode opcode;
	const struct il_opcode_info *info;
	union {
		int64_t integer; /* also a variable's number */
		double real;
		uint32_t token;
		uint32_t target;    /* of a branch: an offset within the code */
		uint32_t n_targets; /* of a switch */
	};
	struct span targets; /* for il_switch_target() */
};

enum il_handler_kind {
	HANDLER_CATCH = 0,
	HANDLER_FILTER = 1,
	HANDLER_FINALLY = 2,
	HANDLER_FAULT = 4,
};

struct il_handler {
	enum il_handler_kind kind;
	uint32_t try_offset;
	uint32_t try_length;
	uint32_t handler_offset;
	uint32_t handler_length;
	uint32_t catch_type;	/* a token; else 0 */
	uint32_t filter_offset; /* the filter runs up to handler_offset; else 0 */
};

struct il_body {
	struct span code; /* its length is the "IL size" of the runtime's events */
	uint32_t locals;  /* a StandAloneSig token, or 0 */
	uint16_t max_stack;
	bool init_locals;
	uint32_t n_handlers;
	bool fat_handlers;
	struct span handlers;
	size_t size; /* with header and handlers */
};

/* `bytes` starts at the header, and may run past the body. -EAGAIN if it ends too early, with
 * ret->size set to a larger length worth trying; -EBADMSG if malformed. After success, every
 * handler lies within the code. */
int il_parse_body(struct span bytes, struct il_body *ret);
struct il_handler il_body_handler(const struct il_body *body, uint32_t index);

/* Decodes the instruction at `offset`. False at the end of the code, and for an unknown opcode, a
 * cut operand or a branch out of the code. A prefix is an instruction of its own.
 *
 *	for (uint32_t at = 0; il_decode(code, at, &instruction); at = instruction.next) */
bool il_decode(struct span code, uint32_t offset, struct il_instruction *ret);
/* Sets only the opcode and its info. False for an unknown name. */
bool il_opcode_named(const char *name, struct il_instruction *ret);
uint32_t il_switch_target(const struct il_instruction *instruction, uint32_t index);

static inline bool il_has_token(const struct il_instruction *instruction)
{
	return instruction->info->operand >= OPERAND_METHOD;
}
