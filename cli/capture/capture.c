#include "cli/capture/capture.h"

#include "collector/cpu/perf_events.h"
#include "common/system.h"
#include "process/local_files.h"
#include "process/other_runtimes.h"

#include <unistd.h>

#define SAMPLING_DESCRIPTORS_MAX 4096
#define HELD_TRACE_MAX ((size_t)256 << 20)

struct capture {
	struct capture_options options;
	struct text_list own;
	struct store *store;
	struct recorder *recorder;
	bool has_noted_sampling;
	struct map benchmarks; /* for benchmark_service */
	struct recording_summary *summaries;
	size_t n_summaries;
	size_t summaries_capacity;
};

struct captured_process {
	pid_t pid;
	struct capture *capture;
	struct recording *recording;
	struct local_files files;
	struct perf_events *events;

	/* A possible host of benchmarks has no recording until it is seen to be none. */
	struct process_facts held_facts;
	struct buffer held_trace;
};

static void apply_names(const struct capture *capture, struct process_facts *facts)
{
	const char *service = invocation_option(capture->options.invocation, "service");
	const char *label = invocation_option(capture->options.invocation, "label");

	facts->service = service ? service : facts->service;
	facts->label = label ? label : facts->label;
}

void capture_add_summary(struct capture *capture, const struct recording_summary *summary)
{
	ARRAY_APPEND(capture->summaries, capture->n_summaries, capture->summaries_capacity,
		     *summary);
}

static const struct recording_summary *finish_recording(struct capture *capture,
							struct recording *recording)
{
	struct recording_summary summary = { 0 };

	recording_finish(recording, RECORDING_EXITED, NULL, &summary);
	capture_add_summary(capture, &summary);
	return &capture->summaries[capture->n_summaries - 1];
}

static void start_sampling(struct capture *capture, struct captured_process *process)
{
	struct error error;
	int result = perf_events_open(process->pid, capture->options.sample_hz,
				      SAMPLING_DESCRIPTORS_MAX, &process->events, &error);

	for (size_t i = 0; result >= 0 && i < process->events->ring_count; i++)
		result = recording_add_ring(process->recording, process->events->rings[i].fd,
					    process->events->ring_size, &error);
	if (result < 0 && !capture->has_noted_sampling) {
		command_note("findings are not ranked by CPU time: %s", error.text);
		capture->has_noted_sampling = true;
	}
}

static void set_own(struct capture *capture, const struct text_list *own)
{
	const struct recorder_options options = {
		.own = own,
		.unlimited = true,
		.is_command = true,
		.has_one_process = capture->options.has_one_process,
	};

	recorder_configure(capture->recorder, &options);
}

static void start_recording(struct captured_process *process, const struct process_facts *facts,
			    pid_t live_pid)
{
	struct capture *capture = process->capture;

	process->files = local_files_of_user(live_pid, capture->options.folders);
	if (capture->options.source_roots)
		process->files.source_roots = capture->options.source_roots;
	process->recording = recording_start(capture->recorder, facts, &process->files.source);
	if (live_pid && capture->options.sample_hz > 0)
		start_sampling(capture, process);
}

/* Each benchmark is a service of its own. */
static void start_benchmark(struct captured_process *process, struct process_facts facts,
			    const struct benchmark *benchmark)
{
	struct capture *capture = process->capture;
	const char *prefix = invocation_option(capture->options.invocation, "service")
				     ?: environment_value("INLINEWATCH_SERVICE");
	AUTO_FREE char *service = benchmark_service(benchmark, prefix, &capture->benchmarks);
	AUTO_TEXT_LIST struct text_list own = { 0 };

	facts.service = service;
	text_list_add_all(&own, &capture->own);
	if (own.count == 0)
		benchmark_list_own(facts.program, &own);
	set_own(capture, &own);
	start_recording(process, &facts, process->pid);
	set_own(capture, &capture->own);
}

static void hold(struct captured_process *process, const struct process_facts *facts)
{
	process->held_facts = *facts;
	for (size_t i = 0; i < PROCESS_FACT_TEXTS; i++) {
		const char **text = process_fact_text(&process->held_facts, i);

		*text = xstrdup(*text);
	}
}

static bool has_seen_benchmarks(const struct capture *capture)
{
	return map_count(&capture->benchmarks) > 0;
}

static int feed(struct captured_process *process, struct span bytes)
{
	struct error error;
	int result = recording_feed(process->recording, bytes, &error);

	if (result < 0)
		command_note("process %d is recorded no further: %s", process->pid, error.text);
	return result;
}

/* `live_pid` is 0 if it has ended. */
static int record_held(struct captured_process *process, pid_t live_pid)
{
	start_recording(process, &process->held_facts, live_pid);

	int result = feed(process, buffer_span(&process->held_trace));
	buffer_free(&process->held_trace);
	return result;
}

static void *process_started(void *context, const struct launched_process *launched)
{
	struct capture *capture = context;
	const char *advice = other_runtime_of_process(launched->pid);
	struct process_facts facts = launched->facts;
	struct captured_process *process;

	if (advice) {
		if (!launched->is_command || advice == mono_advice)
			command_note("%s: %s", facts.program, advice);
		return NULL;
	}
	if (capture->options.analyzed) {
		facts.analyzed = capture->options.analyzed;
		facts.program = facts.analyzed->items[0];
		facts.service =
			environment_value("INLINEWATCH_SERVICE") ?: capture->options.service;
	}
	apply_names(capture, &facts);

	process = xcalloc(1, sizeof(*process));
	process->pid = launched->pid;
	process->capture = capture;
	if (launched->benchmark.name)
		start_benchmark(process, facts, &launched->benchmark);
	else if (!facts.analyzed && may_host_benchmarks(facts.program))
		hold(process, &facts);
	else
		start_recording(process, &facts, process->pid);
	return process;
}

static int process_data(void *stream, struct span bytes)
{
	struct captured_process *process = stream;

	if (process->recording)
		return feed(process, bytes);
	if (has_seen_benchmarks(process->capture))
		return 0;
	buffer_add(&process->held_trace, bytes.data, bytes.size);
	return process->held_trace.size > HELD_TRACE_MAX ? record_held(process, process->pid) : 0;
}

static void process_ended(void *context, void *stream)
{
	struct capture *capture = context;
	struct captured_process *process = stream;

	if (!process->recording && !has_seen_benchmarks(capture))
		record_held(process, 0);
	if (process->recording)
		finish_recording(capture, process->recording);
	perf_events_close(process->events);
	process_facts_free(&process->held_facts);
	buffer_free(&process->held_trace);
	free(process);
}

static int64_t tick(void *context)
{
	const struct capture *capture = context;

	return recorder_tick(capture->recorder);
}

int capture_open(const struct capture_options *options, struct capture **opened,
		 struct error *error)
{
	struct store *store;
	int result = store_open(options->invocation->client.db, &store, error);

	if (result < 0)
		return result;
	struct capture *capture = xcalloc(1, sizeof(*capture));

	if (options->own)
		text_list_add_all(&capture->own, options->own);
	else
		invocation_option_values(options->invocation, "own", &capture->own);
	options->invocation->client.temporary = !options->invocation->client.db;
	capture->options = *options;
	capture->store = store;
	capture->recorder = recorder_new(store, &(struct recorder_options){ 0 });
	set_own(capture, &capture->own);
	*opened = capture;
	return 0;
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	client_close(&capture->options.invocation->client);
	recorder_free(capture->recorder);
	store_close(capture->store);
	map_free(&capture->benchmarks);
	text_list_free(&capture->own);
	free(capture->summaries);
	free(capture);
}

struct launch_handler capture_handler(struct capture *capture)
{
	return (struct launch_handler){ process_started, process_data, process_ended, tick,
					capture };
}

struct file_import {
	struct recorder *recorder;
	struct recording *recording;
};

static int preview_bytes(void *context, struct span bytes, struct error *error)
{
	const struct file_import *import = context;

	return recording_preview(import->recording, bytes, error);
}

static int feed_bytes(void *context, struct span bytes, struct error *error)
{
	const struct file_import *import = context;
	int result = recording_feed(import->recording, bytes, error);

	recorder_tick(import->recorder);
	return result;
}

int capture_import(struct capture *capture, struct trace_file *file,
		   struct recording_summary *summary, struct error *error)
{
	struct local_files files = local_files_of_user(0, capture->options.folders);
	AUTO_FREE char *owner = xasprintf("%u", geteuid());
	struct process_facts facts = { .owner = owner };
	struct file_import import = { .recorder = capture->recorder };
	int result;

	apply_names(capture, &facts);
	import.recording = recording_start(capture->recorder, &facts, &files.source);
	/* The second pass meets any fault of the first again, and keeps what comes before it. */
	trace_file_read(file, "Reading", preview_bytes, &import, error);
	result = trace_file_read(file, "Importing", feed_bytes, &import, error);
	*summary = *finish_recording(capture, import.recording);
	return result;
}

int capture_flush(struct capture *capture, struct error *error)
{
	return recorder_flush(capture->recorder, error);
}

int capture_note_analyzed(struct capture *capture, const char *build,
			  struct analyzed_assemblies assemblies, struct error *error)
{
	int result = capture_flush(capture, error);

	return result < 0 ? result : store_skipped(capture->store, build, assemblies, error);
}

int capture_add_samples(struct capture *capture, int64_t build, const struct cpu_totals *totals,
			struct error *error)
{
	int result = capture_flush(capture, error);

	if (result < 0)
		return result;
	store_begin(capture->store);
	cpu_totals_write(totals, capture->store, build);
	return store_commit(capture->store, error);
}

const struct recording_summary *capture_summaries(const struct capture *capture, size_t *count)
{
	*count = capture->n_summaries;
	return capture->summaries;
}
