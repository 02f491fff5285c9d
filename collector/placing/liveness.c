/* Works out which blocks stand or fall together when some branches may have been folded. */
#include "collector/placing/importer.h"

/* The sets take memory and time by the square. Beyond this, any block may be absent. */
#define ANALYSED_BLOCKS_MAX 2048
#define PASSES_MAX 16
#define WORD_BITS 64

struct analysis {
	const struct body *body;
	const uint32_t *takes;
	size_t words;
	uint64_t *forced;  /* by block: those imported after it, however the branches fold */
	uint64_t *implied; /* by block: those imported if it is */
};

static uint64_t *set_of(const struct analysis *analysis, uint64_t *sets, uint32_t block)
{
	return &sets[block * analysis->words];
}

static bool set_has(const uint64_t *set, uint32_t block)
{
	return set[block / WORD_BITS] >> (block % WORD_BITS) & 1;
}

static bool update_forced(const struct analysis *analysis, uint32_t index)
{
	const struct block *block = &analysis->body->blocks[index];
	uint32_t takes = analysis->takes[index];
	uint64_t *forced = set_of(analysis, analysis->forced, index);
	bool changed = false;

	for (size_t word = 0; word < analysis->words; word++) {
		uint64_t any = word == index / WORD_BITS ? UINT64_C(1) << (index % WORD_BITS) : 0;
		uint64_t every = block->first_successor < block->edge_end ? UINT64_MAX : 0;

		for (uint32_t edge = block->first_edge; edge < block->edge_end; edge++) {
			uint64_t next = set_of(analysis, analysis->forced,
					       analysis->body->edges[edge])[word];

			if (takes == TAKES_SOME && edge >= block->first_successor)
				every &= next;
			else if (edge_is_possible(block, takes, edge))
				any |= next;
		}
		any |= takes == TAKES_SOME ? every : 0;
		changed |= any != forced[word];
		forced[word] = any;
	}
	return changed;
}

/* A block implies no more than what it forces and what each way into it implies. */
static bool narrow_successors(const struct analysis *analysis, uint32_t index)
{
	const struct block *block = &analysis->body->blocks[index];
	const uint64_t *from = set_of(analysis, analysis->implied, index);
	bool changed = false;

	for (uint32_t edge = block->first_edge; edge < block->edge_end; edge++) {
		uint32_t next = analysis->body->edges[edge];
		uint64_t *implied = set_of(analysis, analysis->implied, next);
		const uint64_t *forced = set_of(analysis, analysis->forced, next);

		if (!edge_is_possible(block, analysis->takes[index], edge))
			continue;
		for (size_t word = 0; word < analysis->words; word++) {
			uint64_t narrowed = implied[word] & (from[word] | forced[word]);

			changed |= narrowed != implied[word];
			implied[word] = narrowed;
		}
	}
	return changed;
}

static void solve(const struct analysis *analysis, bool enters_anywhere)
{
	uint32_t count = analysis->body->block_count;
	size_t set_size = analysis->words * sizeof(uint64_t);
	bool changed = true;

	for (size_t pass = 0; changed && pass < PASSES_MAX; pass++) {
		changed = false;
		for (uint32_t i = count; i-- > 0;)
			changed |= analysis->takes[i] != NOT_REACHED && update_forced(analysis, i);
	}
	memset(analysis->implied, 0xff, count * set_size);
	memcpy(analysis->implied, analysis->forced, enters_anywhere ? count * set_size : set_size);
	changed = !enters_anywhere;
	for (size_t pass = 0; changed && pass < PASSES_MAX; pass++) {
		changed = false;
		for (uint32_t i = 0; i < count; i++)
			changed |=
				analysis->takes[i] != NOT_REACHED && narrow_successors(analysis, i);
	}
}

static void set_sites(struct plan *plan, const struct block *block, struct planned_call model)
{
	for (uint32_t i = block->first_call; i < block->call_end; i++) {
		plan->sites[i].liveness = model.liveness;
		plan->sites[i].region = model.region;
		plan->sites[i].implied = model.implied;
	}
}

struct regions {
	uint32_t blocks[WORD_BITS]; /* one of each */
	size_t count;
};

static uint64_t region_of(const struct analysis *analysis, struct regions *regions, uint32_t block)
{
	const uint64_t *implied = set_of(analysis, analysis->implied, block);

	for (size_t i = 0; i < regions->count; i++) {
		uint32_t other = regions->blocks[i];

		if (set_has(implied, other) &&
		    set_has(set_of(analysis, analysis->implied, other), block))
			return UINT64_C(1) << i;
	}
	if (regions->count == WORD_BITS)
		return 0;
	regions->blocks[regions->count] = block;
	return UINT64_C(1) << regions->count++;
}

static bool has_live_calls(const struct analysis *analysis, uint32_t index)
{
	const struct block *block = &analysis->body->blocks[index];

	return analysis->takes[index] != NOT_REACHED && block->first_call < block->call_end;
}

static void assign_regions(const struct analysis *analysis, struct plan *plan, bool enters_anywhere)
{
	const struct body *body = analysis->body;
	struct regions regions = { .count = 0 };

	for (uint32_t i = 0; i < body->block_count; i++) {
		struct planned_call model = { .liveness = LIVE_ALWAYS };

		if (!has_live_calls(analysis, i))
			continue;
		if (enters_anywhere || !set_has(analysis->forced, i))
			model = (struct planned_call){ .liveness = LIVE_MAYBE,
						       .region = region_of(analysis, &regions, i) };
		set_sites(plan, &body->blocks[i], model);
	}
	for (uint32_t i = 0; i < body->block_count; i++) {
		if (!has_live_calls(analysis, i))
			continue;
		struct planned_call model = plan->sites[body->blocks[i].first_call];

		for (size_t region = 0; region < regions.count; region++) {
			if (set_has(set_of(analysis, analysis->implied, i), regions.blocks[region]))
				model.implied |= UINT64_C(1) << region;
		}
		set_sites(plan, &body->blocks[i], model);
	}
}

void find_liveness(struct plan *plan, const struct body *body, const uint32_t *takes,
		   bool enters_anywhere)
{
	bool uncertain = enters_anywhere;

	for (uint32_t i = 0; i < body->block_count; i++)
		uncertain |= takes[i] == TAKES_SOME;
	if (!uncertain || body->block_count > ANALYSED_BLOCKS_MAX) {
		struct planned_call model = { .liveness = uncertain ? LIVE_MAYBE : LIVE_ALWAYS };

		for (uint32_t i = 0; i < body->block_count; i++) {
			if (takes[i] != NOT_REACHED)
				set_sites(plan, &body->blocks[i], model);
		}
		return;
	}
	size_t words = (body->block_count + WORD_BITS - 1) / WORD_BITS;
	AUTO_FREE uint64_t *sets = xcalloc(2 * words * body->block_count, sizeof(uint64_t));
	struct analysis analysis = { body, takes, words, sets, sets + words * body->block_count };

	solve(&analysis, enters_anywhere);
	assign_regions(&analysis, plan, enters_anywhere);
}
