/*
 * score_placing [--misses | --trees | --late] TRACE
 *
 * Places the decisions of a trace, and compares the successes with the inline trees that the
 * runtime reports under DOTNET_RichDebugInfo=1. Prints the counts as JSON. --misses lists each
 * wrong or unplaced decision first, and --trees every decision. --late withholds the module events
 * and gives only their paths, as after a late attach.
 */
#include "collector/placing/placer.h"
#include "common/map.h"
#include "common/text.h"
#include "common/utf.h"
#include "dotnet/names/method_name.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define RICH_EVENT_ID 189
#define LAST_CHUNK 0x80000000u

#define COUNTS(X)                                                                                  \
	X(compilations)                                                                            \
	X(unresolved_roots)                                                                        \
	X(decisions)                                                                               \
	X(trees)                                                                                   \
	X(trees_of_other_size)                                                                     \
	X(unlinked)                                                                                \
	X(successes)                                                                               \
	X(parent_right)                                                                            \
	X(offset_right)                                                                            \
	X(exact)                                                                                   \
	X(exact_parent_right)                                                                      \
	X(exact_offset_right)                                                                      \
	X(unplaced)                                                                                \
	X(guarded)                                                                                 \
	X(refusals)                                                                                \
	X(refusals_exact)                                                                          \
	X(refusals_unplaced)

/* A thread's latest compilation, which waits for its tree. */
struct pending {
	struct placed_compilation compilation;
	struct placed_decision *decisions;
	struct buffer tree;
};

struct true_node {
	uint32_t il_offset;
	uint32_t child;
	uint32_t sibling;
	uint32_t parent;
	uint32_t ordinal;
	bool linked; /* .NET 8 leaves some nodes out of their parents' lists */
};

struct scorer {
	struct placer *placer;
	struct nettrace_reader *reader;
	struct map pending;
	struct map namers;
	const char *option;
#define X(name) size_t name;
	COUNTS(X)
#undef X
};

static void print_method(struct scorer *scorer, const struct code_method *method)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	struct method_name name;

	if (!method || method->origin == METHOD_REPORTED) {
		printf("?%s::%s", method ? method->type_text : "", method ? method->name_text : "");
		return;
	}
	struct method_namer **namer = map_ensure_id(&scorer->namers, (uintptr_t)method->module,
						    sizeof(struct method_namer *), NULL);

	if (!*namer)
		*namer = method_namer_new(method->module->assembly);
	if (method_name_of_token(*namer, method->token, &arena, &name))
		method_name_print(&name, &text);
	fputs(buffer_text(&text), stdout);
}

static void print_decision(struct scorer *scorer, const struct placed_compilation *compilation,
			   uint32_t ordinal)
{
	const struct placed_decision *decision = &compilation->decisions[ordinal - 1];

	printf("%u\t%d\t%d\t%s%s%s\t", ordinal, (int)decision->parent,
	       decision->call ? (int)decision->call->il_offset : -1,
	       decision->flags & NODE_INFERRED ? "inferred " : "",
	       decision->flags & NODE_GUARDED ? "guarded " : "",
	       decision->reason ? decision->reason : "inlined");
	print_method(scorer, decision->caller);
	putchar('\t');
	print_method(scorer, decision->callee);
	printf("\t%s\t", decision->instantiation ? decision->instantiation : "");
	print_method(scorer, compilation->root);
	printf("\t%s\t%d", compilation->instantiation ? compilation->instantiation : "",
	       compilation->tier);
}

static void count_refusal(struct scorer *scorer, const struct placed_compilation *compilation,
			  uint32_t ordinal)
{
	const struct placed_decision *decision = &compilation->decisions[ordinal - 1];

	/* Methods made at run time have no IL on disk, and no tree of the runtime's. */
	if (compilation->root->origin == METHOD_REPORTED && !compilation->is_stub)
		return;
	scorer->refusals++;
	scorer->refusals_exact += decision->call && !(decision->flags & NODE_INFERRED);
	scorer->refusals_unplaced += !decision->call;
	if (!decision->call && text_equal(scorer->option, "--misses")) {
		fputs("REFUSAL\t", stdout);
		print_decision(scorer, compilation, ordinal);
		putchar('\n');
	}
}

static void compiled(void *context, const struct placed_compilation *compilation)
{
	struct scorer *scorer = context;
	struct pending *pending =
		map_ensure_id(&scorer->pending, compilation->thread, sizeof(*pending), NULL);

	scorer->compilations++;
	scorer->unresolved_roots += compilation->root->origin == METHOD_REPORTED;
	scorer->decisions += compilation->decision_count;
	if (compilation->root->origin == METHOD_REPORTED && text_equal(scorer->option, "--misses"))
		printf("ROOT\t%s\t%s\t%s\n", compilation->root->type_text,
		       compilation->root->name_text, compilation->root->signature_text);
	for (uint32_t i = 0; i < compilation->decision_count; i++) {
		scorer->guarded += !!(compilation->decisions[i].flags & NODE_GUARDED);
		if (compilation->decisions[i].reason)
			count_refusal(scorer, compilation, i + 1);
		if (text_equal(scorer->option, "--trees")) {
			print_decision(scorer, compilation, i + 1);
			putchar('\n');
		}
	}
	free(pending->decisions);
	pending->decisions = xmemdup(compilation->decisions,
				     compilation->decision_count * sizeof(*pending->decisions));
	pending->compilation = *compilation;
	pending->compilation.decisions = pending->decisions;
}

/* Node 0 is the root, and node k the k-th success. Returns their number, or 0. */
static size_t read_tree(struct span bytes, size_t pointer_size, struct true_node **ret)
{
	uint32_t count;

	if (!span_u32(&bytes, &count) || !span_skip(&bytes, sizeof(uint32_t)) || count > bytes.size)
		return 0;
	struct true_node *nodes = *ret = xcalloc(count + 1, sizeof(*nodes));

	for (uint32_t i = 0; i < count; i++) {
		if (!span_skip(&bytes, pointer_size) || !span_u32(&bytes, &nodes[i].il_offset) ||
		    !span_u32(&bytes, &nodes[i].child) || !span_u32(&bytes, &nodes[i].sibling) ||
		    nodes[i].child >= count || nodes[i].sibling >= count)
			return 0;
	}
	for (uint32_t i = 0; i < count; i++) {
		uint32_t steps = 0;

		for (uint32_t at = nodes[i].child; at && steps++ < count; at = nodes[at].sibling) {
			nodes[at].parent = i;
			nodes[at].linked = true;
		}
	}
	return count;
}

static void score_success(struct scorer *scorer, const struct placed_compilation *compilation,
			  const struct true_node *node, uint32_t parent)
{
	const struct placed_decision *decision = &compilation->decisions[node->ordinal - 1];
	bool parent_right = decision->call && decision->parent == parent;
	bool offset_right = parent_right && decision->call->il_offset == node->il_offset;
	bool exact = decision->call && !(decision->flags & NODE_INFERRED);

	scorer->successes++;
	scorer->parent_right += parent_right;
	scorer->offset_right += offset_right;
	scorer->exact += exact;
	scorer->exact_parent_right += exact && parent_right;
	scorer->exact_offset_right += exact && offset_right;
	scorer->unplaced += !decision->call;
	if (offset_right || !text_equal(scorer->option, "--misses"))
		return;
	fputs(parent_right ? "OFFSET\t" : "PARENT\t", stdout);
	print_decision(scorer, compilation, node->ordinal);
	printf("\t%u\t%d\t", parent, (int)node->il_offset);
	print_method(scorer,
		     parent ? compilation->decisions[parent - 1].callee : compilation->root);
	putchar('\n');
}

static void score_tree(struct scorer *scorer, const struct pending *pending)
{
	const struct placed_compilation *compilation = &pending->compilation;
	AUTO_FREE struct true_node *nodes = NULL;
	size_t count = read_tree(buffer_span(&pending->tree),
				 nettrace_reader_header(scorer->reader)->pointer_size, &nodes);
	size_t successes = 0;

	for (uint32_t i = 0; i < compilation->decision_count; i++) {
		if (!compilation->decisions[i].reason && ++successes < count)
			nodes[successes].ordinal = i + 1;
	}
	scorer->trees++;
	if (successes + 1 != count) {
		scorer->trees_of_other_size++;
		return;
	}
	for (size_t i = 1; i < count; i++) {
		if (nodes[i].linked)
			score_success(scorer, compilation, &nodes[i],
				      nodes[nodes[i].parent].ordinal);
		else
			scorer->unlinked++;
	}
}

static void take_tree_chunk(struct scorer *scorer, const struct nettrace_event *event)
{
	struct pending *pending = map_find_id(&scorer->pending, event->thread);
	struct span payload = event->payload;
	struct span chunk;
	uint64_t method_id;
	uint32_t index;
	uint32_t size;

	if (!pending || !span_skip(&payload, sizeof(uint16_t)) || !span_u64(&payload, &method_id) ||
	    !span_skip(&payload, 2 * sizeof(uint64_t)) || !span_u32(&payload, &index) ||
	    !span_u32(&payload, &size) || !span_take(&payload, size, &chunk) ||
	    method_id != pending->compilation.method_id)
		return;
	buffer_add(&pending->tree, chunk.data, chunk.size);
	if (index & LAST_CHUNK) {
		score_tree(scorer, pending);
		buffer_clear(&pending->tree);
	}
}

static int take_event(void *context, const struct nettrace_event *event)
{
	struct scorer *scorer = context;
	struct runtime_event decoded;

	if (event->type->provider == PROVIDER_PRIVATE && event->type->id == RICH_EVENT_ID) {
		take_tree_chunk(scorer, event);
	} else if (!runtime_event_decode(event, &decoded)) {
		placer_loss(scorer->placer, event->thread);
	} else if (decoded.kind == RUNTIME_EVENT_MODULE_LOAD &&
		   text_equal(scorer->option, "--late")) {
		AUTO_BUFFER struct buffer path = { 0 };

		buffer_add_utf16(&path, decoded.module.path);
		placer_add_file(scorer->placer, buffer_text(&path));
	} else {
		placer_event(scorer->placer, event->thread, event->ticks, &decoded);
	}
	return 0;
}

static int preview_event(void *context, const struct nettrace_event *event)
{
	const struct scorer *scorer = context;
	struct runtime_event decoded;

	if (runtime_event_kind(event->type) == RUNTIME_EVENT_MODULE_LOAD &&
	    !text_equal(scorer->option, "--late") && runtime_event_decode(event, &decoded))
		placer_preview(scorer->placer, &decoded);
	return 0;
}

static int take_loss(void *context, uint64_t thread, uint32_t count)
{
	const struct scorer *scorer = context;

	(void)count;
	placer_loss(scorer->placer, thread);
	return 0;
}

static int open_file(void *context, const char *path, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	(void)context;
	return fd < 0 ? error_errno(error, "cannot open %s", path) : fd;
}

static void report_unusable(void *context, const char *path, const char *cause)
{
	(void)context;
	fprintf(stderr, "%s: %s\n", path, cause);
}

static int read_trace(struct scorer *scorer, const struct nettrace_sink *sink, const char *path,
		      struct error *error)
{
	static uint8_t bytes[1 << 20];
	int fd = open_file(NULL, path, error);
	int result = fd;
	ssize_t size;

	if (scorer->reader)
		nettrace_reader_free(scorer->reader);
	scorer->reader = nettrace_reader_new(sink);
	while (result >= 0 && (size = read(fd, bytes, sizeof(bytes))) > 0)
		result = nettrace_reader_feed(scorer->reader, span_of(bytes, (size_t)size), error);
	if (fd >= 0)
		close(fd);
	return result < 0 ? result : nettrace_reader_finish(scorer->reader, error);
}

static void free_scorer(struct scorer *scorer)
{
	MAP_FOREACH (struct pending, pending, &scorer->pending) {
		free(pending->decisions);
		buffer_free(&pending->tree);
	}
	MAP_FOREACH (struct method_namer *, namer, &scorer->namers)
		method_namer_free(*namer);
	map_free(&scorer->pending);
	map_free(&scorer->namers);
	nettrace_reader_free(scorer->reader);
	placer_free(scorer->placer);
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3) {
		fputs("usage: score_placing [--misses | --trees | --late] TRACE\n", stderr);
		return 2;
	}
	CLEANUP(assembly_cache_freep) struct assembly_cache *cache = assembly_cache_new();
	CLEANUP(free_scorer) struct scorer scorer = { .option = argc == 3 ? argv[1] : NULL };
	struct placer_hooks hooks = { open_file, compiled, report_unusable, .context = &scorer };
	struct nettrace_sink sink = { .event = take_event, .loss = take_loss, .context = &scorer };
	struct nettrace_sink preview = { .event = preview_event, .context = &scorer };
	const char *path = argv[argc - 1];
	struct error error;

	scorer.placer = placer_new(cache, &hooks);
	if (read_trace(&scorer, &preview, path, &error) < 0 ||
	    read_trace(&scorer, &sink, path, &error) < 0) {
		fprintf(stderr, "%s\n", error.text);
		return 3;
	}
	placer_finish(scorer.placer);
	putchar('{');
#define X(name) printf("\"" #name "\": %zu, ", scorer.name);
	COUNTS(X)
#undef X
	printf("\"memory\": %zu}\n", placer_memory(scorer.placer));
	return 0;
}
