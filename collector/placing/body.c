#include "collector/placing/body.h"

#include "collector/placing/substitutes.h"

static uint32_t declared_flags(const struct method *method)
{
	static const struct {
		uint16_t declared;
		uint32_t flag;
	} implementation[] = {
		{ METHOD_IMPL_NO_INLINING, BODY_NO_INLINING },
		{ METHOD_IMPL_AGGRESSIVE_INLINING, BODY_AGGRESSIVE_INLINING },
		{ METHOD_IMPL_SYNCHRONIZED, BODY_SYNCHRONIZED },
		{ METHOD_IMPL_AGGRESSIVE_OPTIMIZATION, BODY_AGGRESSIVE_OPTIMIZATION },
		{ METHOD_IMPL_NO_OPTIMIZATION, BODY_NO_OPTIMIZATION },
	};
	uint32_t flags = method->is_intrinsic ? BODY_INTRINSIC : 0;

	for (size_t i = 0; i < ARRAY_LENGTH(implementation); i++) {
		if (method->implementation_flags & implementation[i].declared)
			flags |= implementation[i].flag;
	}
	return method_is_overridable(method) ? flags | BODY_VIRTUAL : flags;
}

static bool branches_backward(const struct il_instruction *instruction)
{
	enum il_operand operand = instruction->info->operand;

	if (operand == OPERAND_BRANCH8 || operand == OPERAND_BRANCH32)
		return instruction->target <= instruction->offset;
	for (uint32_t i = 0; operand == OPERAND_SWITCH && i < instruction->n_targets; i++) {
		if (il_switch_target(instruction, i) <= instruction->offset)
			return true;
	}
	return false;
}

/* False if the IL is damaged. */
static bool scan_code(struct body *body)
{
	struct il_instruction instruction;
	uint32_t flags = BODY_NEVER_RETURNS;
	uint32_t at = 0;

	for (; il_decode(body->il.code, at, &instruction); at = instruction.next) {
		if (instruction.opcode == IL_RET || instruction.opcode == IL_JMP)
			flags &= ~(uint32_t)BODY_NEVER_RETURNS;
		else if (instruction.opcode == IL_LOCALLOC)
			flags |= BODY_HAS_LOCALLOC;
		else if (instruction.info->flow == FLOW_CALL)
			body->call_count++;
		else if (branches_backward(&instruction))
			flags |= BODY_HAS_LOOP;
	}
	if (at == 0 || at != body->il.code.size)
		return false;
	for (uint32_t i = 0; i < body->il.n_handlers; i++) {
		enum il_handler_kind kind = il_body_handler(&body->il, i).kind;

		flags |= kind == HANDLER_CATCH || kind == HANDLER_FILTER ? BODY_HAS_CATCH
									 : BODY_HAS_FINALLY;
	}
	body->facts.flags |= flags;
	return true;
}

struct body *body_of(struct domain *domain, struct method *method)
{
	if (method->body)
		return method->body;
	struct body *body = method->body = arena_alloc(&domain->arena, sizeof(*body));

	if (!method_is_defined(method))
		return body;
	body->facts.flags = declared_flags(method);
	if (assembly_method_body(method->public.module->assembly, method->public.token,
				 &body->il)) {
		body->size_in_file = (uint32_t)body->il.code.size;
		substitute_body(domain, method, &body->il);
		body->facts.has_il = scan_code(body);
	}
	if (body->facts.has_il)
		body->facts.il_size = (uint32_t)body->il.code.size;
	if (!body->facts.has_il || body->facts.il_size > BODY_IL_MAX)
		body->call_count = 0;
	return body;
}

uint32_t instruction_variable(const struct il_instruction *instruction)
{
	if (instruction->info->operand != OPERAND_NONE)
		return (uint32_t)instruction->integer;
	/* ldarg.0 to stloc.3 are three runs of four. */
	return (uint32_t)(instruction->opcode - IL_LDARG_0) % 4;
}

static uint64_t variable_bit(const struct il_instruction *instruction)
{
	uint32_t number = instruction_variable(instruction);

	return number < TRACKED_VARIABLES ? UINT64_C(1) << number : 0;
}

static void note_variable_use(struct body *body, const struct il_instruction *instruction,
			      uint64_t *stored_locals)
{
	switch (instruction->opcode) {
	case IL_STARG:
	case IL_STARG_S:
	case IL_LDARGA:
	case IL_LDARGA_S:
		body->changed_arguments |= variable_bit(instruction);
		break;
	case IL_STLOC_0 ... IL_STLOC_3:
	case IL_STLOC:
	case IL_STLOC_S:
		body->changed_locals |= *stored_locals & variable_bit(instruction);
		*stored_locals |= variable_bit(instruction);
		break;
	case IL_LDLOCA:
	case IL_LDLOCA_S:
		body->changed_locals |= variable_bit(instruction);
		break;
	default:
		break;
	}
}

static uint32_t dispatch_flags(const struct method *target, enum il_opcode opcode, bool constrained)
{
	uint32_t flags = constrained ? CALL_CONSTRAINED : 0;

	if (opcode == IL_NEWOBJ)
		flags |= CALL_NEWOBJ;
	if (target->is_intrinsic)
		flags |= CALL_INTRINSIC;
	if (!target->type || (opcode != IL_CALLVIRT && !constrained))
		return flags;
	if (target->type->is_delegate && strcmp(target->name, "Invoke") == 0)
		return flags | CALL_DELEGATE;
	if (method_is_overridable(target))
		flags |= target->type->is_interface ? CALL_VIRTUAL | CALL_INTERFACE : CALL_VIRTUAL;
	return flags;
}

static struct code_call describe_call(struct domain *domain, struct module *module,
				      const struct il_instruction *instruction, bool constrained)
{
	const struct operand *operand = operand_of_token(domain, module, instruction->token);
	struct method *target = operand ? operand->target : method_of_texts(domain, "?", "?", "?");

	if (target->mark != domain->mark) {
		target->mark = domain->mark;
		target->marked_calls = 0;
	}
	return (struct code_call){
		.target = &target->public,
		.il_offset = instruction->offset,
		.nth = ++target->marked_calls,
		.flags = dispatch_flags(target, instruction->opcode, constrained),
	};
}

static void list_calls(struct domain *domain, struct module *module, struct body *body)
{
	struct il_instruction instruction;
	uint64_t stored_locals = 0;
	uint32_t count = 0;
	bool constrained = false;

	domain->mark++;
	body->calls = arena_alloc(&domain->arena, body->call_count * sizeof(struct code_call));
	for (uint32_t i = 0; i < body->block_count; i++) {
		struct block *block = &body->blocks[i];

		block->first_call = count;
		for (uint32_t at = block->start;
		     at < block->end && il_decode(body->il.code, at, &instruction);
		     at = instruction.next) {
			if (instruction.info->flow == FLOW_CALL) {
				body->calls[count] =
					describe_call(domain, module, &instruction, constrained);
				body->calls[count++].flags |= block->call_flags;
			}
			constrained = instruction.opcode == IL_CONSTRAINED ||
				      (constrained && instruction.info->flow == FLOW_PREFIX);
			note_variable_use(body, &instruction, &stored_locals);
		}
		block->call_end = count;
	}
}

static void list_locals(struct domain *domain, struct module *module, struct body *body)
{
	const struct metadata *metadata = module_metadata(module);
	struct sig_list locals;

	if (!metadata_has(metadata, TABLE_STANDALONE_SIG, body->il.locals) ||
	    !signature_parse_list(
		    metadata_blob(metadata, body->il.locals, COL_STANDALONE_SIG_SIGNATURE),
		    &domain->scratch, &locals))
		return;
	body->local_count = locals.count;
	body->locals = arena_alloc(&domain->arena, locals.count * sizeof(struct term *));
	for (uint32_t i = 0; i < locals.count; i++)
		body->locals[i] = term_of_signature(domain, module, &locals.types[i]);
}

struct body *body_with_calls(struct domain *domain, struct method *method)
{
	struct body *body = body_of(domain, method);

	if (body->listed || !body->facts.has_il || body->facts.il_size > BODY_IL_MAX)
		return body;
	body->listed = true;
	body_find_blocks(domain, body);
	list_calls(domain, module_of(method->public.module), body);
	list_locals(domain, module_of(method->public.module), body);
	return body;
}
