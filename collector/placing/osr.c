#include "collector/placing/osr.h"

/* One bit each. With more, we do not know what is reached. */
#define BACKWARD_EDGES_MAX 64
#define PASSES_MAX 32
#define HANDLERS_TIMES_BLOCKS_MAX (1u << 16)

struct reach {
	const struct body *body;
	uint64_t *from; /* by block: the backward edges that lead to it */
	uint32_t sources[BACKWARD_EDGES_MAX];
	size_t count;
	bool changed;
};

static bool find_backward_edges(struct reach *reach)
{
	const struct body *body = reach->body;

	for (uint32_t i = 0; i < body->block_count; i++) {
		const struct block *block = &body->blocks[i];

		for (uint32_t edge = block->first_successor; edge < block->edge_end; edge++) {
			if (body->edges[edge] > i)
				continue;
			if (reach->count == BACKWARD_EDGES_MAX)
				return false;
			reach->from[body->edges[edge]] |= UINT64_C(1) << reach->count;
			reach->sources[reach->count++] = i;
		}
	}
	return true;
}

static void spread_to(struct reach *reach, uint32_t block, uint64_t edges)
{
	reach->changed |= (edges & ~reach->from[block]) != 0;
	reach->from[block] |= edges;
}

/* The body's edges lead to a handler only from the start of its try block. */
static void spread_to_handler(struct reach *reach, struct il_handler handler)
{
	const struct body *body = reach->body;
	uint64_t edges = 0;

	for (uint32_t i = 0; i < body->block_count; i++) {
		if (body->blocks[i].start - handler.try_offset < handler.try_length)
			edges |= reach->from[i];
	}
	for (uint32_t i = 0; i < body->block_count; i++) {
		uint32_t start = body->blocks[i].start;

		if (start == handler.handler_offset ||
		    (handler.kind == HANDLER_FILTER && start == handler.filter_offset))
			spread_to(reach, i, edges);
	}
}

static bool spread(struct reach *reach)
{
	const struct body *body = reach->body;

	if ((uint64_t)body->il.n_handlers * body->block_count > HANDLERS_TIMES_BLOCKS_MAX)
		return false;
	reach->changed = true;
	for (size_t pass = 0; reach->changed && pass < PASSES_MAX; pass++) {
		reach->changed = false;
		for (uint32_t i = 0; i < body->block_count; i++) {
			const struct block *block = &body->blocks[i];

			for (uint32_t edge = block->first_successor; edge < block->edge_end; edge++)
				spread_to(reach, body->edges[edge], reach->from[i]);
		}
		for (uint32_t i = 0; i < body->il.n_handlers; i++)
			spread_to_handler(reach, il_body_handler(&body->il, i));
	}
	return !reach->changed;
}

/* A branch may go backward without closing a loop. */
static uint64_t edges_of_loops(const struct reach *reach)
{
	uint64_t loops = 0;

	for (size_t i = 0; i < reach->count; i++)
		loops |= reach->from[reach->sources[i]] & UINT64_C(1) << i;
	return loops;
}

void osr_flag_blocks(struct body *body)
{
	if (!(body->facts.flags & BODY_HAS_LOOP) || body->facts.il_size > OPTIMIZED_IL_MAX)
		return;
	AUTO_FREE uint64_t *from = xcalloc(body->block_count + 1, sizeof(*from));
	struct reach reach = { .body = body, .from = from };
	bool known = find_backward_edges(&reach) && spread(&reach);
	uint64_t loops = edges_of_loops(&reach);

	for (uint32_t i = 0; i < body->block_count; i++) {
		uint64_t reached = from[i] & loops;

		if (known && reached == loops)
			continue;
		body->blocks[i].call_flags |=
			known && !reached ? CALL_BEFORE_ALL_LOOPS : CALL_BEFORE_SOME_LOOP;
	}
}

/* The JIT may make a jump to the method's start of such a call. */
static bool may_start_again(const struct code_method *root, const struct placed_decision *decisions,
			    uint32_t count)
{
	for (const struct placed_decision *at = decisions; at < decisions + count; at++) {
		if (at->callee == root && at->depth == 1 &&
		    !(at->call->flags & (CALL_BEFORE_ALL_LOOPS | CALL_IN_LOOP)))
			return true;
	}
	return false;
}

static void limit(struct placed_decision *decision, const struct placed_decision *decisions,
		  uint32_t before_loops)
{
	if (decision->depth == 0)
		return;
	if (decision->depth > 1)
		decision->flags |= decisions[decision->parent - 1].flags &
				   (NODE_DISCARDED | NODE_MAYBE_UNREACHED);
	else if (decision->call->flags & CALL_BEFORE_ALL_LOOPS)
		decision->flags |= before_loops;
	else if (decision->call->flags & CALL_BEFORE_SOME_LOOP)
		decision->flags |= NODE_MAYBE_UNREACHED;
}

void osr_limit_decisions(const struct code_method *root, struct placed_decision *decisions,
			 uint32_t count)
{
	uint32_t before_loops =
		may_start_again(root, decisions, count) ? NODE_MAYBE_UNREACHED : NODE_DISCARDED;

	for (struct placed_decision *at = decisions; at < decisions + count; at++) {
		if (!at->reason)
			limit(at, decisions, before_loops);
	}
	/* A refusal may be reported before its parent's success. */
	for (struct placed_decision *at = decisions; at < decisions + count; at++) {
		if (at->reason)
			limit(at, decisions, before_loops);
	}
}
