/* Follows one block's instructions as the JIT's importer does, keeping what it would know. */
#include "collector/placing/importer.h"

#include "collector/placing/intrinsics.h"

/* Nothing is known of what a join of several blocks left on the stack. */
static struct value pop(struct importer *importer)
{
	return importer->depth > 0 ? importer->stack[--importer->depth]
				   : value_of_kind(VALUE_VARIABLE);
}

static void push(struct importer *importer, struct value value)
{
	if (importer->depth == IMPORT_STACK_MAX)
		importer->depth = 0;
	importer->stack[importer->depth++] = value;
}

static struct term *in_context(struct importer *importer, struct term *term)
{
	return term_substitute(importer->domain, term, importer->context);
}

static struct term *type_operand(struct importer *importer, uint32_t token)
{
	return in_context(importer, term_of_token(importer->domain, importer->module, token));
}

static struct value declared(struct importer *importer, struct term *type)
{
	bool may_be_object = type && (type->kind != TERM_NAMED || !type->generic->element ||
				      type->generic->element == ELEMENT_CLASS);

	return (struct value){ .type = may_be_object ? in_context(importer, type) : NULL };
}

static struct value load_local(struct importer *importer, uint32_t number)
{
	if (number < TRACKED_VARIABLES &&
	    (importer->locals[number].type || importer->locals[number].exact))
		return importer->locals[number];
	if (number >= importer->body->local_count)
		return value_of_kind(VALUE_VARIABLE);
	return declared(importer, importer->body->locals[number]);
}

/* A local that is stored once takes the class of its value, but never a constant. */
static void store_local(struct importer *importer, uint32_t number)
{
	struct value value = pop(importer);

	if (number < TRACKED_VARIABLES && !(importer->body->changed_locals >> number & 1))
		importer->locals[number] = value_stored(value);
}

static struct value load_field(struct importer *importer, const struct il_instruction *instruction)
{
	const struct field_use *field =
		field_of_token(importer->domain, importer->module, instruction->token);
	bool is_static = instruction->opcode == IL_LDSFLD || instruction->opcode == IL_LDSFLDA;
	bool owner_may_fold = !is_static && pop(importer).kind == VALUE_MAYBE_CONSTANT;

	if (!field)
		return value_of_kind(VALUE_VARIABLE);
	struct value value = declared(importer, field->type);

	/* Once its class is initialised, the JIT reads the field and sees the object's class. */
	if (field->is_static_readonly || owner_may_fold)
		value.kind = VALUE_MAYBE_CONSTANT;
	value.exact = field->is_static_readonly;
	return value;
}

static struct value load_literal(struct importer *importer, uint32_t token)
{
	struct span units = metadata_user_string(module_metadata(importer->module), token);

	return (struct value){ .kind = VALUE_LITERAL,
			       .exact = true,
			       .number = (int64_t)units.size / 2 };
}

static struct value load_token(struct importer *importer, uint32_t token)
{
	enum metadata_table table = token_table(token);

	if (table != TABLE_TYPE_DEF && table != TABLE_TYPE_REF && table != TABLE_TYPE_SPEC)
		return value_of_kind(VALUE_VARIABLE);
	return (struct value){ .kind = VALUE_TYPE_HANDLE, .type = type_operand(importer, token) };
}

static struct value cast(struct importer *importer, const struct il_instruction *instruction)
{
	struct value value = pop(importer);

	if (value.kind == VALUE_BOXED && instruction->opcode == IL_UNBOX_ANY)
		return value_of_kind(VALUE_LATE);
	bool may_be_boxed = value.type && value.type->kind == TERM_ROOT_ARGUMENT;

	if (!value.exact && !may_be_boxed && value.kind < VALUE_TYPE_HANDLE)
		value.type = type_operand(importer, instruction->token);
	return value;
}

static void take_arguments(struct importer *importer, struct planned_call *site, size_t count,
			   bool constructs)
{
	struct value arguments[PLAN_ARGUMENTS_MAX] = { 0 };
	bool any_known = false;

	for (size_t i = count; i-- > (constructs ? 1 : 0);) {
		if (importer->depth == 0)
			break;
		struct value value = pop(importer);

		if (i < PLAN_ARGUMENTS_MAX)
			arguments[i] = value;
		any_known |=
			value.kind != VALUE_VARIABLE || value.type || value.exact || value.argument;
	}
	if (constructs)
		arguments[0] = (struct value){ .exact = true, .type = site->context.type };
	if (!any_known && !constructs)
		return;
	site->argument_count = (uint8_t)(count < PLAN_ARGUMENTS_MAX ? count : PLAN_ARGUMENTS_MAX);
	site->arguments = arena_memdup(importer->arena, arguments,
				       site->argument_count * sizeof(struct value));
}

static struct value call_result(struct importer *importer, const struct planned_call *site,
				const struct operand *operand, struct generic_context context)
{
	static const struct value unknown[PLAN_ARGUMENTS_MAX];
	struct value result = value_of_kind(VALUE_LATE);
	size_t count = operand->shape.n_params + operand->shape.has_this;

	if (site->target->is_intrinsic && count <= PLAN_ARGUMENTS_MAX)
		result = intrinsic_result(importer->domain, site->target, site->context,
					  site->arguments ? site->arguments : unknown, count);
	if (result.kind <= VALUE_MAYBE_CONSTANT && operand->result) {
		result.type = term_substitute(importer->domain, operand->result, context);
		/* Comparer<T>.Default and its like. */
		result.exact |= site->target->is_intrinsic && count == 0;
		result.site = (uint32_t)(site - importer->plan->sites) + 1;
	}
	return result;
}

static bool depends_on_shared(const struct term *written, const struct term *shared)
{
	return written && written->open && (shared->has_canon || shared->vague);
}

/* A constrained call may resolve to an intrinsic of a vector or a floating-point type. */
static bool may_be_vector(struct domain *domain, const struct term *constraint)
{
	const struct type *type = term_definition(domain, constraint);
	enum element_type primitive = term_primitive(constraint);

	return constraint->kind != TERM_NAMED || (type && type->is_intrinsic) ||
	       primitive == ELEMENT_R4 || primitive == ELEMENT_R8;
}

static void import_call(struct importer *importer, const struct il_instruction *instruction,
			struct planned_call *site)
{
	struct domain *domain = importer->domain;
	const struct operand *operand =
		operand_of_token(domain, importer->module, instruction->token);
	bool constructs = instruction->opcode == IL_NEWOBJ;

	site->constraint = term_shared(domain, TAKE(importer->constraint));
	site->silent = ANSWER_UNKNOWN;
	if (!operand) {
		importer->depth = 0;
		return;
	}
	struct generic_context context = { in_context(importer, operand->context.type),
					   in_context(importer, operand->context.method) };

	site->declaring_type = context.type;
	site->context.type = term_shared(domain, context.type);
	site->context.method = term_shared(domain, context.method);
	if (instruction->opcode == IL_CALLI)
		pop(importer);
	take_arguments(importer, site,
		       operand->shape.n_params + (operand->shape.has_this || constructs),
		       constructs);
	site->needs_lookup =
		depends_on_shared(operand->context.type, site->context.type) ||
		depends_on_shared(operand->context.method, site->context.method) ||
		(site->constraint && (site->constraint->has_canon || site->constraint->vague));
	if (method_is_defined(site->target) || instruction->opcode == IL_CALLI)
		site->silent = call_is_silent(site->target, site->arguments, site->argument_count);
	if (site->constraint && may_be_vector(domain, site->constraint))
		site->silent = ANSWER_UNKNOWN;
	if (site->call->flags & CALL_PART_OF_AWAIT)
		site->silent = ANSWER_YES;
	if (constructs)
		push(importer, (struct value){ .exact = true, .type = context.type });
	else if (operand->shape.returns_value)
		push(importer, call_result(importer, site, operand, context));
}

/* False if it is no instruction that only makes one value. */
static bool evaluate(struct importer *importer, const struct il_instruction *instruction,
		     struct value *result)
{
	switch (instruction->opcode) {
	case IL_LDARG_0 ... IL_LDARG_3:
	case IL_LDARG_S:
	case IL_LDARG:
		if (instruction_variable(instruction) < PLAN_ARGUMENTS_MAX)
			*result = importer->arguments[instruction_variable(instruction)];
		return true;
	case IL_LDLOC_0 ... IL_LDLOC_3:
	case IL_LDLOC_S:
	case IL_LDLOC:
		*result = load_local(importer, instruction_variable(instruction));
		return true;
	case IL_LDNULL:
		*result = value_constant(0);
		return true;
	case IL_LDC_I4_M1 ... IL_LDC_I4_8:
		*result = value_constant((int)instruction->opcode - IL_LDC_I4_0);
		return true;
	case IL_LDC_I4_S ... IL_LDC_I8:
		*result = value_constant(instruction->integer);
		result->wide = instruction->opcode == IL_LDC_I8;
		return true;
	case IL_LDC_R4:
	case IL_LDC_R8:
		*result = value_of_kind(VALUE_MAYBE_CONSTANT);
		return true;
	case IL_LDSTR:
		*result = load_literal(importer, instruction->token);
		return true;
	case IL_LDTOKEN:
		*result = load_token(importer, instruction->token);
		return true;
	case IL_LDFLD:
	case IL_LDFLDA:
	case IL_LDSFLD:
	case IL_LDSFLDA:
		*result = load_field(importer, instruction);
		return true;
	case IL_SIZEOF:
		*result = fold_sizeof(type_operand(importer, instruction->token));
		return true;
	case IL_BOX:
		*result = fold_box(importer->domain, type_operand(importer, instruction->token),
				   pop(importer));
		return true;
	case IL_ISINST:
		*result = fold_isinst(importer->domain, type_operand(importer, instruction->token),
				      pop(importer));
		return true;
	case IL_CASTCLASS:
	case IL_UNBOX_ANY:
		*result = cast(importer, instruction);
		return true;
	default:
		return false;
	}
}

static bool reads_memory(enum il_opcode opcode)
{
	return (opcode >= IL_LDIND_I1 && opcode <= IL_LDIND_REF) ||
	       (opcode >= IL_LDELEMA && opcode <= IL_LDELEM_REF) || opcode == IL_LDELEM ||
	       opcode == IL_LDOBJ || opcode == IL_LOCALLOC;
}

static void import_other(struct importer *importer, const struct il_instruction *instruction)
{
	const struct il_opcode_info *info = instruction->info;
	struct value right = info->pops > 0 ? pop(importer) : value_of_kind(VALUE_VARIABLE);
	struct value left = info->pops > 1 ? pop(importer) : right;

	if (info->pops > 2)
		pop(importer);
	if (info->pushes <= 0)
		return;
	if (instruction->opcode == IL_NEWARR)
		push(importer, (struct value){ .exact = true });
	else if (reads_memory(instruction->opcode))
		push(importer, value_of_kind(VALUE_VARIABLE));
	else if (info->pops == 2)
		push(importer, value_binary(instruction->opcode, left, right));
	else
		push(importer, value_unary(instruction->opcode, right));
}

static void import_instruction(struct importer *importer, const struct il_instruction *instruction)
{
	struct value value = { 0 };

	switch (instruction->opcode) {
	case IL_STLOC_0 ... IL_STLOC_3:
	case IL_STLOC_S:
	case IL_STLOC:
		store_local(importer, instruction_variable(instruction));
		break;
	case IL_DUP:
		value = pop(importer);
		push(importer, value);
		push(importer, value);
		break;
	case IL_RET:
		importer->plan->returned = importer->returns++ == 0 ? pop(importer) : value;
		break;
	case IL_CONSTRAINED:
		importer->constraint = type_operand(importer, instruction->token);
		break;
	default:
		if (evaluate(importer, instruction, &value))
			push(importer, value);
		else
			import_other(importer, instruction);
	}
}

/* The index of the successor that a conditional branch or a switch takes, as a value. */
static struct value branch_choice(struct importer *importer,
				  const struct il_instruction *instruction)
{
	struct value top = pop(importer);

	switch (instruction->opcode) {
	case IL_SWITCH:
		if (top.kind == VALUE_CONSTANT && (uint64_t)top.number > instruction->n_targets)
			top.number = instruction->n_targets;
		return top;
	case IL_BRTRUE:
	case IL_BRTRUE_S:
		return value_truth(top);
	case IL_BRFALSE:
	case IL_BRFALSE_S:
		return value_binary(IL_CEQ, top, value_constant(0));
	default:
		return value_binary(instruction->opcode, pop(importer), top);
	}
}

static uint32_t import_branch(struct importer *importer, const struct il_instruction *instruction)
{
	struct value choice = branch_choice(importer, instruction);

	if (choice.kind == VALUE_CONSTANT)
		return (uint32_t)choice.number;
	return value_may_fold(choice) ? TAKES_SOME : TAKES_ALL;
}

/* Before the instruction itself is imported. See added.h. */
static void import_added(struct importer *importer, const struct il_instruction *instruction,
			 struct planned_call *site)
{
	struct domain *domain = importer->domain;

	site->silent = ANSWER_UNKNOWN;
	if (instruction->opcode == IL_RET) {
		struct term *task = in_context(importer, site->caller->result);

		site->context.method =
			term_shared(domain, term_list(domain, task->arguments, task->count));
		if (!importer->is_variant)
			site->silent = ANSWER_YES;
	} else if (instruction->opcode == IL_STELEM &&
		   term_is_value_type(domain, type_operand(importer, instruction->token)) ==
			   ANSWER_YES) {
		site->silent = ANSWER_YES;
	}
}

uint32_t import_block(struct importer *importer, const struct block *block)
{
	struct planned_call *site = &importer->plan->sites[block->first_call];
	const struct planned_call *end = &importer->plan->sites[block->call_end];
	struct il_instruction instruction;

	importer->constraint = NULL;
	for (uint32_t at = block->start;
	     at < block->end && il_decode(importer->body->il.code, at, &instruction);
	     at = instruction.next) {
		if (instruction.info->flow == FLOW_CONDITIONAL)
			return import_branch(importer, &instruction);
		if (instruction.info->flow == FLOW_CALL) {
			import_call(importer, &instruction, site++);
			/* See added_after_await. */
			if (site < end && site->call->il_offset == importer->body->facts.il_size)
				site++->silent = ANSWER_UNKNOWN;
			continue;
		}
		if (site < end && site->call->il_offset == at)
			import_added(importer, &instruction, site++);
		import_instruction(importer, &instruction);
	}
	return TAKES_ALL;
}
