#include "collector/placing/body.h"

#include "collector/placing/added.h"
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
		{ METHOD_IMPL_ASYNC, BODY_ASYNC },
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

static uint32_t handler_flags(const struct il_body *il, bool rethrows)
{
	bool only_filters = !rethrows;
	uint32_t flags = 0;

	for (uint32_t i = 0; i < il->n_handlers; i++) {
		enum il_handler_kind kind = il_body_handler(il, i).kind;

		only_filters &= kind != HANDLER_CATCH;
		flags |= kind == HANDLER_CATCH || kind == HANDLER_FILTER ? BODY_HAS_CATCH
									 : BODY_HAS_FINALLY;
	}
	if (flags & BODY_HAS_CATCH)
		flags |= only_filters ? BODY_ONLY_FILTERS : BODY_PLAIN_CATCH;
	return flags;
}

/* False if the IL is damaged. */
static bool scan_code(struct body *body)
{
	struct il_instruction instruction;
	uint32_t flags = BODY_NEVER_RETURNS;
	bool rethrows = false;
	uint32_t at = 0;

	for (; il_decode(body->il.code, at, &instruction); at = instruction.next) {
		if (instruction.opcode == IL_RET || instruction.opcode == IL_JMP)
			flags &= ~(uint32_t)BODY_NEVER_RETURNS;
		else if (instruction.opcode == IL_LOCALLOC)
			flags |= BODY_HAS_LOCALLOC;
		else if (instruction.opcode == IL_RETHROW)
			rethrows = true;
		else if (branches_backward(&instruction))
			flags |= BODY_HAS_LOOP;
	}
	if (at == 0 || at != body->il.code.size)
		return false;
	body->facts.flags |= flags | handler_flags(&body->il, rethrows);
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

struct lister {
	struct domain *domain;
	const struct method *method;
	struct body *body;
	struct code_call *calls;
	size_t count;
	size_t capacity;
	uint64_t stored_locals;
	bool constrained;
	size_t task_call; /* the index plus one of the call whose task is on the stack, or 0 */
};

static void list_call(struct lister *lister, struct method *target, uint32_t offset, uint32_t flags)
{
	if (!target)
		return;
	if (target->mark != lister->domain->mark) {
		target->mark = lister->domain->mark;
		target->marked_calls = 0;
	}
	struct code_call call = { .target = &target->public, .il_offset = offset, .flags = flags };

	if (flags & CALL_ADDED)
		lister->body->added_count++;
	else
		call.nth = ++target->marked_calls;
	ARRAY_APPEND(lister->calls, lister->count, lister->capacity, call);
}

/*
 * The JIT calls a method's async variant if its task is awaited or returned at once. Between the
 * two, it passes over a ConfigureAwait with a constant, and the wrapping of a Task in a ValueTask.
 */
static void follow_task(struct lister *lister, const struct method *target, uint32_t flags)
{
	bool is_async = method_is_async(lister->method);

	if (lister->task_call && target->is_intrinsic) {
		if (text_equal(target->name, is_async ? "ConfigureAwait" : ".ctor"))
			return;
		if (is_async && text_equal(target->name, "Await")) {
			for (size_t i = lister->task_call; i < lister->count; i++)
				lister->calls[i].flags |= CALL_PART_OF_AWAIT;
			list_call(lister, added_after_await(lister->domain),
				  lister->body->facts.il_size, CALL_ADDED);
		}
	}
	lister->task_call = target->variant_hash && !(flags & CALL_DELEGATE) ? lister->count : 0;
}

static bool may_configure_await(enum il_opcode opcode)
{
	return (opcode >= IL_STLOC_0 && opcode <= IL_STLOC_3) || opcode == IL_STLOC_S ||
	       opcode == IL_STLOC || opcode == IL_LDLOCA_S || opcode == IL_LDLOCA ||
	       opcode == IL_LDC_I4_0 || opcode == IL_LDC_I4_1;
}

static void list_instruction(struct lister *lister, const struct il_instruction *instruction,
			     uint32_t flags)
{
	struct domain *domain = lister->domain;
	enum il_opcode opcode = instruction->opcode;
	bool returns_task =
		opcode == IL_RET && lister->task_call && !method_is_async(lister->method);

	if (instruction->info->flow == FLOW_CALL) {
		const struct operand *operand = operand_of_token(
			domain, module_of(lister->method->public.module), instruction->token);
		struct method *target =
			operand ? operand->target : method_of_texts(domain, "?", "?", "?");

		flags |= dispatch_flags(target, opcode, lister->constrained);
		list_call(lister, target, instruction->offset, flags);
		follow_task(lister, target, flags);
	} else if (!returns_task && !may_configure_await(opcode)) {
		list_call(lister, added_for_instruction(domain, lister->method, opcode),
			  instruction->offset, flags | CALL_ADDED);
		lister->task_call = 0;
	}
	lister->constrained = opcode == IL_CONSTRAINED ||
			      (lister->constrained && instruction->info->flow == FLOW_PREFIX);
	note_variable_use(lister->body, instruction, &lister->stored_locals);
}

static void list_calls(struct domain *domain, const struct method *method, struct body *body)
{
	struct lister lister = { .domain = domain, .method = method, .body = body };
	struct il_instruction instruction;

	domain->mark++;
	list_call(&lister, added_on_entry(domain, method), body->facts.il_size, CALL_ADDED);
	for (uint32_t i = 0; i < body->block_count; i++) {
		struct block *block = &body->blocks[i];

		block->first_call = (uint32_t)lister.count;
		lister.task_call = 0;
		for (uint32_t at = block->start;
		     at < block->end && il_decode(body->il.code, at, &instruction);
		     at = instruction.next)
			list_instruction(&lister, &instruction, block->call_flags);
		block->call_end = (uint32_t)lister.count;
	}
	list_call(&lister, added_on_exit(domain, method), body->facts.il_size, CALL_ADDED);
	body->call_count = (uint32_t)lister.count;
	if (lister.calls)
		body->calls = arena_memdup(&domain->arena, lister.calls,
					   lister.count * sizeof(*lister.calls));
	free(lister.calls);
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
	list_calls(domain, method, body);
	list_locals(domain, module_of(method->public.module), body);
	return body;
}
