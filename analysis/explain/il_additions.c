#include "analysis/explain/il_additions.h"

#include "common/map.h"
#include "common/text.h"

#define NO_VARIABLE UINT64_MAX

/* A finally that the compiler wrote is a null check and one call. */
#define ADDED_FINALLY_INSTRUCTIONS_MAX 16

const char *const addition_names[] = { "foreach",	"using",	 "lock",
				       "closure",	"delegate",	 "boxing",
				       "state machine", "interpolation", NULL };

static bool is_call(const struct listed_instruction *instruction)
{
	return instruction->code.info->flow == FLOW_CALL;
}

static bool calls(const struct listed_instruction *instruction, const char *ending)
{
	return is_call(instruction) && text_ends_with(instruction->operand, ending);
}

static bool names_any(const struct listed_instruction *instruction, const char *const *texts)
{
	if (!il_has_token(&instruction->code) || instruction->code.info->operand == OPERAND_STRING)
		return false;
	for (; *texts; texts++)
		if (strstr(instruction->operand, *texts))
			return true;
	return false;
}

/* A local's number, or the token of the field to which a state machine has moved a local. */
static uint64_t stored_variable(const struct il_instruction *code)
{
	if (code->opcode >= IL_STLOC_0 && code->opcode <= IL_STLOC_3)
		return code->opcode - IL_STLOC_0;
	if (code->opcode == IL_STLOC_S || code->opcode == IL_STLOC)
		return (uint64_t)code->integer;
	return code->opcode == IL_STFLD ? code->token : NO_VARIABLE;
}

static uint64_t loaded_variable(const struct il_instruction *code)
{
	if (code->opcode >= IL_LDLOC_0 && code->opcode <= IL_LDLOC_3)
		return code->opcode - IL_LDLOC_0;
	if (code->opcode == IL_LDLOC_S || code->opcode == IL_LDLOC || code->opcode == IL_LDLOCA_S ||
	    code->opcode == IL_LDLOCA)
		return (uint64_t)code->integer;
	return code->opcode == IL_LDFLD || code->opcode == IL_LDFLDA ? code->token : NO_VARIABLE;
}

/* Without a PDB no local has a name, and a loop written out by hand passes for a foreach. */
static bool stores_to_temporary(const struct listed_method *method,
				const struct listed_instruction *store)
{
	uint64_t variable = stored_variable(&store->code);

	if (store->code.opcode == IL_STFLD)
		return strstr(store->operand, "<>7__wrap") || strstr(store->operand, "<>s__");
	return variable < method->listing.local_count && !*method->listing.locals[variable].name;
}

static bool uses_enumerator(const struct listed_instruction *instruction)
{
	return calls(instruction, ".MoveNext()") || calls(instruction, ".get_Current()") ||
	       calls(instruction, ".MoveNextAsync()") || calls(instruction, ".DisposeAsync()");
}

static void mark_foreach(const struct listed_method *method, struct map *enumerators)
{
	struct listed_instruction *items = method->instructions.items;

	for (size_t i = 0; i + 1 < method->instructions.count; i++) {
		bool makes = calls(&items[i], ".GetEnumerator()") ||
			     calls(&items[i], ".GetAsyncEnumerator(CancellationToken)");

		if (makes && stores_to_temporary(method, &items[i + 1])) {
			map_ensure_id(enumerators, stored_variable(&items[i + 1].code), 1, NULL);
			items[i].added = items[i + 1].added = ADDED_FOREACH;
		}
	}
	for (size_t i = 0; i + 1 < method->instructions.count; i++) {
		size_t call = i + 1;

		if (items[call].code.opcode == IL_CONSTRAINED &&
		    call + 1 < method->instructions.count)
			call++;
		if (!map_find_id(enumerators, loaded_variable(&items[i].code)) ||
		    !uses_enumerator(&items[call]))
			continue;
		for (size_t j = i; j <= call; j++)
			items[j].added = ADDED_FOREACH;
	}
}

static size_t index_of_offset(const struct listed_method *method, uint64_t offset)
{
	size_t low = 0;
	size_t high = method->instructions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (method->instructions.items[middle].code.offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_hidden(const struct listed_method *method, uint32_t offset)
{
	return !sequence_point_at(method->listing.statements, offset);
}

static enum addition classify_finally(const struct listed_method *method, size_t first, size_t end,
				      const struct map *enumerators)
{
	const struct listed_instruction *call = NULL;
	bool of_enumerator = false;

	if (end - first > ADDED_FINALLY_INSTRUCTIONS_MAX)
		return ADDED_NOTHING;
	for (size_t i = first; i < end; i++) {
		const struct listed_instruction *instruction = &method->instructions.items[i];

		if (is_call(instruction) && call)
			return ADDED_NOTHING;
		if (is_call(instruction))
			call = instruction;
		if (map_find_id(enumerators, loaded_variable(&instruction->code)))
			of_enumerator = true;
	}
	if (!call || !is_hidden(method, call->code.offset))
		return ADDED_NOTHING;
	if (calls(call, "Monitor.Exit(object)") || calls(call, "Lock.Scope.Dispose()"))
		return ADDED_LOCK;
	if (!calls(call, ".Dispose()"))
		return ADDED_NOTHING;
	return of_enumerator ? ADDED_FOREACH : ADDED_USING;
}

/* The lock is taken just before the try block, or first thing in it. */
static void mark_lock_entry(const struct listed_method *method, const struct il_handler *handler)
{
	const size_t reach = 8;
	size_t start = index_of_offset(method, handler->try_offset);

	for (size_t i = start > reach ? start - reach : 0;
	     i < start + reach && i < method->instructions.count; i++) {
		struct listed_instruction *instruction = &method->instructions.items[i];

		if (calls(instruction, "Monitor.Enter(object, ref bool)") ||
		    calls(instruction, "Lock.EnterScope()"))
			instruction->added = ADDED_LOCK;
	}
}

/* An async method's outermost catch hands the exception to its task. */
static bool faults_task(const struct listed_method *method, size_t first, size_t end)
{
	for (size_t i = first; i < end && i < first + 4 * ADDED_FINALLY_INSTRUCTIONS_MAX; i++)
		if (calls(&method->instructions.items[i], ".SetException(Exception)") &&
		    is_hidden(method, method->instructions.items[i].code.offset))
			return method->is_state_machine;
	return false;
}

static enum addition mark_handler(const struct listed_method *method,
				  const struct il_handler *handler, const struct map *enumerators)
{
	size_t first = index_of_offset(method, handler->handler_offset);
	size_t end = index_of_offset(method,
				     (uint64_t)handler->handler_offset + handler->handler_length);
	enum addition added = ADDED_NOTHING;

	if (handler->kind == HANDLER_FINALLY)
		added = classify_finally(method, first, end, enumerators);
	else if ((handler->kind == HANDLER_FAULT && method->is_state_machine) ||
		 (handler->kind == HANDLER_CATCH && faults_task(method, first, end)))
		added = ADDED_STATE_MACHINE;
	for (size_t i = first; i < end && added != ADDED_NOTHING; i++)
		method->instructions.items[i].added = added;
	if (added == ADDED_LOCK)
		mark_lock_entry(method, handler);
	return added;
}

static bool belongs_to_state_machine(const struct listed_method *method,
				     const struct listed_instruction *instruction)
{
	static const char *const plumbing[] = { "<>1__state",	 "<>2__current",  "<>t__builder",
						"<>u__",	 "<>3__",	  "<>l__",
						"MethodBuilder", "AsyncIterator", NULL };
	static const char *const made[] = { ">d__", ">d.", ".stateMachine", NULL };
	static const char *const awaiting[] = { ".GetAwaiter(", "Awaiter.", "Awaiter<", NULL };

	return names_any(instruction, plumbing) ||
	       names_any(instruction, method->is_state_machine ? awaiting : made);
}

static enum addition classify_instruction(const struct listed_method *method, size_t index)
{
	static const char *const closure[] = { "<>c.", "<>c<",	    "<>c__DisplayClass",
					       ">b__", ").closure", NULL };
	static const char *const interpolation[] = { "InterpolatedStringHandler", NULL };
	static const char *const cached_delegate[] = { "<>O.", "<>O<", NULL };
	const struct listed_instruction *instruction = &method->instructions.items[index];
	const struct listed_instruction *before = index > 0 ? instruction - 1 : instruction;
	enum il_opcode opcode = instruction->code.opcode;

	if (opcode == IL_BOX)
		return ADDED_BOXING;
	if (belongs_to_state_machine(method, instruction))
		return ADDED_STATE_MACHINE;
	if (names_any(instruction, closure))
		return ADDED_CLOSURE;
	if (opcode == IL_NEWOBJ &&
	    (before->code.opcode == IL_LDFTN || before->code.opcode == IL_LDVIRTFTN))
		return before->added == ADDED_CLOSURE ? ADDED_CLOSURE : ADDED_DELEGATE;
	if (names_any(instruction, cached_delegate))
		return ADDED_DELEGATE;
	return names_any(instruction, interpolation) ? ADDED_INTERPOLATION : ADDED_NOTHING;
}

void il_mark_additions(const struct listed_method *method, enum addition *handlers)
{
	AUTO_MAP struct map enumerators = { 0 };

	for (size_t i = 0; i < method->instructions.count; i++)
		method->instructions.items[i].added = classify_instruction(method, i);
	mark_foreach(method, &enumerators);
	for (size_t i = 0; i < method->listing.handler_count; i++)
		handlers[i] = mark_handler(method, &method->listing.handlers[i], &enumerators);
}
