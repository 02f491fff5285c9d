#include "analysis/export.h"

#include "analysis/refusal.h"
#include "common/map.h"
#include "store/read/history.h"
#include "store/read/trees.h"

#include <inttypes.h>
#include <sys/param.h>
#include <xxhash.h>

/* Most compilations are tier 0 and give no rows; this bounds a page's work all the same. */
#define SCANNED_PER_ROW 10

struct exporter {
	struct reader *reader;
	bool own;
	struct map builds;
	struct map keys; /* by build and method */
	struct verdict_page page;
};

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return XXH3_64bits_withSeed(text ?: "", text ? strlen(text) : 0, seed);
}

/* The same on every host. Without overloads it leaves the signature out, which may then change. */
static uint64_t method_key(struct exporter *exporter, int64_t build, int64_t id)
{
	const int64_t ids[] = { build, id };
	bool added;
	uint64_t *key = map_ensure(&exporter->keys, ids, sizeof(ids), sizeof(*key), &added);

	if (added) {
		const struct stored_method *method = stored_method(exporter->reader, id);
		bool is_alone = count_overloads(exporter->reader, build, id) == 1;
		AUTO_FREE char *name = xasprintf("%s.%s%s%s", method->type, method->name,
						 method->part, is_alone ? "" : method->signature);

		*key = hash_text(0, name);
	}
	return *key;
}

static uint64_t root_context(struct exporter *exporter,
			     const struct logged_compilation *compilation,
			     const struct stored_tree *tree)
{
	uint64_t context = method_key(exporter, compilation->build, tree->root->method);

	context = hash_text(context, instantiation_text(exporter->reader, tree->instantiation));
	return hash_text(hash_text(context, compilation->mode), compilation->osr ? "osr" : "");
}

static uint64_t call_context(struct exporter *exporter, int64_t build, uint64_t parent,
			     const struct site_key *site)
{
	const uint64_t keys[] = {
		htole64(method_key(exporter, build, site->caller)),
		htole64(method_key(exporter, build, site->target)),
		htole64((uint64_t)site->nth),
	};

	return XXH3_64bits_withSeed(keys, sizeof(keys), parent);
}

/* `row` comes with what the decisions of a tree have in common. */
static void add_verdict(struct exporter *exporter, struct exported_verdict row,
			const struct tree_node *node, uint64_t context)
{
	struct reader *reader = exporter->reader;
	struct arena *arena = reader_arena(reader);
	int64_t build = row.compilation.build;

	row.context = arena_printf(arena, "%" PRIu64, context);
	row.callee_key =
		arena_printf(arena, "%" PRIu64, method_key(exporter, build, node->callee->method));
	row.caller = *node->caller;
	row.callee = *node->callee;
	row.call = *node->call;
	row.call.file = node->call->file ?: node->caller->file;
	row.calls = count_calls(reader, node->caller, node->call->site.target);
	row.inlined = !node->reason;
	row.flags = node->flags;
	row.reason = reason_text(reader, node->reason);
	row.resolved_reason =
		real_reason(reader, build, node->reason, node->callee->id, node->flags);
	LIST_ADD(arena, exporter->page.verdicts, row);
}

static void add_tree(struct exporter *exporter, const struct exported_build *build,
		     const struct logged_compilation *compilation)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct stored_tree tree = read_tree(exporter->reader, compilation->tree, &scratch);
	uint64_t *contexts = arena_alloc(&scratch, (tree.nodes.count + 1) * sizeof(*contexts));
	struct exported_verdict row = { *compilation, build->service, build->id,
					.root = *tree.root };

	if (tree.nodes.count > 0)
		contexts[0] = root_context(exporter, compilation, &tree);
	LIST_FOREACH (node, tree.nodes) {
		row.position++;
		contexts[row.position] = call_context(exporter, compilation->build,
						      contexts[node->parent], &node->call->site);
		if (!exporter->own || (node->flags & NODE_OWN))
			add_verdict(exporter, row, node, contexts[row.position]);
	}
}

static void add_final_code(struct exporter *exporter, const struct logged_compilation *compilation)
{
	struct logged_compilations replaced =
		compilations_replaced_by(exporter->reader, compilation->id);
	bool added;
	struct exported_build *build =
		map_ensure_id(&exporter->builds, compilation->build, sizeof(*build), &added);

	if (added)
		*build = exported_build(exporter->reader, compilation->build);
	add_tree(exporter, build, compilation);
	/* These may have been sent as final. */
	LIST_FOREACH (older, replaced)
		add_tree(exporter, build, older);
}

struct verdict_page verdicts_after(struct reader *reader, int64_t cursor, int64_t wanted, bool own)
{
	struct exporter exporter = { .reader = reader, .own = own, .page.cursor = cursor };
	struct verdict_page *page = &exporter.page;
	struct logged_compilation next;
	int64_t scanned = 0;

	page->database = database_identity(reader);
	page->newest = newest_compilation_id(reader);
	while ((int64_t)page->verdicts.count < wanted && scanned < wanted * SCANNED_PER_ROW) {
		if (!compilation_after(reader, page->cursor, &next)) {
			page->cursor = MAX(page->cursor, page->newest);
			break;
		}
		if (!next.replaced && next.build)
			add_final_code(&exporter, &next);
		page->cursor = next.id;
		scanned++;
	}
	page->waiting = MAX(page->newest - page->cursor, 0);
	page->waiting_since = compilation_after(reader, page->cursor, &next) ? next.time : NO_VALUE;
	/* Only retention leaves gaps among the ids. */
	page->removed = page->cursor - cursor - scanned;
	map_free(&exporter.builds);
	map_free(&exporter.keys);
	return *page;
}
