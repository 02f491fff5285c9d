/* One input is a method body, from its header on. It needs no seeds. */
#include "dotnet/assembly/il.h"

#include <errno.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void check_code(struct span code)
{
	struct il_instruction instruction;

	for (uint32_t at = 0; il_decode(code, at, &instruction); at = instruction.next) {
		enum il_operand operand = instruction.info->operand;

		require(instruction.next > at && instruction.next <= code.size);
		if (operand == OPERAND_BRANCH8 || operand == OPERAND_BRANCH32)
			require(instruction.target < code.size);
		for (uint32_t i = 0; operand == OPERAND_SWITCH && i < instruction.n_targets; i++)
			require(il_switch_target(&instruction, i) < code.size);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct il_body body;
	int result = il_parse_body(span_of(data, size), &body);

	check_code(span_of(data, size));
	require(result != -EAGAIN || body.size > size);
	if (result < 0)
		return 0;

	require(body.size <= size);
	check_code(body.code);
	for (uint32_t i = 0; i < body.n_handlers; i++) {
		struct il_handler handler = il_body_handler(&body, i);

		require((uint64_t)handler.try_offset + handler.try_length <= body.code.size);
		require((uint64_t)handler.handler_offset + handler.handler_length <=
			body.code.size);
	}
	return 0;
}
