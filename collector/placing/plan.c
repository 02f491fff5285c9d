#include "collector/placing/importer.h"
#include "collector/placing/substitutes.h"

#define EFFORT_PER_IL_BYTE 32

/* What distinguishes the plans of one method. It is compared as bytes. */
struct plan_key {
	const struct method *method;
	struct generic_context context;
	uint64_t is_variant;
	struct {
		uint64_t kind;
		int64_t number;
	} arguments[PLAN_ARGUMENTS_MAX];
};

/* What a callee knows of an argument, other than its class. */
static struct value passed_value(const struct body *body, const struct plan_request *request,
				 size_t number)
{
	if (number >= request->argument_count || body->changed_arguments >> number & 1)
		return value_of_kind(VALUE_VARIABLE);
	struct value value = request->arguments[number];

	switch (value.kind) {
	case VALUE_CONSTANT:
	case VALUE_LITERAL:
		value.site = 0;
		return value;
	case VALUE_VARIABLE:
		return value_of_kind(VALUE_VARIABLE);
	default:
		return value_of_kind(VALUE_MAYBE_CONSTANT);
	}
}

static void set_arguments(struct importer *importer, const struct plan_request *request)
{
	const struct method *method = request->method;
	size_t first = method->shape.has_this;

	for (size_t i = 0; i < PLAN_ARGUMENTS_MAX && i < first + method->shape.n_params; i++) {
		struct value *value = &importer->arguments[i];

		*value = passed_value(importer->body, request, i);
		value->argument = importer->body->changed_arguments >> i & 1 ? 0 : (uint8_t)(i + 1);
		if (i < first)
			value->type = method->type_term;
		else if (i - first < method->parameters->count)
			value->type = term_substitute(importer->domain,
						      method->parameters->arguments[i - first],
						      request->context);
	}
}

/* How a block is entered. */
struct entry {
	uint32_t predecessors;
	uint32_t depth;
	struct value *stack;
};

struct walk {
	struct importer *importer;
	struct entry *entries; /* by block */
	uint32_t imported_sites;
};

static uint32_t import_in_order(struct walk *walk, uint32_t index)
{
	struct importer *importer = walk->importer;
	const struct block *block = &importer->body->blocks[index];
	const struct entry *entry = &walk->entries[index];

	importer->depth = entry->depth;
	for (uint32_t i = 0; i < entry->depth; i++)
		importer->stack[i] = entry->stack[i];
	for (uint32_t site = block->first_call; site < block->call_end; site++)
		importer->plan->import_order[walk->imported_sites++] = site;
	return import_block(importer, block);
}

/* The JIT spills the stack to variables between blocks. They keep their class, as in x?.M(). */
static void pass_stack(const struct importer *importer, struct entry *entry)
{
	if (entry->predecessors != 1 || importer->depth == 0)
		return;
	entry->depth = (uint32_t)importer->depth;
	entry->stack = arena_memdup(&importer->domain->scratch, importer->stack,
				    importer->depth * sizeof(struct value));
	for (uint32_t i = 0; i < entry->depth; i++)
		entry->stack[i] = value_stored(entry->stack[i]);
}

/* The JIT keeps a stack of the blocks that it has reached and not yet imported. */
static void import_reachable(struct walk *walk, uint32_t *takes)
{
	const struct body *body = walk->importer->body;
	uint32_t *pending =
		arena_alloc(&walk->importer->domain->scratch, body->block_count * sizeof(uint32_t));
	uint32_t pending_count = 1;

	while (pending_count > 0) {
		uint32_t index = pending[--pending_count];
		const struct block *block = &body->blocks[index];

		takes[index] = import_in_order(walk, index);
		for (uint32_t edge = block->first_edge; edge < block->edge_end; edge++) {
			uint32_t next = body->edges[edge];

			if (takes[next] != NOT_REACHED ||
			    !edge_is_possible(block, takes[index], edge))
				continue;
			takes[next] = TAKES_ALL;
			pending[pending_count++] = next;
			if (edge >= block->first_successor)
				pass_stack(walk->importer, &walk->entries[next]);
		}
	}
}

/* The calls that the JIT adds on entry and on exit. On-stack replacement has only the latter. */
static void import_outside_blocks(struct walk *walk, uint32_t first, uint32_t end)
{
	struct plan *plan = walk->importer->plan;

	for (uint32_t site = first; site < end; site++) {
		plan->import_order[walk->imported_sites++] = site;
		plan->sites[site].liveness = LIVE_ALWAYS;
		plan->sites[site].silent = ANSWER_UNKNOWN;
	}
}

static void import_blocks(struct importer *importer, uint32_t *takes)
{
	const struct body *body = importer->body;
	struct entry *entries =
		arena_alloc(&importer->domain->scratch, body->block_count * sizeof(*entries));
	struct walk walk = { .importer = importer, .entries = entries };

	for (uint32_t edge = 0; edge < body->blocks[body->block_count - 1].edge_end; edge++)
		entries[body->edges[edge]].predecessors++;
	for (uint32_t i = 1; i < body->block_count; i++)
		takes[i] = NOT_REACHED;
	import_reachable(&walk, takes);
	import_outside_blocks(&walk, 0, body->blocks[0].first_call);
	import_outside_blocks(&walk, body->blocks[body->block_count - 1].call_end,
			      body->call_count);
	/* In case the JIT folds less than we do. */
	for (uint32_t i = 0; i < body->block_count; i++) {
		if (takes[i] == NOT_REACHED &&
		    body->blocks[i].first_call < body->blocks[i].call_end)
			import_in_order(&walk, i);
	}
}

static struct plan *make_plan(struct domain *domain, struct arena *arena,
			      const struct plan_request *request, const struct body *body)
{
	struct plan *plan = arena_alloc(arena, sizeof(*plan));

	plan->method = request->method;
	plan->opaque = body->block_count == 0 || body->facts.il_size > OPTIMIZED_IL_MAX;
	if (plan->opaque)
		return plan;
	domain->effort += (size_t)EFFORT_PER_IL_BYTE * body->facts.il_size;
	plan->may_be_empty = may_be_substituted(request->method);
	plan->site_count = body->call_count;
	plan->sites = arena_alloc(arena, plan->site_count * sizeof(struct planned_call));
	plan->import_order = arena_alloc(arena, plan->site_count * sizeof(uint32_t));
	for (uint32_t i = 0; i < plan->site_count; i++) {
		plan->sites[i].caller = request->method;
		plan->sites[i].call = &body->calls[i];
		plan->sites[i].target = method_of(body->calls[i].target);
		plan->sites[i].name_hash = plan->sites[i].target->name_hash;
	}
	uint32_t *takes = arena_alloc(&domain->scratch, body->block_count * sizeof(uint32_t));
	struct importer importer = {
		.domain = domain,
		.arena = arena,
		.module = module_of(request->method->public.module),
		.body = body,
		.plan = plan,
		.context = request->context,
		.is_variant = request->is_variant,
	};

	set_arguments(&importer, request);
	import_blocks(&importer, takes);
	find_liveness(plan, body, takes, request->enters_anywhere);
	return plan;
}

/* Returns how much of the key is in use. */
static size_t fill_key(struct plan_key *key, const struct plan_request *request,
		       const struct body *body)
{
	size_t used = 0;

	key->method = request->method;
	key->context = request->context;
	key->is_variant = request->is_variant;
	for (size_t i = 0; i < request->argument_count && i < PLAN_ARGUMENTS_MAX; i++) {
		struct value value = passed_value(body, request, i);

		key->arguments[i].kind = value.kind;
		key->arguments[i].number = value.number;
		if (value.kind != VALUE_VARIABLE)
			used = i + 1;
	}
	return offsetof(struct plan_key, arguments) + used * sizeof(key->arguments[0]);
}

const struct plan *plan_for(struct domain *domain, const struct plan_request *request)
{
	struct method *method = request->method;
	const struct body *body = body_with_calls(domain, method);
	bool generic = method->shape.n_type_params > 0 ||
		       (request->context.type && request->context.type->count > 0);
	struct plan_key key;
	size_t size = fill_key(&key, request, body);
	void **slot = &method->plan;

	if (body->call_count > 0 &&
	    (generic || request->is_variant || size > offsetof(struct plan_key, arguments)))
		slot = memo_slot(&domain->plans, &key, size);
	if (!*slot)
		*slot = make_plan(domain, &domain->arena, request, body);
	return *slot;
}

const struct plan *plan_for_root(struct domain *domain, const struct plan_request *request)
{
	return make_plan(domain, &domain->scratch, request,
			 body_with_calls(domain, request->method));
}

const struct plan *plan_opaque(struct domain *domain, struct method *method, bool is_stub)
{
	struct plan *plan = arena_alloc(&domain->scratch, sizeof(*plan));

	*plan = (struct plan){ .method = method, .opaque = true, .is_stub = is_stub };
	return plan;
}
