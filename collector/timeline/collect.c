/* Makes a span of each self-describing event and of each compilation. */
#include "collector/timeline/timeline.h"

#include "common/hash.h"
#include "common/text.h"
#include "common/utf.h"
#include "dotnet/eventpipe/event_fields.h"
#include "dotnet/eventpipe/runtime_events.h"
#include "dotnet/names/method_name.h"

#include <inttypes.h>
#include <sys/param.h>

#define JIT_PROVIDER "JIT"
#define NESTED_COMPILATIONS_MAX 8

struct known_type {
	struct event_schema schema;
	enum span_kind kind;
	struct span_name *name; /* NULL until the type's first event */
};

struct compiling_thread {
	struct timeline_span *open[NESTED_COMPILATIONS_MAX];
	size_t count;
};

struct event_collector {
	struct timeline *timeline;
	struct error *error;
	const struct nettrace_header *header;
	struct map types;	/* struct known_type, by index */
	struct map start_names; /* struct span_name *, by provider and event id */
	struct map threads;	/* struct compiling_thread */
};

void timeline_free(struct timeline *timeline)
{
	if (timeline->collector) {
		map_free(&timeline->collector->types);
		map_free(&timeline->collector->start_names);
		map_free(&timeline->collector->threads);
	}
	arena_free(&timeline->memory);
	map_free(&timeline->names);
	free(timeline->spans);
}

static struct span_name *intern_name(struct timeline *timeline, const char *provider,
				     struct span text)
{
	AUTO_BUFFER struct buffer key = { 0 };
	size_t provider_size = strlen(provider) + 1;
	struct span_name *name;
	bool is_new;

	buffer_add(&key, provider, provider_size);
	buffer_add(&key, text.data, text.size);
	name = map_ensure(&timeline->names, key.data, key.size, sizeof(*name), &is_new);
	if (is_new) {
		name->provider = (const char *)map_key(name).data;
		name->text = name->provider + provider_size;
		name->index = map_count(&timeline->names) - 1;
	}
	return name;
}

static uint64_t hash_activity(const uint8_t id[NETTRACE_GUID_SIZE])
{
	static const uint8_t none[NETTRACE_GUID_SIZE];

	return memcmp(id, none, sizeof(none)) == 0 ? 0 : hash_fast(id, sizeof(none)) | 1;
}

static struct timeline_span *add_span(struct event_collector *collector,
				      const struct nettrace_event *event, enum span_kind kind,
				      struct span_name *name)
{
	const struct nettrace_header *header = collector->header;
	struct timeline *timeline = collector->timeline;
	struct timeline_span *span = arena_alloc(&timeline->memory, sizeof(*span));

	span->kind = kind;
	span->name = name;
	span->start = nettrace_elapsed_ns(header, header->start_ticks, event->ticks);
	span->end = span->start;
	span->thread = event->thread;
	span->end_thread = event->thread;
	span->activity = hash_activity(event->activity);
	span->id = timeline->n_spans;
	ARRAY_APPEND(timeline->spans, timeline->n_spans, timeline->spans_capacity, span);
	return span;
}

/* An event named like a Start or Stop is one, unless its opcode says otherwise. */
static enum span_kind kind_of(const char *name, int opcode)
{
	bool has_opcode = opcode > EVENT_OPCODE_INFO;

	if (has_opcode ? opcode == EVENT_OPCODE_START : text_ends_with(name, "Start"))
		return SPAN_NO_STOP;
	if (has_opcode ? opcode == EVENT_OPCODE_STOP : text_ends_with(name, "Stop"))
		return SPAN_NO_START;
	return SPAN_INSTANT;
}

static struct span without_suffix(const char *name)
{
	static const char *const suffixes[] = { "/Start",  "/Stop",   "Start", "Stop",
						"Started", "Stopped", "Begin", "End" };

	for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
		if (text_ends_with(name, suffixes[i]))
			return span_of(name, strlen(name) - strlen(suffixes[i]));
	}
	return span_of_text(name);
}

/* EventSource gives a Stop the id after its Start's, which ties names such as Open and Close. */
static struct span_name *name_of_pair(struct event_collector *collector,
				      const struct event_type *type, bool is_start)
{
	AUTO_FREE char *key =
		xasprintf("%" PRIu32 " %s", type->id - !is_start, type->provider_name);
	struct span text = without_suffix(type->name);
	struct span_name *name = intern_name(collector->timeline, type->provider_name, text);
	struct span_name **start_name =
		map_ensure_text(&collector->start_names, key, sizeof(struct span_name *), NULL);

	if (is_start) {
		name->has_start = true;
		*start_name = name;
	}
	if (!name->has_start && *start_name && !text_ends_with(type->name, "Stop"))
		return *start_name;
	return name;
}

static const struct known_type *know_type(struct event_collector *collector,
					  const struct event_type *type)
{
	struct known_type *known =
		map_ensure_id(&collector->types, type->index, sizeof(*known), NULL);

	if (known->name)
		return known;
	event_schema_parse(type, &collector->timeline->memory, &known->schema);
	known->kind = kind_of(type->name, known->schema.opcode);
	if (known->kind == SPAN_INSTANT)
		known->name = intern_name(collector->timeline, type->provider_name,
					  span_of_text(type->name));
	else
		known->name = name_of_pair(collector, type, known->kind == SPAN_NO_STOP);
	return known;
}

static uint64_t hash_text(const char *text)
{
	return text ? hash_fast(text, strlen(text)) | 1 : 0;
}

static void keep_fields(struct timeline *timeline, struct timeline_span *span, json_t *fields)
{
	void *first = json_object_iter(fields);
	AUTO_FREE char *first_value = NULL;
	AUTO_FREE char *text = NULL;

	if (!first)
		return;
	text = json_dumps(fields, JSON_COMPACT);
	first_value = json_dumps(json_object_iter_value(first), JSON_ENCODE_ANY);
	span->fields = arena_strdup(&timeline->memory, text);
	span->key_name = hash_text(json_object_iter_key(first));
	span->key_value = hash_text(first_value);
}

static void collect_described(struct event_collector *collector, const struct nettrace_event *event)
{
	const struct known_type *known = know_type(collector, event->type);
	struct timeline_span *span = add_span(collector, event, known->kind, known->name);
	json_auto_t *fields = event_fields_decode(&known->schema, event->payload);

	span->related_activity = hash_activity(event->related_activity);
	if (fields)
		keep_fields(collector->timeline, span, fields);
	else
		collector->timeline->undecoded++;
}

static struct span_name *name_method(struct event_collector *collector,
				     const struct event_method_name *reported)
{
	AUTO_ARENA struct arena scratch = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	struct method_name name;

	method_name_of_event(arena_text_of_utf16(&scratch, reported->type),
			     arena_text_of_utf16(&scratch, reported->name),
			     arena_text_of_utf16(&scratch, reported->signature), &scratch, &name);
	method_name_print(&name, &text);
	return intern_name(collector->timeline, JIT_PROVIDER, buffer_span(&text));
}

static void start_compilation(struct event_collector *collector, const struct nettrace_event *event,
			      struct compiling_thread *thread,
			      const struct jit_started_event *started)
{
	struct span_name *name = name_method(collector, &started->name);
	struct timeline_span *span = add_span(collector, event, SPAN_NO_END, name);

	span->compilation = arena_alloc(&collector->timeline->memory, sizeof(*span->compilation));
	span->compilation->method_id = started->method_id;
	span->compilation->il_size = started->il_size;

	/* A compilation that fails reports no end, so the oldest is given up. */
	if (thread->count == NESTED_COMPILATIONS_MAX) {
		thread->count--;
		memmove(thread->open, thread->open + 1,
			thread->count * sizeof(struct timeline_span *));
	}
	thread->open[thread->count++] = span;
}

static void end_compilation(struct event_collector *collector, const struct nettrace_event *event,
			    struct compiling_thread *thread, const struct method_event *method)
{
	const struct nettrace_header *header = collector->header;
	int64_t now = nettrace_elapsed_ns(header, header->start_ticks, event->ticks);

	for (size_t i = thread->count; i-- > 0;) {
		struct timeline_span *span = thread->open[i];

		if (span->compilation->method_id != method->method_id)
			continue;
		span->kind = SPAN_COMPILATION;
		span->end = MAX(now, span->start);
		span->compilation->tier = method->tier;
		span->compilation->native_size = method->size;
		thread->count = i;
		return;
	}
	if (method->flags & METHOD_EVENT_JITTED)
		collector->timeline->unstarted_compilations++;
}

static void collect_runtime(struct event_collector *collector, const struct nettrace_event *event)
{
	struct compiling_thread *thread =
		map_ensure_id(&collector->threads, event->thread, sizeof(*thread), NULL);
	struct runtime_event decoded;

	if (!runtime_event_decode(event, &decoded)) {
		collector->timeline->undecoded++;
	} else if (decoded.kind == RUNTIME_EVENT_JIT_STARTED) {
		start_compilation(collector, event, thread, &decoded.jit_started);
	} else if (decoded.kind == RUNTIME_EVENT_METHOD_LOAD) {
		end_compilation(collector, event, thread, &decoded.method);
	} else if (decoded.kind == RUNTIME_EVENT_INLINING && thread->count > 0) {
		struct compilation_facts *open = thread->open[thread->count - 1]->compilation;

		collector->timeline->has_inlining = true;
		open->inlined += decoded.inlining.succeeded;
		open->refused += !decoded.inlining.succeeded;
	}
}

static int collect_event(void *context, const struct nettrace_event *event)
{
	struct event_collector *collector = context;
	const struct event_type *type = event->type;

	if (collector->timeline->n_spans >= TIMELINE_SPANS_MAX)
		return error_set(collector->error, -EFBIG,
				 "it has more than %d events to convert; record fewer providers",
				 TIMELINE_SPANS_MAX);
	if (type->provider == PROVIDER_RUNTIME && runtime_event_kind(type) != RUNTIME_EVENT_OTHER)
		collect_runtime(collector, event);
	else if (type->provider == PROVIDER_OTHER && type->name[0] != '\0')
		collect_described(collector, event);
	return 0;
}

static int collect_header(void *context, const struct nettrace_header *header)
{
	struct event_collector *collector = context;

	collector->header = header;
	collector->timeline->pid = header->pid;
	return 0;
}

static int collect_loss(void *context, uint64_t thread_id, uint32_t count)
{
	struct event_collector *collector = context;
	struct compiling_thread *thread = map_find_id(&collector->threads, thread_id);

	(void)count;
	for (size_t i = 0; thread && i < thread->count; i++)
		thread->open[i]->compilation->has_gap = true;
	return 0;
}

struct nettrace_sink timeline_sink(struct timeline *timeline, struct error *error)
{
	timeline->collector = arena_alloc(&timeline->memory, sizeof(*timeline->collector));
	*timeline->collector = (struct event_collector){ .timeline = timeline, .error = error };
	return (struct nettrace_sink){
		.header = collect_header,
		.event = collect_event,
		.loss = collect_loss,
		.context = timeline->collector,
	};
}
