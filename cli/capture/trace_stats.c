#include "cli/capture/trace_stats.h"

#include "common/utf.h"
#include "dotnet/eventpipe/runtime_events.h"

struct type_count {
	const struct event_type *type; /* NULL if no event had it */
	uint64_t count;
};

struct counter {
	struct trace_stats *stats;
	struct type_count *types; /* by index */
	size_t n_types;
	size_t capacity;
};

static const struct field stats_fields[] = {
	{ .name = "file", .type = FIELD_TEXT },	       { .name = "provider", .type = FIELD_TEXT },
	{ .name = "event_id", .type = FIELD_INTEGER }, { .name = "count", .type = FIELD_INTEGER },
	{ .name = "name", .type = FIELD_TEXT },	       { 0 },
};

static const struct route stats_list = { .name = "stats",
					 .kind = ROUTE_LIST,
					 .fields = stats_fields };

static void notice_runtime(struct trace_stats *stats, const struct nettrace_event *event)
{
	enum runtime_event_kind kind = runtime_event_kind(event->type);
	struct runtime_event decoded;

	stats->compilations += kind == RUNTIME_EVENT_JIT_STARTED;
	stats->is_mono |= event->type->provider == PROVIDER_MONO;
	if (kind == RUNTIME_EVENT_INFORMATION && runtime_event_decode(event, &decoded))
		stats->is_mono |= decoded.information.sku == RUNTIME_SKU_MONO;
}

static int count_event(void *context, const struct nettrace_event *event)
{
	struct counter *counter = context;
	uint32_t index = event->type->index;

	while (counter->n_types <= index)
		ARRAY_APPEND(counter->types, counter->n_types, counter->capacity,
			     (struct type_count){ 0 });
	counter->types[index].type = event->type;
	counter->types[index].count++;
	notice_runtime(counter->stats, event);
	return 0;
}

static int compare_types(const void *left, const void *right)
{
	const struct event_type *a = ((const struct type_count *)left)->type;
	const struct event_type *b = ((const struct type_count *)right)->type;
	int order;

	if (!a || !b)
		return !a - !b;
	order = strcmp(a->provider_name, b->provider_name);
	return order != 0 ? order : (a->id > b->id) - (a->id < b->id);
}

/* The runtime's events are nameless in a trace. These are the ones that matter here. */
static const char *name_of(const struct event_type *type)
{
	static const char *const runtime_names[] = {
		[EVENT_ID_METHOD_LOAD] = "MethodLoadVerbose",
		[EVENT_ID_METHOD_UNLOAD] = "MethodUnloadVerbose",
		[EVENT_ID_JIT_STARTED] = "MethodJittingStarted",
		[EVENT_ID_MODULE_LOAD] = "ModuleLoad",
		[EVENT_ID_MODULE_UNLOAD] = "ModuleUnload",
		[EVENT_ID_ASSEMBLY_LOAD] = "AssemblyLoad",
		[EVENT_ID_INLINING_SUCCEEDED] = "MethodJitInliningSucceeded",
		[EVENT_ID_RUNTIME_INFORMATION] = "RuntimeInformationStart",
		[EVENT_ID_TAIL_CALL_SUCCEEDED] = "MethodJitTailCallSucceeded",
		[EVENT_ID_TAIL_CALL_FAILED] = "MethodJitTailCallFailed",
		[EVENT_ID_INLINING_FAILED] = "MethodJitInliningFailed",
	};

	if (type->provider == PROVIDER_RUNTIME && type->id < ARRAY_LENGTH(runtime_names))
		return runtime_names[type->id];
	return type->name[0] ? type->name : NULL;
}

/* An id has a type for each of its versions. */
static void add_rows(struct counter *counter, const char *name, json_t *rows)
{
	AUTO_BUFFER struct buffer file = { 0 };
	struct type_count *types = counter->types;

	buffer_add_valid_utf8(&file, span_of_text(name));
	qsort(types, counter->n_types, sizeof(*types), compare_types);
	for (size_t i = 0; i < counter->n_types && types[i].type; i++) {
		const struct event_type *type = types[i].type;

		if (i + 1 < counter->n_types && compare_types(&types[i], &types[i + 1]) == 0) {
			types[i + 1].count += types[i].count;
			continue;
		}
		json_array_append_new(rows,
				      json_pack("{s:s, s:s, s:I, s:I, s:s?}", "file",
						buffer_text(&file), "provider", type->provider_name,
						"event_id", (json_int_t)type->id, "count",
						(json_int_t)types[i].count, "name", name_of(type)));
	}
}

int trace_stats_count(struct trace_file *file, const char *name, json_t *rows,
		      struct trace_stats *stats, struct error *error)
{
	struct counter counter = { .stats = stats };
	const struct nettrace_sink sink = { .event = count_event, .context = &counter };
	CLEANUP(nettrace_reader_freep) struct nettrace_reader *reader = nettrace_reader_new(&sink);
	int result;

	*stats = (struct trace_stats){ 0 };
	result = trace_file_decode(file, "Counting", reader, error);
	stats->lost_events = nettrace_reader_counts(reader).lost_events;
	if (rows && counter.n_types > 0)
		add_rows(&counter, name, rows);
	free(counter.types);
	return result;
}

int trace_stats_print(json_t *rows, const struct client *client)
{
	AUTO_JSON json_t *reply = json_pack("{s:O, s:n}", "items", rows, "next");
	AUTO_BUFFER struct buffer output = { 0 };

	query_render(&stats_list, reply, client->format, client->color, &output);
	return client_write(&output);
}
