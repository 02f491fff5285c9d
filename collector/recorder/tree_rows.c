#include "collector/recorder/tree_rows.h"

#include "collector/recorder/recorder.h"
#include "common/utf.h"

/* The longest real one has under 100 bytes. */
#define REASON_LENGTH_MAX 1024

/* Reasons are never pruned and become metric labels, so a process may invent only so many. */
static int64_t reason_id(struct tree_rows *rows, const char *reason)
{
	struct store *store = rows->methods->store;
	AUTO_FREE char *cut = NULL;

	if (!reason)
		return 0;
	if (rows->new_reasons > PROCESS_NEW_REASONS_MAX)
		reason = "(too many distinct reasons)";
	if (strlen(reason) > REASON_LENGTH_MAX)
		reason = cut = xstrndup(reason, utf8_prefix_length(reason, REASON_LENGTH_MAX));

	int64_t before = store_written(store);
	int64_t id = store_reason(store, reason);

	rows->new_reasons += store_written(store) != before;
	return id;
}

static struct node_record node_of(struct tree_rows *rows, const struct placed_decision *decision)
{
	static const struct body_row unknown;
	struct method_rows *methods = rows->methods;
	const struct body_row *callee =
		method_rows_body(methods, decision->callee, !decision->reason);
	const struct body_row *caller =
		decision->caller ? method_rows_body(methods, decision->caller, true) : &unknown;
	bool own = (caller->flags | callee->flags) & BODY_OWN;

	return (struct node_record){
		.caller = caller->id,
		.callee = callee->id,
		.instantiation = store_instantiation(methods->store, decision->instantiation),
		.reason = reason_id(rows, decision->reason),
		.parent = decision->parent == ORDINAL_NONE ? NO_VALUE : (int32_t)decision->parent,
		.depth = (int32_t)decision->depth,
		.il_offset = decision->call ? (int32_t)decision->call->il_offset : NO_VALUE,
		.flags = decision->flags | (own ? NODE_OWN : 0),
	};
}

static int64_t optional_body(struct tree_rows *rows, struct code_method *method)
{
	return method ? method_rows_body(rows->methods, method, false)->id : 0;
}

static struct tail_call_record tail_call_of(struct tree_rows *rows,
					    const struct placed_tail_call *call)
{
	return (struct tail_call_record){
		.caller = optional_body(rows, call->caller),
		.callee = optional_body(rows, call->callee),
		.reason = reason_id(rows, call->reason),
		.kind = call->reason ? NO_VALUE : (int32_t)call->type,
		.prefixed = call->prefixed,
	};
}

static bool is_optimised(enum jit_tier tier)
{
	return tier == JIT_TIER_OPTIMIZED || tier == JIT_TIER_1 || tier == JIT_TIER_OSR;
}

struct tree_record tree_rows_convert(struct tree_rows *rows,
				     const struct placed_compilation *compilation)
{
	const struct body_row *root = method_rows_body(rows->methods, compilation->root,
						       compilation->decision_count > 0 ||
							       is_optimised(compilation->tier));

	ARRAY_RESERVE(rows->nodes, rows->node_capacity, compilation->decision_count);
	ARRAY_RESERVE(rows->tail_calls, rows->tail_call_capacity, compilation->tail_call_count);
	for (size_t i = 0; i < compilation->decision_count; i++)
		rows->nodes[i] = node_of(rows, &compilation->decisions[i]);
	for (size_t i = 0; i < compilation->tail_call_count; i++)
		rows->tail_calls[i] = tail_call_of(rows, &compilation->tail_calls[i]);

	return (struct tree_record){
		.root = root->id,
		.instantiation =
			store_instantiation(rows->methods->store, compilation->instantiation),
		.nodes = rows->nodes,
		.node_count = compilation->decision_count,
		.tail_calls = rows->tail_calls,
		.tail_call_count = compilation->tail_call_count,
	};
}

void tree_rows_trim(struct tree_rows *rows)
{
	free(rows->nodes);
	free(rows->tail_calls);
	*rows = (struct tree_rows){
		.methods = rows->methods,
		.new_reasons = rows->new_reasons,
		.committed_reasons = rows->committed_reasons,
	};
}
