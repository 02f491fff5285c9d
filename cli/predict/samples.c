/*
 * A sample tells which root called which method. Its call is the one among the root's predicted
 * refusals that can reach the method, by the rules of collector/cpu/code_map.h. Each root is in
 * such a map with its row id for an address.
 */
#include "cli/predict/samples.h"

#include "collector/cpu/code_map.h"
#include "store/read/builds.h"
#include "store/read/trees.h"

#include <sys/param.h>

#define NO_METHOD (-1)
#define SAMPLES_MAX (INT64_C(1) << 40)

struct join {
	struct reader *reader;
	struct map ids; /* of methods, by name */
	struct code_map direct;
	/*
	 * The real code may have inlined what was predicted to be refused, or left it by a jump. In
	 * this map every call counts as a tail call, which reaches one method further.
	 */
	struct code_map onward;
	struct cpu_totals totals;
};

static void join_clear(struct join *join)
{
	cpu_totals_free(&join->totals);
	code_map_free(&join->onward);
	code_map_free(&join->direct);
	map_free(&join->ids);
	reader_close(join->reader);
}

/* Two methods may print alike, and then neither gets the samples. */
static void learn_name(struct join *join, int64_t method)
{
	bool is_new;
	int64_t *id = map_ensure_text(&join->ids, method_name(join->reader, method) ?: "",
				      sizeof(*id), &is_new);

	*id = is_new || *id == method ? method : NO_METHOD;
}

static int64_t method_named(const struct join *join, const json_t *row, const char *member)
{
	const char *name = member_text(row, member, NULL);
	const int64_t *id = name ? map_find_text(&join->ids, name) : NULL;

	return id ? *id : NO_METHOD;
}

static struct observed_site site_of(struct join *join, const struct tree_node *node)
{
	const struct stored_call *call = node->call;

	learn_name(join, call->site.target);
	learn_name(join, node->callee->method);
	return (struct observed_site){
		.caller = call->site.caller,
		.target = call->site.target,
		.nth = call->site.nth,
		.callee = node->callee->method,
		.target_name = stored_method(join->reader, call->site.target)->name,
		.is_virtual = call->flags & (CALL_VIRTUAL | CALL_CONSTRAINED),
		.is_delegate = call->flags & CALL_DELEGATE,
	};
}

static void add_tree(const struct stored_tree *tree, struct arena *scratch, void *context)
{
	struct join *join = context;
	struct observed_site *sites = arena_alloc(scratch, tree->nodes.count * sizeof(*sites));
	struct observed_code code = {
		.address = (uint64_t)tree->root->method,
		.size = 1,
		.method = tree->root->method,
		.method_name = stored_method(join->reader, tree->root->method)->name,
		.sites = sites,
	};

	learn_name(join, code.method);
	LIST_FOREACH (node, tree->nodes) {
		if (node->reason || (node->flags & NODE_GUARDED))
			sites[code.site_count++] = site_of(join, node);
	}
	code_map_add(&join->direct, &code);
	for (size_t i = 0; i < code.site_count; i++)
		sites[i].is_tail_call = true;
	code_map_add(&join->onward, &code);
}

static void add_fitting(const struct join *join, const struct code_map *map, const json_t *call,
			const char *caller, bool by_name, struct attribution *found)
{
	int64_t root = method_named(join, call, caller);

	if (root != NO_METHOD)
		code_map_add_fitting(map, (uint64_t)root, method_named(join, call, "callee"),
				     member_text(call, "member", ""), by_name, found);
}

static void add_by_name(const struct join *join, const struct code_map *map, const json_t *call,
			struct attribution *found)
{
	add_fitting(join, map, call, "stack_caller", true, found);
	add_fitting(join, map, call, "caller", true, found);
}

static bool has_one_caller(const struct attribution *found)
{
	for (size_t i = 1; i < found->site_count; i++) {
		if (found->sites[i].caller != found->sites[0].caller)
			return false;
	}
	return true;
}

static void find_sites(const struct join *join, const json_t *call, struct attribution *found)
{
	add_by_name(join, &join->direct, call, found);
	if (found->site_count > 0)
		return;
	add_by_name(join, &join->onward, call, found);
	if (found->site_count == 0)
		add_fitting(join, &join->direct, call, "caller", false, found);
	/* A virtual call leads on into every override, and most of those may never run. */
	else if (!has_one_caller(found))
		found->site_count = 0;
}

/* The reply may come from anywhere, and the sums must not overflow. */
static int64_t count_of(const json_t *row, const char *member)
{
	return MIN(MAX(member_integer(row, member, 0), 0), SAMPLES_MAX);
}

static void add_call(struct join *join, const json_t *call)
{
	static const char *const positions[SAMPLE_POSITION_COUNT] = {
		[SAMPLE_IN_BODY] = "in_body",
		[SAMPLE_AT_ENTRY] = "at_entry",
		[SAMPLE_AT_EXIT] = "at_exit",
		[SAMPLE_AROUND_CALL] = "around",
	};
	struct attribution found = { 0 };

	find_sites(join, call, &found);
	for (enum sample_position position = 0; position < SAMPLE_POSITION_COUNT; position++)
		cpu_totals_add_at_sites(&join->totals, position,
					count_of(call, positions[position]), found.sites,
					found.site_count);
}

static void add_samples(struct join *join, const json_t *basis)
{
	join->totals.samples = count_of(basis, "samples");
	join->totals.nanoseconds = MAX(member_integer(basis, "cpu_nanoseconds", 0), 0);
	join->totals.startup_samples = count_of(basis, "startup_samples");
	join->totals.warm_samples = count_of(basis, "warm_samples");
	JSON_FOREACH (method, json_object_get(basis, "methods")) {
		int64_t id = method_named(join, method, "name");

		if (id != NO_METHOD)
			cpu_totals_add_method(&join->totals, id, count_of(method, "samples"));
	}
	JSON_FOREACH (call, json_object_get(basis, "calls"))
		add_call(join, call);
}

const char *why_no_samples(const json_t *basis)
{
	if (count_of(basis, "samples") == 0)
		return "the build has no CPU samples yet. The daemon takes them once sample_hz is "
		       "set; `inlinewatch doctor` says whether it can";
	/* They would make all of it look cold. */
	if (member_is_true(basis, "unnamed"))
		return "the build's CPU samples are not used, as its code from before the attach has "
		       "no names. See rundown in inlinewatch.conf(5); `inlinewatch doctor` says why";
	return NULL;
}

int join_samples(struct capture *capture, const char *build, const json_t *basis,
		 struct error *error)
{
	CLEANUP(join_clear) struct join join = { 0 };

	if (why_no_samples(basis))
		return 0;

	int result = reader_open(NULL, &join.reader, error);
	if (result < 0)
		return result;
	reader_begin(join.reader, 0);

	int64_t id = build_with_hash(join.reader, build);
	visit_final_trees(join.reader, id, false, add_tree, &join);
	result = reader_end(join.reader, error);
	if (result < 0)
		return result;
	add_samples(&join, basis);
	return capture_add_samples(capture, id, &join.totals, error);
}
