#include "tests/support/made_up_service.h"

#include "store/write/calls.h"
#include "store/write/code.h"
#include "store/write/compilations.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define METHODS_OF_TYPE 12
#define STEPS_OF_TRANSACTION 50

static void commit(struct store *store)
{
	struct error error;

	if (store_commit(store, &error) < 0) {
		fprintf(stderr, "%s\n", error.text);
		abort();
	}
}

/* The names are as long as a real service's. */
static int64_t method_of(struct store *store, const char *verb, int number)
{
	AUTO_FREE char *type =
		xasprintf("Contoso.Shop.Ordering.OrderHandler%d", number / METHODS_OF_TYPE);
	AUTO_FREE char *name = xasprintf("%sOrderLines%d", verb, number);
	const struct method_name method = { type, name, "(Order, IReadOnlyList<OrderLine>)", "",
					    0 };

	return store_method(store, "Shop", &method);
}

/* Each callee is called twice. */
static int64_t target_of(struct store *store, int caller, int call)
{
	return method_of(store, "Read", (caller * MADE_UP_CALLS + call) / 2);
}

static int nth_of(int caller, int call)
{
	return call > 0 && (caller * MADE_UP_CALLS + call) % 2 ? 2 : 1;
}

struct site_key made_up_site(struct store *store, int caller, int call)
{
	store_begin(store);

	const struct site_key site = { method_of(store, "Handle", caller),
				       target_of(store, caller, call), nth_of(caller, call) };
	commit(store);
	return site;
}

static int64_t add_body(struct store *store, int64_t module, int caller)
{
	struct call_record calls[MADE_UP_CALLS];
	const struct body_record body = { .method = method_of(store, "Handle", caller),
					  .module = module,
					  .token = 0x06000001 + (uint32_t)caller,
					  .flags = BODY_OWN | BODY_CALLS_LISTED };
	struct body_row row;

	if (store_find_body(store, module, body.token, &row))
		return row.id;
	for (int i = 0; i < MADE_UP_CALLS; i++)
		calls[i] = (struct call_record){ .il_offset = (uint32_t)i,
						 .target = target_of(store, caller, i),
						 .nth = (uint32_t)nth_of(caller, i) };
	row.id = store_add_body(store, &body);
	calls_write(store_connection(store), row.id, (struct call_records){ calls, MADE_UP_CALLS });
	return row.id;
}

static int64_t reason_of(struct store *store, int letter)
{
	if (letter == 'c')
		return CACHED_REASON_ID;
	if (letter == 'u')
		return store_reason(store, "unprofitable inline");
	return letter == 'r' || letter == 'm' ? store_reason(store, MADE_UP_REASON) : 0;
}

/* Returns how many nodes it has made: up to two for each call. */
static size_t make_nodes(struct store *store, const char *outcomes, struct node_record like,
			 struct node_record *nodes)
{
	size_t count = 0;

	for (int i = 0; outcomes[i]; i++) {
		int letter = tolower(outcomes[i]);
		struct node_record node = like;

		node.il_offset = i;
		node.flags |= isupper(outcomes[i]) ? NODE_INFERRED : 0;
		node.flags |= letter == 'g' ? NODE_GUARDED : 0;
		if (letter == 'm')
			nodes[count++] = node;
		node.reason = reason_of(store, letter);
		if (letter != '.')
			nodes[count++] = node;
	}
	return count;
}

/* One body, which is marked NoInlining, stands for every callee. */
static int64_t add_callee(struct store *store, int64_t module)
{
	const struct body_record body = { .method = method_of(store, "Decide", 0),
					  .module = module,
					  .token = 0x06ffffff,
					  .flags = BODY_OWN | BODY_NO_INLINING };
	struct body_row row;

	return store_find_body(store, module, body.token, &row) ? row.id
								: store_add_body(store, &body);
}

static void compile_all(struct store *store, const struct made_up_run *run, int64_t module,
			struct compilation_writer *writer)
{
	struct node_record like = { .callee = add_callee(store, module),
				    .depth = 1,
				    .flags = NODE_OWN };

	for (size_t i = 0; i < run->caller_count; i++) {
		struct node_record nodes[2 * MADE_UP_CALLS];

		like.caller = add_body(store, module, run->callers[i].number);

		size_t count = make_nodes(store, run->callers[i].outcomes, like, nodes);
		const struct compilation_record record = {
			.tree = { .root = like.caller, .nodes = nodes, .node_count = count },
			.time = run->started,
			.tier = TIER_1,
			.complete = true,
			.handle = i + 1,
		};
		if (count > 0)
			compilation_writer_add(writer, &record);
	}
}

struct process_ids run_made_up_service(struct store *store, const struct made_up_run *run)
{
	AUTO_FREE char *hash = xasprintf("%s-%d", run->service, run->build);
	AUTO_FREE char *identity = xasprintf("%s-%" PRId64, hash, run->started);
	AUTO_FREE char *label =
		xasprintf("1.%d.0+0123456789abcdef0123456789abcdef01234567", run->build);
	const struct process_record process = { .identity = identity,
						.service = run->service,
						.owner = run->service,
						.pid = 1,
						.started = run->started };
	const struct module_record module = { .hash = span_of_text(hash),
					      .assembly = "Shop",
					      .flags = MODULE_OWN };
	const struct process_status status = { .state = PROCESS_EXITED,
					       .seen = run->ended,
					       .saw_start = true,
					       .lost_events = run->lost_events };
	uint32_t flags = 0;

	store_begin(store);

	struct process_ids ids = store_process(store, &process);
	store_first_attach(store, &ids, &process,
			   &(struct build_record){ .hash = hash, .label = label }, run->started);

	struct compilation_writer *writer = compilation_writer_new(store, &ids);
	compilation_writer_see_mode(writer, run->mode);
	compile_all(store, run, store_module(store, ids.build, &module, &flags), writer);
	compilation_writer_flush(writer);
	compilation_writer_free(writer);
	store_process_status(store, &ids, &status);
	commit(store);
	return ids;
}

void prune_fully(struct store *store, struct retention limits, int64_t now)
{
	for (bool more = true; more; commit(store)) {
		store_begin(store);
		for (int i = 0; more && i < STEPS_OF_TRANSACTION; i++)
			more = store_retention_step(store, &limits, now);
	}
}
