#include "cli/capture/record_attach.h"

#include "common/clock.h"
#include "process/diagnostics.h"
#include "process/identify.h"
#include "process/other_runtimes.h"
#include "process/tracer.h"

#define ANSWER_TIMEOUT (10 * SECOND)
#define REDRAW_INTERVAL (200 * MILLISECOND)

struct attachment {
	const struct process_view *view;
	struct trace_writer *writer;
	struct tracer tracer;
	struct timer duration;
	int64_t stop_time; /* 0 until we ask to stop */
};

static void stop(void *context)
{
	struct attachment *attachment = context;

	if (!attachment->stop_time)
		attachment->stop_time = clock_monotonic();
	tracer_stop(&attachment->tracer);
}

/* A first signal stops the trace, and a later one the waiting; timeout(1) signals twice at once. */
static int on_signal(sd_event_source *source, const struct signalfd_siginfo *signal, void *context)
{
	struct attachment *attachment = context;

	(void)source;
	(void)signal;
	if (!attachment->stop_time)
		stop(attachment);
	else if (clock_monotonic() >= attachment->stop_time + SECOND)
		tracer_cut(&attachment->tracer);
	return 0;
}

static int connect_to_socket(void *context, struct error *error)
{
	const struct attachment *attachment = context;

	return diagnostics_connect(attachment->view, error);
}

static bool on_data(void *context, struct span bytes)
{
	struct attachment *attachment = context;

	if (attachment->writer->failure == 0 && trace_writer_add(attachment->writer, bytes) < 0)
		stop(attachment);
	return !trace_writer_has_ended(attachment->writer);
}

static int record_from(const struct process_view *view, const struct ipc_session *session,
		       int64_t duration, struct trace_writer *writer, struct error *error)
{
	/* They stay blocked, so that a late one cannot end us before the file is whole. */
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, 0 };
	struct attachment attachment = { .view = view, .writer = writer };
	struct tracer *tracer = &attachment.tracer;
	CLEANUP(sd_event_unrefp) sd_event *event = NULL;
	int result = loop_open(&event, signals, on_signal, &attachment, error);

	if (result < 0)
		return result;
	*tracer = (struct tracer){
		.event = event,
		.session = *session,
		.answer_timeout = ANSWER_TIMEOUT,
		.error = error,
		.connect = connect_to_socket,
		.data = on_data,
		.context = &attachment,
	};
	tracer_start(tracer);
	tracer_run_until(tracer, TRACER_STREAMING);
	if (duration > 0)
		timer_start(&attachment.duration, event, duration, stop, &attachment);
	while (tracer->step != TRACER_ENDED && sd_event_run(event, REDRAW_INTERVAL) >= 0)
		trace_writer_show_progress(writer);
	tracer_cut(tracer);
	timer_stop(&attachment.duration);
	return tracer->failure;
}

static void explain_absence(const struct process_view *view, const char *program,
			    struct error *error)
{
	const char *advice = other_runtime_of_process(view->pid);

	if (advice)
		error_format(error, "%s", advice);
	else if (!diagnostics_disabled_by(view) && !procfs_is_dotnet(view->pid))
		error_format(error,
			     "%s is not a .NET program; `inlinewatch ps` lists those that are",
			     program);
	else
		diagnostics_explain_absence(view, error);
}

int record_attached(pid_t pid, const struct ipc_session *session, int64_t duration,
		    struct trace_writer *writer, struct error *error)
{
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	AUTO_PROCESS_VIEW struct process_view view;
	int result = identify_pid(pid, &view, &facts, error);

	if (result >= 0)
		result = process_view_check_access(&view, error);
	if (result < 0)
		return result;

	diagnostics_locate(&view);
	result = record_from(&view, session, duration, writer, error);
	if (result == -ENOENT)
		explain_absence(&view, facts.program, error);
	return result;
}
