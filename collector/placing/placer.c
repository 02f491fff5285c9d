/* Gathers each thread's events into compilations. */
#include "collector/placing/placer.h"

#include "collector/placing/added.h"
#include "collector/placing/modules.h"
#include "collector/placing/placement.h"
#include "collector/placing/root.h"
#include "common/hash.h"

/* The runtime can start a compilation inside another, to run a static constructor or resolver. */
#define NESTING_MAX 4
#define COMPILING_THREADS_MAX 4096
/* Of all the unfinished compilations of one process. */
#define PENDING_BYTES_MAX (64u << 20)
#define SPARE_BUFFER_MAX (256u << 10)

/* An event as it waits in a buffer. Its three texts follow it. */
struct kept_event {
	uint32_t caller_size; /* 0 if the root is the caller */
	uint32_t callee_size;
	uint32_t reason_size;
	uint32_t tail_call_type;
	bool is_tail_call;
	bool succeeded;
	bool flag;	 /* fail_always, or prefixed */
	uint8_t padding; /* named, so that it is zero in a fingerprint */
};

struct open_compilation {
	struct placed_compilation facts;
	uint32_t token;
	uint32_t report_count;
	uint32_t tail_call_count;
	size_t name_size;
	struct buffer kept; /* the root's name, then the events */
	struct open_compilation *outer;
};

struct compiling_thread {
	uint64_t id;
	struct open_compilation *innermost;
	size_t depth;
};

struct placer {
	struct domain domain;
	struct map threads;		 /* only those that are compiling */
	struct compiling_thread *latest; /* or NULL; events come in runs of one thread */
	size_t pending_bytes;
	struct buffer spare;
};

struct placer *placer_new(struct assembly_cache *cache, const struct placer_hooks *hooks)
{
	struct placer *placer = xcalloc(1, sizeof(*placer));

	placer->domain.cache = cache;
	placer->domain.hooks = *hooks;
	return placer;
}

struct domain *placer_domain(struct placer *placer)
{
	return &placer->domain;
}

static void close_innermost(struct placer *placer, struct compiling_thread *thread)
{
	struct open_compilation *open = thread->innermost;

	thread->innermost = open->outer;
	thread->depth--;
	placer->pending_bytes -= open->kept.size;
	if (!placer->spare.data && open->kept.capacity <= SPARE_BUFFER_MAX)
		placer->spare = open->kept;
	else
		buffer_free(&open->kept);
	free(open);
}

void placer_free(struct placer *placer)
{
	if (!placer)
		return;
	MAP_FOREACH (struct compiling_thread, thread, &placer->threads) {
		while (thread->innermost)
			close_innermost(placer, thread);
	}
	map_free(&placer->threads);
	buffer_free(&placer->spare);
	domain_free(&placer->domain);
	free(placer);
}

static struct span root_name(const struct open_compilation *open)
{
	return span_of(open->kept.data, open->name_size);
}

struct parsed_event {
	struct kept_event kept;
	struct report report;
};

static bool next_event(struct domain *domain, struct span *events, struct parsed_event *event)
{
	struct span caller;
	struct span callee;
	struct span reason;

	if (!span_copy(events, &event->kept, sizeof(event->kept)) ||
	    !span_take(events, event->kept.caller_size, &caller) ||
	    !span_take(events, event->kept.callee_size, &callee) ||
	    !span_take(events, event->kept.reason_size, &reason))
		return false;
	event->report = (struct report){
		.callee = reported_method(domain, callee),
		.inliner = caller.size > 0 ? reported_method(domain, caller) : NULL,
		.reason = event->kept.succeeded ? NULL : reported_reason(domain, reason),
		.fail_always = event->kept.flag,
	};
	return true;
}

/* Both methods of a tail call have, as a rule, just been met in the same compilation. */
static struct code_method *tail_call_method(struct domain *domain,
					    const struct placement *placement,
					    struct reported_method *reported)
{
	const struct matcher matcher = { domain, .root_is_unread = placement->root_is_unread };
	struct code_method *root = &placement->root->public;

	if (!reported)
		return root;
	if (reported->placed && !placement->root_is_unread)
		return &reported->placed->public;
	return &match_by_name(&matcher, reported, module_of(root->module))->public;
}

static struct placed_tail_call place_tail_call(struct domain *domain,
					       const struct placement *placement,
					       const struct parsed_event *event)
{
	const struct report *report = &event->report;

	return (struct placed_tail_call){
		.caller = tail_call_method(domain, placement, report->inliner),
		.callee = report->callee->nameless
				  ? NULL
				  : tail_call_method(domain, placement, report->callee),
		.reason = report->reason ? report->reason->text : NULL,
		.type = event->kept.tail_call_type,
		.prefixed = event->kept.flag,
	};
}

/* Returns whether it is a thunk. */
static bool set_root(struct domain *domain, const struct root_query *query,
		     struct placement *placement)
{
	struct method *root = find_root(domain, query, &placement->root_differs);
	bool is_thunk = reported_is_thunk(query->name, root);

	/* A thunk has none of its method's code, so it must not pass for that method's. */
	placement->root = is_thunk ? thunk_method(domain) : root;
	placement->root_type = is_thunk ? placement->root->type_term : query->name->type;
	placement->root_is_stub = is_thunk || root->flags & METHOD_ATTR_PINVOKE ||
				  text_starts_with(query->name->name, "IL_STUB_AsyncResume");
	placement->root_is_unread = !method_is_defined(root) && root_has_assembly(domain, query);
	return is_thunk;
}

static void place(struct domain *domain, struct open_compilation *open)
{
	struct placed_compilation *facts = &open->facts;
	struct arena *scratch = &domain->scratch;
	struct span events =
		span_of(open->kept.data + open->name_size, open->kept.size - open->name_size);

	domain_refresh(domain);
	arena_reset(scratch);
	domain->effort = 0;
	struct report *reports = arena_alloc(scratch, open->report_count * sizeof(*reports));
	struct parsed_event *tail_events =
		arena_alloc(scratch, open->tail_call_count * sizeof(*tail_events));
	struct placed_tail_call *tail_calls =
		arena_alloc(scratch, open->tail_call_count * sizeof(*tail_calls));
	struct placed_decision *decisions =
		arena_alloc(scratch, open->report_count * sizeof(*decisions));
	struct root_query query = { reported_method(domain, root_name(open)), open->facts.module_id,
				    open->token, facts->il_size };
	struct placement placement = { .root_name = query.name,
				       .tier = facts->tier,
				       .complete = facts->complete,
				       .reports = reports };

	for (struct parsed_event event; next_event(domain, &events, &event);) {
		if (event.kept.is_tail_call)
			tail_events[facts->tail_call_count++] = event;
		else
			reports[placement.report_count++] = event.report;
	}
	facts->is_thunk = set_root(domain, &query, &placement);
	facts->is_stub = placement.root_is_stub;
	facts->root = &placement.root->public;
	facts->instantiation = place_decisions(domain, &placement, decisions);
	facts->decisions = decisions;
	facts->decision_count = placement.report_count;
	for (size_t i = 0; i < facts->tail_call_count; i++)
		tail_calls[i] = place_tail_call(domain, &placement, &tail_events[i]);
	facts->tail_calls = tail_calls;
	domain->hooks.compiled(domain->hooks.context, facts);
}

static uint64_t fingerprint_of(const struct open_compilation *open)
{
	const uint64_t parts[] = { hash_fast(open->kept.data, open->kept.size), open->token,
				   open->facts.il_size, open->facts.tier };

	return hash_fast(parts, sizeof(parts));
}

static void yield(struct domain *domain, struct open_compilation *open)
{
	const struct placer_hooks *hooks = &domain->hooks;

	open->facts.fingerprint = fingerprint_of(open);
	if (!hooks->repeated || !hooks->repeated(hooks->context, &open->facts))
		place(domain, open);
}

/* For a compilation whose end will not come: it was lost, or the JIT failed. */
static void abandon_innermost(struct placer *placer, struct compiling_thread *thread)
{
	struct open_compilation *open = thread->innermost;

	open->facts.complete = false;
	if (open->report_count > 0)
		yield(&placer->domain, open);
	close_innermost(placer, thread);
}

static void remove_thread(struct placer *placer, struct compiling_thread *thread)
{
	placer->latest = NULL;
	map_remove(&placer->threads, thread);
}

static void abandon_thread(struct placer *placer, struct compiling_thread *thread)
{
	while (thread->innermost)
		abandon_innermost(placer, thread);
	remove_thread(placer, thread);
}

static struct compiling_thread *thread_of(struct placer *placer, uint64_t id)
{
	if (placer->latest && placer->latest->id == id)
		return placer->latest;
	if (map_count(&placer->threads) >= COMPILING_THREADS_MAX &&
	    !map_find_id(&placer->threads, id))
		abandon_thread(placer, map_first(&placer->threads));
	placer->latest = map_ensure_id(&placer->threads, id, sizeof(*placer->latest), NULL);
	placer->latest->id = id;
	return placer->latest;
}

static struct open_compilation *open_compilation(struct placer *placer,
						 struct compiling_thread *thread, struct span name)
{
	if (thread->depth == NESTING_MAX) {
		while (thread->innermost)
			abandon_innermost(placer, thread);
	}
	struct open_compilation *open = xcalloc(1, sizeof(*open));

	open->kept = placer->spare;
	placer->spare = (struct buffer){ 0 };
	buffer_clear(&open->kept);
	buffer_add(&open->kept, name.data, name.size);
	placer->pending_bytes += name.size;
	open->name_size = name.size;
	open->outer = thread->innermost;
	open->facts.thread = thread->id;
	thread->innermost = open;
	thread->depth++;
	return open;
}

/* The open compilation of this root, with any inside it abandoned; or a new, incomplete one. */
static struct open_compilation *compilation_of(struct placer *placer,
					       struct compiling_thread *thread, struct span name)
{
	struct open_compilation *open = thread->innermost;

	while (open && !span_equal(root_name(open), name))
		open = open->outer;
	if (!open)
		return open_compilation(placer, thread, name);
	while (thread->innermost != open)
		abandon_innermost(placer, thread);
	return open;
}

static void start_compilation(struct placer *placer, struct compiling_thread *thread,
			      uint64_t ticks, const struct jit_started_event *event)
{
	/* After a loss, the end of what is open is far likelier lost than still to come. */
	while (thread->innermost && !thread->innermost->facts.complete)
		abandon_innermost(placer, thread);
	struct open_compilation *open = open_compilation(placer, thread, event->name.whole);

	open->facts.module_id = event->module_id;
	open->token = event->token;
	open->facts.method_id = event->method_id;
	open->facts.il_size = event->il_size;
	open->facts.started_ticks = open->facts.ended_ticks = ticks;
	open->facts.complete = true;
}

static void end_compilation(struct placer *placer, struct compiling_thread *thread, uint64_t ticks,
			    const struct method_event *event)
{
	struct open_compilation *open = compilation_of(placer, thread, event->name.whole);

	/* Instantiations of a generic method share a name: this end may be of another one. */
	if (open->facts.method_id != 0 && open->facts.method_id != event->method_id)
		open->facts.complete = false;
	open->facts.module_id = event->module_id;
	open->token = event->token;
	open->facts.method_id = event->method_id;
	open->facts.ended_ticks = ticks;
	open->facts.address = event->address;
	open->facts.native_size = event->size;
	open->facts.tier = event->tier;
	yield(&placer->domain, open);
	close_innermost(placer, thread);
	if (!thread->innermost)
		remove_thread(placer, thread);
}

struct event_texts {
	struct span root;
	struct span caller;
	struct span callee;
	struct span reason;
};

static void keep_event(struct placer *placer, struct compiling_thread *thread, uint64_t ticks,
		       struct kept_event kept, struct event_texts texts)
{
	struct open_compilation *open = compilation_of(placer, thread, texts.root);
	size_t size_before = open->kept.size;

	open->facts.ended_ticks = ticks;
	if (open->report_count + open->tail_call_count >= COMPILATION_EVENTS_MAX ||
	    placer->pending_bytes > PENDING_BYTES_MAX) {
		open->facts.complete = false;
		return;
	}
	/* The decoder gives equal names as one span. */
	if (texts.caller.data != texts.root.data && !span_equal(texts.caller, texts.root))
		kept.caller_size = (uint32_t)texts.caller.size;
	kept.callee_size = (uint32_t)texts.callee.size;
	kept.reason_size = (uint32_t)texts.reason.size;
	buffer_add(&open->kept, &kept, sizeof(kept));
	buffer_add(&open->kept, texts.caller.data, kept.caller_size);
	buffer_add(&open->kept, texts.callee.data, kept.callee_size);
	buffer_add(&open->kept, texts.reason.data, kept.reason_size);
	placer->pending_bytes += open->kept.size - size_before;
	if (kept.is_tail_call)
		open->tail_call_count++;
	else
		open->report_count++;
}

static void keep_inlining(struct placer *placer, struct compiling_thread *thread, uint64_t ticks,
			  const struct inlining_event *event)
{
	struct kept_event kept = { .succeeded = event->succeeded, .flag = event->fail_always };

	keep_event(placer, thread, ticks, kept,
		   (struct event_texts){ event->root.whole, event->inliner.whole,
					 event->inlinee.whole, event->reason });
}

static void keep_tail_call(struct placer *placer, struct compiling_thread *thread, uint64_t ticks,
			   const struct tail_call_event *event)
{
	struct kept_event kept = { .is_tail_call = true,
				   .succeeded = event->succeeded,
				   .flag = event->prefixed,
				   .tail_call_type = event->type };

	keep_event(placer, thread, ticks, kept,
		   (struct event_texts){ event->root.whole, event->caller.whole,
					 event->callee.whole, event->reason });
}

void placer_event(struct placer *placer, uint64_t thread, uint64_t ticks,
		  const struct runtime_event *event)
{
	switch (event->kind) {
	case RUNTIME_EVENT_JIT_STARTED:
		start_compilation(placer, thread_of(placer, thread), ticks, &event->jit_started);
		break;
	case RUNTIME_EVENT_INLINING:
		keep_inlining(placer, thread_of(placer, thread), ticks, &event->inlining);
		break;
	case RUNTIME_EVENT_TAIL_CALL:
		keep_tail_call(placer, thread_of(placer, thread), ticks, &event->tail_call);
		break;
	case RUNTIME_EVENT_METHOD_LOAD:
		/* The runtime also announces precompiled code and its own helpers this way. */
		if (event->method.flags & (METHOD_EVENT_JITTED | METHOD_EVENT_DYNAMIC) &&
		    !(event->method.flags & METHOD_EVENT_JIT_HELPER))
			end_compilation(placer, thread_of(placer, thread), ticks, &event->method);
		break;
	case RUNTIME_EVENT_MODULE_LOAD:
	case RUNTIME_EVENT_MODULE_RUNDOWN:
		modules_note_load(&placer->domain, &event->module);
		break;
	case RUNTIME_EVENT_MODULE_UNLOAD:
		modules_note_unload(&placer->domain, event->module.module_id);
		break;
	default:
		break;
	}
}

void placer_preview(struct placer *placer, const struct runtime_event *event)
{
	bool names_module = event->kind == RUNTIME_EVENT_MODULE_LOAD ||
			    event->kind == RUNTIME_EVENT_MODULE_RUNDOWN;

	/* Ids are reused. Later uses are bound when their own events come. */
	if (names_module && !modules_binding(&placer->domain, event->module.module_id)->reported)
		modules_note_load(&placer->domain, &event->module);
}

void placer_loss(struct placer *placer, uint64_t thread)
{
	struct compiling_thread *found = map_find_id(&placer->threads, thread);

	for (struct open_compilation *open = found ? found->innermost : NULL; open;
	     open = open->outer)
		open->facts.complete = false;
}

void placer_finish(struct placer *placer)
{
	MAP_FOREACH (struct compiling_thread, thread, &placer->threads)
		abandon_thread(placer, thread);
}

void placer_trim(struct placer *placer)
{
	buffer_free(&placer->spare);
	domain_trim(&placer->domain);
}

size_t placer_memory(const struct placer *placer)
{
	return domain_memory(&placer->domain);
}

struct code_module *placer_add_file(struct placer *placer, const char *path)
{
	struct module *module = modules_add_file(&placer->domain, path, PRESENCE_LISTED);

	return module ? &module->public : NULL;
}

int placer_add_bundle(struct placer *placer, const char *path, struct error *error)
{
	return modules_add_bundle(&placer->domain, path, error);
}

void placer_note_ready_to_run_off(struct placer *placer)
{
	placer->domain.ready_to_run_off = true;
}

void placer_add_search_folder(struct placer *placer, const char *folder)
{
	AUTO_FREE char *path = xasprintf("%s%s", folder, text_ends_with(folder, "/") ? "" : "/");

	modules_note_folder(&placer->domain, path);
}

struct code_module *placer_module_at(const struct placer *placer, size_t index)
{
	return index < placer->domain.module_count ? &placer->domain.modules[index]->public : NULL;
}

struct assembly *placer_read_module(struct placer *placer, struct code_module *module)
{
	return module_read(&placer->domain, module_of(module)) ? module->assembly : NULL;
}

struct code_method *placer_method(struct placer *placer, struct code_module *module, uint32_t token)
{
	if (!placer_read_module(placer, module))
		return NULL;
	struct method *method = method_of_token(&placer->domain, module_of(module), token);

	return method ? &method->public : NULL;
}

struct code_method *placer_listed_method(struct placer *placer, const struct method_event *event,
					 bool *is_thunk)
{
	struct domain *domain = &placer->domain;
	struct placement placement = { 0 };

	domain_refresh(domain);
	arena_reset(&domain->scratch);
	domain->effort = 0;

	const struct root_query query = { reported_method(domain, event->name.whole),
					  event->module_id, event->token, 0 };
	*is_thunk = set_root(domain, &query, &placement);
	return &placement.root->public;
}

struct method_facts placer_method_facts(struct placer *placer, struct code_method *method)
{
	return body_of(&placer->domain, method_of(method))->facts;
}

size_t placer_method_calls(struct placer *placer, struct code_method *method,
			   const struct code_call **calls)
{
	const struct body *body = body_with_calls(&placer->domain, method_of(method));

	*calls = body->calls;
	if (body->added_count == 0)
		return body->call_count;
	struct code_call *written =
		arena_alloc(&placer->domain.arena, body->call_count * sizeof(*written));
	size_t count = 0;

	for (uint32_t i = 0; i < body->call_count; i++) {
		if (!(body->calls[i].flags & CALL_ADDED))
			written[count++] = body->calls[i];
	}
	*calls = written;
	return count;
}
