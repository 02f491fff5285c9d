#include "cli/try/recorded_run.h"

#include "cli/capture/capture.h"
#include "cli/try/exclusive.h"
#include "cli/try/side.h"
#include "common/clock.h"
#include "store/read/builds.h"

#include <sys/wait.h>

#define POLL_INTERVAL (20 * MILLISECOND)
#define TIME_TO_END (5 * SECOND)
#define FINDINGS_READ "200"
/* The JIT's own thread takes a short program well above one core. */
#define PARALLEL_CORES 1.75

struct watched_process {
	pid_t pid; /* 0 once it has ended */
	const char *program;
	void *stream; /* these two are the capture's */
	int (*feed)(void *stream, struct span bytes);
	struct nettrace_reader *reader;
	struct trace_survey modules;
};

struct recorded_run {
	struct trial *trial;
	struct survey *survey; /* NULL for a variant */
	struct side side;
	struct capture *capture;
	struct launch_handler recorder;
	struct LIST_OF(struct watched_process *) processes;
	struct arena arena;
	struct run_result result;
	int64_t time;
};

static void recorded_run_free(struct recorded_run *run)
{
	LIST_FOREACH (process, run->processes) {
		nettrace_reader_free((*process)->reader);
		trace_survey_free(&(*process)->modules);
	}
	capture_close(run->capture);
	side_close(&run->side);
	arena_free(&run->arena);
}

static int on_event(void *context, const struct nettrace_event *raw)
{
	struct watched_process *process = context;
	struct runtime_event event;

	if (runtime_event_kind(raw->type) == RUNTIME_EVENT_MODULE_LOAD &&
	    runtime_event_decode(raw, &event))
		trace_survey_event(&process->modules, &event);
	return 0;
}

/* The database knows assemblies by their content, so their paths are taken from the stream. */
static void *on_start(void *context, const struct launched_process *launched)
{
	struct recorded_run *run = context;
	void *stream = run->recorder.started(run->recorder.context, launched);

	if (!stream)
		return NULL;

	struct watched_process *process = arena_alloc(&run->arena, sizeof(*process));
	process->pid = launched->pid;
	process->program = arena_strdup(&run->arena, launched->facts.program);
	process->stream = stream;
	process->feed = run->recorder.data;
	process->reader = nettrace_reader_new(
		&(struct nettrace_sink){ .event = on_event, .context = process });
	LIST_ADD(&run->arena, run->processes, process);
	return process;
}

static int on_data(void *stream, struct span bytes)
{
	struct watched_process *process = stream;

	nettrace_reader_feed(process->reader, bytes, NULL);
	return process->feed(process->stream, bytes);
}

static void on_end(void *context, void *stream)
{
	struct recorded_run *run = context;
	struct watched_process *process = stream;

	process->pid = 0;
	run->recorder.ended(run->recorder.context, process->stream);
}

static int64_t on_tick(void *context)
{
	struct recorded_run *run = context;

	return run->recorder.tick(run->recorder.context);
}

static void look_for_exclusive_use(const struct recorded_run *run)
{
	LIST_FOREACH (process, run->processes) {
		if (run->survey && !run->survey->why_alone && (*process)->pid)
			run->survey->why_alone = find_exclusive_use((*process)->pid);
	}
}

/* Nothing is known yet of how long the first run takes, so the budget is its limit. */
static int64_t time_limit(const struct recorded_run *run)
{
	const struct trial *trial = run->trial;

	if (trial->run_time > 0)
		return side_time_limit(trial);
	return trial->pairs_wanted > 0 ? INT64_MAX : trial->deadline - clock_monotonic();
}

static void end_if_overdue(struct recorded_run *run, struct launch *launch, int64_t limit)
{
	if (run->time <= limit)
		return;
	if (!run->result.timed_out)
		launch_signal(launch, SIGTERM);
	else if (run->time - limit > TIME_TO_END)
		launch_signal(launch, SIGKILL);
	run->result.timed_out = true;
}

static void serve(struct recorded_run *run, struct launch *launch)
{
	struct trial *trial = run->trial;
	int64_t start = clock_monotonic();
	int64_t limit = time_limit(run);
	int64_t next_look = 0;

	while (launch_is_running(launch)) {
		launch_serve(launch, -1, POLL_INTERVAL);
		run->time = clock_monotonic() - start;
		progress_show(&trial->progress, 0, 0, "Recording %s, %lld s",
			      run->survey ? "the program as it is" : "the change",
			      (long long)(run->time / SECOND));
		if (run->time >= next_look) {
			look_for_exclusive_use(run);
			next_look = run->time + POLL_INTERVAL;
		}
		end_if_overdue(run, launch, limit);
	}
}

static int record(struct recorded_run *run, const struct variant *variant, struct error *error)
{
	struct trial *trial = run->trial;
	const struct capture_options capture = {
		.invocation = trial->invocation,
		.sample_hz = run->survey && run->survey->wants_findings ? DEFAULT_SAMPLE_HZ : 0,
	};
	struct launch_options options = { .handler = { on_start, on_data, on_end, on_tick, run } };
	int64_t cpu_before = clock_cpu_of_children();
	struct launch *launch;
	int result = side_open(&run->side, trial, variant, error);

	if (result >= 0)
		result = capture_open(&capture, &run->capture, error);
	if (result < 0)
		return result;
	run->recorder = capture_handler(run->capture);
	options.command = run->side.command;
	result = launch_start(&options, &launch, error);
	if (result < 0)
		return result;
	serve(run, launch);

	struct launch_result ending = launch_finish(launch);
	run->result.wait_status = ending.wait_status;
	run->result.cpu_time = clock_cpu_of_children() - cpu_before;
	progress_clear(&trial->progress);
	if (ending.forwarded_signal) {
		raise(ending.forwarded_signal);
		return error_set(error, -EINTR, "interrupted");
	}
	if (run->survey && ending.traced == 0)
		launch_explain_silence(&options, &ending);
	if (run->survey)
		run->survey->runs_sdk = ending.skipped_tools > 0;
	return capture_flush(run->capture, error);
}

static void list_builds(const struct recorded_run *run, struct text_list *builds)
{
	size_t count;
	const struct recording_summary *summaries = capture_summaries(run->capture, &count);

	for (size_t i = 0; i < count; i++) {
		if (summaries[i].build[0] && !text_list_contains(builds, summaries[i].build))
			text_list_add(builds, summaries[i].build);
	}
}

static int read_verdicts(const struct recorded_run *run, struct verdicts *verdicts,
			 struct error *error)
{
	AUTO_TEXT_LIST struct text_list builds = { 0 };
	CLEANUP(reader_closep) struct reader *reader = NULL;
	int result = reader_open(NULL, &reader, error);

	if (result < 0)
		return result;
	list_builds(run, &builds);
	reader_begin(reader, 0);
	for (size_t i = 0; i < builds.count; i++)
		verdicts_add_build(verdicts, reader, build_with_hash(reader, builds.items[i]));
	return reader_end(reader, error);
}

static int read_findings(struct trial *trial, struct survey *survey, struct error *error)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;

	arguments_add(&arguments, "limit", FINDINGS_READ);
	if (client_fetch(&trial->invocation->client, "findings", NULL, &arguments, &reply) !=
	    EXIT_OK)
		return error_set(error, -EIO, "cannot choose candidates without the findings");
	json_decref(survey->findings);
	survey->findings = json_incref(json_object_get(reply, "items"));
	return 0;
}

/* Any status will do as long as every run has it, but a crash is no baseline. */
static int check_baseline(const struct recorded_run *run, struct error *error)
{
	int status = run->result.wait_status;
	struct reading cost;

	if (run->result.timed_out)
		return error_set(
			error, -ECHILD,
			"was stopped, as it outlasted the budget. It must end by itself; if it does, raise --budget");
	if (status != 0)
		side_describe_end(&run->side, status, error);
	if (WIFSIGNALED(status) || (status != 0 && run->processes.count == 0))
		return -ECHILD;
	if (status != 0)
		command_note("the command %s; only runs that end so are counted", error->text);
	return side_cost(&run->side, run->trial, run->result, &cost, error);
}

int record_baseline(struct trial *trial, struct survey *survey, struct error *error)
{
	CLEANUP(recorded_run_free) struct recorded_run run = { .trial = trial, .survey = survey };
	int result = record(&run, &(struct variant){ 0 }, error);

	if (result < 0)
		return result;
	trial->wait_status = run.result.wait_status;
	trial->run_time = run.time;
	result = check_baseline(&run, error);
	if (result < 0)
		return error_set(error, result, "the command %s",
				 arena_strdup(&run.arena, error->text));
	if (run.processes.count == 0)
		return error_set(error, -ENOENT, "there is no .NET program to try a change on");
	if (!survey->why_alone && (double)run.result.cpu_time > PARALLEL_CORES * (double)run.time)
		survey->why_alone = "uses several cores";
	LIST_FOREACH (process, run.processes)
		assemblies_add(&trial->assemblies, (*process)->program, &(*process)->modules,
			       &trial->own);
	verdicts_free(&trial->baseline);
	result = read_verdicts(&run, &trial->baseline, error);
	return result >= 0 && survey->wants_findings ? read_findings(trial, survey, error) : result;
}

int record_variant(struct trial *trial, const struct variant *variant, struct verdicts *verdicts,
		   struct error *error)
{
	CLEANUP(recorded_run_free) struct recorded_run run = { .trial = trial };
	struct reading cost;
	int result = record(&run, variant, error);

	if (result >= 0)
		result = side_cost(&run.side, trial, run.result, &cost, error);
	return result < 0 ? result : read_verdicts(&run, verdicts, error);
}
