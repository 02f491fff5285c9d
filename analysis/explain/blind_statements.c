#include "analysis/explain/blind_statements.h"

#include "analysis/explain/statements.h"

#include <inttypes.h>

static struct blind_step describe_step(struct arena *arena, const struct step *step)
{
	struct blind_step blind = {
		.il_offset = step->code.offset,
		.opcode = step->code.info->name,
		.operand = step->operand && *step->operand ? step->operand : NULL,
		.call = step->call.member ? &step->call : NULL,
	};

	if (step->code.opcode == IL_LDC_I4_S || step->code.opcode == IL_LDC_I4)
		blind.operand = arena_printf(arena, "%" PRId64, step->code.integer);
	return blind;
}

static struct blind_statement describe_statement(struct arena *arena, int64_t method,
						 const struct written_statement *written)
{
	struct blind_statement blind = { method, written->extent, written->is_case_labels,
					 .nested = written->nested };

	LIST_FOREACH (step, written->steps)
		LIST_ADD(arena, blind.steps, describe_step(arena, step));
	return blind;
}

struct blind_statements blind_statements_of_file(struct reader *reader, int64_t file)
{
	struct arena *arena = reader_arena(reader);
	struct ids bodies = bodies_in_file(reader, file);
	struct blind_statements blind = { 0 };

	LIST_FOREACH (id, bodies) {
		const struct stored_body *body = stored_body(reader, *id);
		struct compiled_statements statements = statements_of_body(reader, body, arena);

		LIST_FOREACH (statement, statements)
			if (statement->file == file)
				LIST_ADD(arena, blind,
					 describe_statement(arena, body->method,
							    &statement->written));
	}
	return blind;
}
