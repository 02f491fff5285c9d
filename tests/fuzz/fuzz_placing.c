/*
 * One input is an assembly. Each of its first methods is "compiled", with events made from its own
 * calls: most in the JIT's order, some skipped, repeated or refused.
 */
#include "collector/placing/placer.h"
#include "collector/placing/runtime_names.h"
#include "common/utf.h"
#include "dotnet/assembly/assembly.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROOTS_MAX 100
#define EVENTS_PER_ROOT_MAX 100
#define DEPTH_MAX 4
#define PATH "/app/Input.dll"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct run {
	int fd;
	struct placer *placer;
	struct event_method_name root;
	uint32_t chance;
	size_t sent;
	size_t received;
};

static int open_input(void *context, const char *path, struct error *error)
{
	const struct run *run = context;

	return strcmp(path, PATH) == 0 ? fcntl(run->fd, F_DUPFD_CLOEXEC, 0)
				       : error_set(error, -ENOENT, "no such file");
}

static void check_tree(void *context, const struct placed_compilation *compilation)
{
	struct run *run = context;

	run->received += compilation->decision_count;
	for (size_t i = 0; i < compilation->decision_count; i++) {
		const struct placed_decision *decision = &compilation->decisions[i];

		if (!decision->callee || !decision->call != (decision->parent == ORDINAL_NONE))
			abort();
		if (!decision->call || decision->parent == 0)
			continue;
		const struct placed_decision *parent =
			&compilation->decisions[decision->parent - 1];

		if (decision->caller != parent->callee || decision->depth != parent->depth + 1 ||
		    (parent->reason && !(decision->flags & NODE_DISCARDED)))
			abort();
	}
}

static void add_field(struct buffer *whole, struct buffer *text)
{
	buffer_add_as_utf16(whole, buffer_text(text));
	buffer_add_u16(whole, 0);
	buffer_clear(text);
}

static struct event_method_name name_of(const struct code_method *method, struct buffer *whole)
{
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct sig_method signature;
	struct member member;
	const struct metadata *metadata =
		method->module ? &method->module->assembly->metadata : NULL;

	if (metadata && metadata_member(metadata, method->token, &member)) {
		runtime_type_name(metadata, member.type, &text);
		if (strchr(buffer_text(&text), '`'))
			buffer_add_text(&text, "[System.Int32,System.__Canon]");
		add_field(whole, &text);
		buffer_add_text(&text, member.name);
		add_field(whole, &text);
		if (signature_parse_method(member.signature, &arena, &signature))
			runtime_signature(metadata, &signature, &text);
	}
	add_field(whole, &text);
	return (struct event_method_name){ .whole = buffer_span(whole) };
}

static uint32_t roll(struct run *run, uint32_t sides)
{
	run->chance = run->chance * 1664525 + 1013904223;
	return (run->chance >> 16) % sides;
}

static void report_calls(struct run *run, struct code_method *method, size_t depth, size_t limit)
{
	AUTO_BUFFER struct buffer caller = { 0 };
	AUTO_BUFFER struct buffer reason = { 0 };
	struct event_method_name caller_name = name_of(method, &caller);
	const struct code_call *calls;
	size_t count = placer_method_calls(run->placer, method, &calls);

	buffer_add_as_utf16(&reason, roll(run, 2) ? "target not direct" : "unprofitable inline");
	for (size_t i = 0; i < count && run->sent < limit; i += roll(run, 8) ? 1 : roll(run, 3)) {
		AUTO_BUFFER struct buffer callee = { 0 };
		bool succeeded = roll(run, 4) > 0;
		struct runtime_event event = {
			.kind = RUNTIME_EVENT_INLINING,
			.inlining = { .root = run->root,
				      .inliner =
					      succeeded || roll(run, 2) ? run->root : caller_name,
				      .inlinee = name_of(calls[i].target, &callee),
				      .succeeded = succeeded,
				      .reason = buffer_span(&reason) },
		};

		placer_event(run->placer, 1, 1, &event);
		run->sent++;
		if (succeeded && depth < DEPTH_MAX)
			report_calls(run, calls[i].target, depth + 1, limit);
	}
}

static void compile(struct run *run, struct code_method *method)
{
	AUTO_BUFFER struct buffer name = { 0 };
	uint32_t il_size = placer_method_facts(run->placer, method).il_size;

	run->root = name_of(method, &name);
	struct runtime_event start = { .kind = RUNTIME_EVENT_JIT_STARTED,
				       .jit_started = { 1, 1, method->token, il_size, run->root } };
	struct runtime_event end = { .kind = RUNTIME_EVENT_METHOD_LOAD,
				     .method = { .method_id = 1,
						 .module_id = 1,
						 .token = method->token,
						 .flags = METHOD_EVENT_JITTED,
						 .tier = roll(run, 8),
						 .name = run->root } };

	placer_event(run->placer, 1, 1, &start);
	report_calls(run, method, 0, run->sent + EVENTS_PER_ROOT_MAX);
	placer_event(run->placer, 1, 1, &end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(assembly_cache_freep) struct assembly_cache *cache = assembly_cache_new();
	struct run run = { .fd = memfd_create("assembly", MFD_CLOEXEC), .chance = (uint32_t)size };
	struct placer_hooks hooks = { open_input, check_tree, .context = &run };

	if (run.fd < 0 || write(run.fd, data, size) != (ssize_t)size)
		abort();
	run.placer = placer_new(cache, &hooks);
	struct code_module *module = placer_add_file(run.placer, PATH);

	for (uint32_t row = 1; row <= ROOTS_MAX; row++) {
		struct code_method *method =
			placer_method(run.placer, module, token_make(TABLE_METHOD_DEF, row));

		if (method)
			compile(&run, method);
		if (row == ROOTS_MAX / 2) {
			placer_trim(run.placer);
			assembly_cache_trim(cache);
		}
	}
	placer_finish(run.placer);
	if (run.received != run.sent)
		abort();
	placer_free(run.placer);
	close(run.fd);
	return 0;
}
