#include "collector/placing/body.h"
#include "collector/placing/osr.h"

/* Marking the blocks of every handler and loop is quadratic; no compiler's output comes near. */
#define MARKING_STEPS_MAX (1u << 24)

enum mark {
	STARTS_INSTRUCTION = 1,
	IS_TARGET = 2,
	/* Only an instruction's first byte starts a block, whatever damaged branches say. */
	STARTS_BLOCK = STARTS_INSTRUCTION | IS_TARGET,
	STARTS_TRY = 4,
};

struct builder {
	struct body *body;
	uint32_t *block_at; /* by IL offset: the index plus one of the block that starts there */
	uint8_t *marks;	    /* by IL offset: enum mark */
	uint32_t *edges;
	size_t edge_count;
	size_t edge_capacity;
	size_t steps;
};

static bool ends_block(const struct il_instruction *instruction)
{
	enum il_flow flow = instruction->info->flow;
	bool is_br = instruction->opcode == IL_BR || instruction->opcode == IL_BR_S;

	/* Like the JIT, pass over a branch to the next instruction. */
	if (is_br && instruction->target == instruction->next)
		return false;
	return flow != FLOW_NEXT && flow != FLOW_PREFIX && flow != FLOW_CALL;
}

static void mark_starts(struct builder *builder)
{
	const struct il_body *il = &builder->body->il;
	uint8_t *marks = builder->marks;
	struct il_instruction instruction;

	marks[0] |= IS_TARGET;
	for (uint32_t at = 0; il_decode(il->code, at, &instruction); at = instruction.next) {
		enum il_flow flow = instruction.info->flow;

		marks[at] |= STARTS_INSTRUCTION;
		if (!ends_block(&instruction))
			continue;
		marks[instruction.next] |= IS_TARGET;
		if (instruction.opcode == IL_SWITCH) {
			for (uint32_t i = 0; i < instruction.n_targets; i++)
				marks[il_switch_target(&instruction, i)] |= IS_TARGET;
		} else if (flow == FLOW_BRANCH || flow == FLOW_CONDITIONAL) {
			marks[instruction.target] |= IS_TARGET;
		}
	}
	for (uint32_t i = 0; i < il->n_handlers; i++) {
		struct il_handler handler = il_body_handler(il, i);

		marks[handler.try_offset] |= IS_TARGET | STARTS_TRY;
		marks[handler.handler_offset] |= IS_TARGET;
		marks[handler.filter_offset] |= IS_TARGET;
	}
}

static bool starts_block(const struct builder *builder, uint32_t offset)
{
	return (builder->marks[offset] & STARTS_BLOCK) == STARTS_BLOCK;
}

static void number_blocks(struct domain *domain, struct builder *builder)
{
	struct body *body = builder->body;
	uint32_t size = (uint32_t)body->il.code.size;
	uint32_t count = 0;

	for (uint32_t at = 0; at < size; at++)
		count += starts_block(builder, at);
	body->block_count = count;
	body->blocks = arena_alloc(&domain->arena, count * sizeof(struct block));
	for (uint32_t at = size, end = size; at-- > 0;) {
		if (starts_block(builder, at)) {
			builder->block_at[at] = count;
			body->blocks[--count] = (struct block){ .start = at, .end = end };
			end = at;
		}
	}
}

static void add_edge(struct builder *builder, uint32_t offset)
{
	if (builder->block_at[offset])
		ARRAY_APPEND(builder->edges, builder->edge_count, builder->edge_capacity,
			     builder->block_at[offset] - 1);
}

static void add_handler_edges(struct builder *builder, const struct block *block)
{
	const struct il_body *il = &builder->body->il;

	for (uint32_t i = 0; i < il->n_handlers && builder->steps++ < MARKING_STEPS_MAX; i++) {
		struct il_handler handler = il_body_handler(il, i);

		if (handler.try_offset != block->start)
			continue;
		add_edge(builder, handler.handler_offset);
		if (handler.kind == HANDLER_FILTER)
			add_edge(builder, handler.filter_offset);
	}
}

static void add_successors(struct builder *builder, struct block *block)
{
	struct il_instruction last;
	uint32_t at = block->end - 1;

	while (!(builder->marks[at] & STARTS_INSTRUCTION))
		at--;
	il_decode(builder->body->il.code, at, &last);
	enum il_flow flow = last.info ? last.info->flow : FLOW_RETURN;

	if (last.opcode == IL_SWITCH) {
		for (uint32_t i = 0; i < last.n_targets; i++)
			add_edge(builder, il_switch_target(&last, i));
	}
	if (flow != FLOW_BRANCH && flow != FLOW_RETURN && flow != FLOW_THROW)
		add_edge(builder, block->end);
	if (last.opcode != IL_SWITCH && (flow == FLOW_BRANCH || flow == FLOW_CONDITIONAL))
		add_edge(builder, last.target);
	if (flow == FLOW_THROW)
		block->call_flags |= CALL_LEADS_TO_THROW;
}

static void flag_range(struct builder *builder, uint32_t start, uint32_t end, uint32_t flag)
{
	struct body *body = builder->body;

	if (!builder->block_at[start])
		return;
	for (uint32_t i = builder->block_at[start] - 1;
	     i < body->block_count && body->blocks[i].start < end &&
	     builder->steps++ < MARKING_STEPS_MAX;
	     i++)
		body->blocks[i].call_flags |= flag;
}

static void flag_handlers(struct builder *builder)
{
	const struct il_body *il = &builder->body->il;

	for (uint32_t i = 0; i < il->n_handlers; i++) {
		struct il_handler handler = il_body_handler(il, i);
		uint32_t end = handler.handler_offset + handler.handler_length;

		if (handler.kind == HANDLER_CATCH)
			flag_range(builder, handler.handler_offset, end, CALL_IN_HANDLER);
		else if (handler.kind == HANDLER_FILTER)
			flag_range(builder, handler.filter_offset, end, CALL_IN_HANDLER);
	}
}

/* As the JIT does, take everything between a backward branch and its target for a loop. */
static void flag_loops(struct builder *builder)
{
	struct body *body = builder->body;

	for (uint32_t i = 0; i < body->block_count; i++) {
		const struct block *block = &body->blocks[i];

		for (uint32_t edge = block->first_successor; edge < block->edge_end; edge++) {
			if (body->edges[edge] <= i)
				flag_range(builder, body->blocks[body->edges[edge]].start,
					   block->end, CALL_IN_LOOP);
		}
	}
}

/* In throw new E(a ? b : c), the arguments have blocks of their own. */
static void flag_paths_to_throws(struct body *body)
{
	for (uint32_t i = body->block_count; i-- > 0;) {
		struct block *block = &body->blocks[i];
		bool all_throw = block->first_successor < block->edge_end;

		for (uint32_t edge = block->first_successor; edge < block->edge_end; edge++)
			all_throw &= !!(body->blocks[body->edges[edge]].call_flags &
					CALL_LEADS_TO_THROW);
		if (all_throw)
			block->call_flags |= CALL_LEADS_TO_THROW;
	}
}

/* Compilers keep the source's order, so a path around a block is an earlier return or a jump over
 * it. */
static void flag_side_paths(struct body *body)
{
	uint32_t reach = 0; /* the furthest that earlier blocks lead without a throw */

	for (uint32_t i = 0; i < body->block_count; i++) {
		struct block *block = &body->blocks[i];

		if (reach > i)
			block->call_flags |= CALL_ON_SIDE_PATH;
		if (block->call_flags & CALL_LEADS_TO_THROW)
			continue;
		if (block->first_successor == block->edge_end)
			reach = body->block_count;
		for (uint32_t edge = block->first_successor; edge < block->edge_end; edge++) {
			uint32_t next = body->edges[edge];

			if (next > reach && !(body->blocks[next].call_flags & CALL_LEADS_TO_THROW))
				reach = next;
		}
	}
}

void body_find_blocks(struct domain *domain, struct body *body)
{
	size_t offsets = body->il.code.size + 1;
	AUTO_FREE uint32_t *block_at = xcalloc(offsets, sizeof(uint32_t) + sizeof(uint8_t));
	struct builder builder = { body, block_at, .marks = (uint8_t *)(block_at + offsets) };

	mark_starts(&builder);
	number_blocks(domain, &builder);
	for (uint32_t i = 0; i < body->block_count; i++) {
		struct block *block = &body->blocks[i];

		block->first_edge = (uint32_t)builder.edge_count;
		if (builder.marks[block->start] & STARTS_TRY)
			add_handler_edges(&builder, block);
		block->first_successor = (uint32_t)builder.edge_count;
		add_successors(&builder, block);
		block->edge_end = (uint32_t)builder.edge_count;
	}
	if (builder.edges)
		body->edges = arena_memdup(&domain->arena, builder.edges,
					   builder.edge_count * sizeof(uint32_t));
	free(builder.edges);
	flag_handlers(&builder);
	flag_loops(&builder);
	flag_paths_to_throws(body);
	flag_side_paths(body);
	osr_flag_blocks(body);
}
