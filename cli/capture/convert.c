/* `inlinewatch convert`: a trace's Start and Stop events and compilations as nested durations. */
#include "cli/capture/trace_file.h"
#include "cli/command.h"
#include "collector/timeline/timeline.h"
#include "common/io.h"

#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#define UNPAIRED_NAMES_SHOWN 20
#define ACTIVITY_SPEC "System.Threading.Tasks.TplEventSource:0x80:4"

struct output_format {
	const char *name;
	void (*write)(const struct timeline *timeline, const char *title, FILE *output);
};

static const struct output_format *find_format(const char *name)
{
	static const struct output_format formats[] = {
		{ "speedscope", timeline_write_speedscope },
		{ "chromium", timeline_write_chromium },
		{ "spans", timeline_write_table },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		if (strcasecmp(formats[i].name, name) == 0)
			return &formats[i];
	}
	return NULL;
}

static int read_timeline(const char *path, struct timeline *timeline)
{
	const char *name = trace_file_name(path);
	struct error error;
	const struct nettrace_sink sink = timeline_sink(timeline, &error);
	CLEANUP(nettrace_reader_freep) struct nettrace_reader *reader = nettrace_reader_new(&sink);
	CLEANUP(trace_file_closep) struct trace_file *file = NULL;
	int result = trace_file_open(path, &file, &error);
	uint64_t lost;

	if (result >= 0)
		result = trace_file_decode(file, "Converting", reader, &error);
	if (result == -ENODATA)
		command_note("%s: %s; its whole events are converted", name, error.text);
	else if (result < 0)
		return command_error("%s: %s", name, error.text);

	lost = nettrace_reader_counts(reader).lost_events;
	if (lost > 0)
		command_note("%s: the runtime dropped %" PRIu64 " events", name, lost);
	timeline_pair(timeline);
	timeline_nest(timeline);
	return EXIT_OK;
}

static void report_unpaired(const struct timeline *timeline)
{
	size_t count = 0;

	MAP_FOREACH (struct span_name, name, &timeline->names) {
		if (name->unpaired_starts + name->unpaired_stops == 0 ||
		    ++count > UNPAIRED_NAMES_SHOWN)
			continue;
		command_note("unpaired: %s/%s has %" PRIu64 " Start without a Stop, and %" PRIu64
			     " Stop without a Start",
			     name->provider, name->text, name->unpaired_starts,
			     name->unpaired_stops);
	}
	if (count > UNPAIRED_NAMES_SHOWN)
		command_note("unpaired: and %zu more names; --format spans lists every event",
			     count - UNPAIRED_NAMES_SHOWN);
	if (timeline->unended_compilations + timeline->unstarted_compilations > 0)
		command_note("unpaired: %" PRIu64 " compilations have no end, and %" PRIu64
			     " no start",
			     timeline->unended_compilations, timeline->unstarted_compilations);
}

static void report_doubts(const struct timeline *timeline)
{
	bool has_spans = false;

	report_unpaired(timeline);
	if (timeline->guessed > 0)
		command_note("Stop events that fit several Starts, and got the newest: %" PRIu64
			     ". To tell them apart, also record " ACTIVITY_SPEC,
			     timeline->guessed);
	if (timeline->undecoded > 0)
		command_note(
			"events shown without their fields, which the trace does not describe: "
			"%" PRIu64,
			timeline->undecoded);
	for (size_t i = 0; i < timeline->n_spans && !has_spans; i++)
		has_spans = span_has_duration(timeline->spans[i]);
	if (!has_spans)
		command_note("the trace has no Start and Stop pairs and no compilations; record an "
			     "EventSource that has them, or " RUNTIME_INLINING_SPEC);
}

static int write_output(const struct output_format *format, const struct timeline *timeline,
			const char *input, const char *path)
{
	FILE *output = path ? fopen(path, "we") : stdout;
	bool has_failed = !output;

	if (output) {
		format->write(timeline, path_file_name(trace_file_name(input)), output);
		has_failed = fflush(output) != 0 || ferror(output);
	}
	if (output && path && fclose(output) != 0)
		has_failed = true;
	if (has_failed && errno != EPIPE)
		return command_error("cannot write %s: %s", path ? path : "the output",
				     strerror(errno));
	return EXIT_OK;
}

static int run_convert(struct invocation *invocation)
{
	const char *format_name = invocation_option(invocation, "format");
	const struct output_format *format = find_format(format_name ? format_name : "spans");
	const char *output = invocation_option(invocation, "output");
	const char *input = invocation->operands.items[0];
	CLEANUP(timeline_free) struct timeline timeline = { 0 };
	int status;

	if (!format)
		return command_usage_error(invocation,
					   "--format takes speedscope, chromium or spans, not '%s'",
					   format_name);
	if (text_equal(output, "-"))
		output = NULL;
	if (output && io_is_same_file(input, output))
		return command_usage_error(invocation, "%s is the trace itself", output);

	status = read_timeline(input, &timeline);
	if (status == EXIT_OK)
		status = write_output(format, &timeline, input, output);
	if (status == EXIT_OK)
		report_doubts(&timeline);
	return status;
}

static const struct command_option options[] = {
	{ "format", "FORMAT", "speedscope, chromium, or spans: a table with tabs (the default)", 0,
	  false },
	{ "output", "FILE", "Where to write, instead of standard output", 'o', false },
	{ 0 },
};

const struct command convert_command = {
	.name = "convert",
	.summary = "Turn a trace's Start and Stop events and compilations into nested durations",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.options = options,
	.run = run_convert,
};
