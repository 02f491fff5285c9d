/*
 * A runtime lists its code only as a session ends, so this errand begins one without events and
 * stops it at once. It does nothing else but copy the stream to memory: the runtime holds a lock
 * until all is read, and must never wait for the worker.
 */
#include "daemon/errand/errands.h"

#include "collector/cpu/code_regions.h"
#include "common/clock.h"
#include "common/io.h"
#include "daemon/errand/contact.h"
#include "dotnet/jit/rundown_pause.h"
#include "process/cpu_allowance.h"
#include "process/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

/* Of the runtime's buffer, which grows as needed, and of our copy. */
#define RUNDOWN_MB_MAX 256
#define UNASKED_PAUSE_MAX (100 * MILLISECOND)
#define TO_ACCEPT "To accept the pause, set rundown = yes in inlinewatch.conf and reload"

struct taking {
	struct contact contact; /* first, as the tracer has one context */
	bool is_demanded;
	uint64_t code_bytes; /* 0 if unknown */
	bool has_quota;
	int refusal;
	int file;
	size_t written;
};

/* What does not fit is still read, and the copy then shows as cut. */
static bool keep(void *context, struct span bytes)
{
	struct taking *taking = context;

	taking->written += bytes.size;
	if (taking->written <= (size_t)RUNDOWN_MB_MAX << 20 &&
	    io_write_all(taking->file, bytes) < 0)
		taking->written = SIZE_MAX / 2;
	return true;
}

/* The thread that holds the JIT's lock may have to share its CPUs with all others that can run. */
static double crowding(pid_t pid)
{
	double load = 0;

	getloadavg(&load, 1);
	return MAX(load / process_cpu_count(pid), 1);
}

/* A rundown could use up a quota, and the kernel would then stop all threads, lock and all. */
static bool can_be_throttled(const struct process_view *view)
{
	AUTO_CLOSE int our_root = open("/", O_PATH | O_CLOEXEC);
	AUTO_BUFFER struct buffer cgroups = { 0 };

	procfs_read_cgroups(view->pid, &cgroups);
	return process_cpu_quota(buffer_text(&cgroups), our_root, view->root) <
	       process_cpu_count(view->pid);
}

static int check_pause(struct taking *taking)
{
	struct error *error = &taking->contact.error;
	int64_t pause = rundown_pause_bound(taking->contact.tracer.runtime, taking->code_bytes);

	if (pause < 0)
		return error_set(error, -EBUSY,
				 "a rundown is not known to be brief and safe in it. To take the "
				 "risk, set rundown = yes in inlinewatch.conf and reload");
	if (pause > UNASKED_PAUSE_MAX)
		return error_set(error, -EBUSY,
				 "a rundown could pause its JIT for up to %" PRId64
				 " ms. " TO_ACCEPT,
				 pause / MILLISECOND);
	if (taking->has_quota)
		return error_set(error, -EBUSY,
				 "it has a CPU quota, which could stretch a rundown's pause beyond "
				 "100 ms. " TO_ACCEPT);
	if ((double)pause * crowding(taking->contact.view->pid) > UNASKED_PAUSE_MAX)
		return error_set(error, -EAGAIN,
				 "the host is too busy for a rundown to take under 100 ms, so the "
				 "daemon waits for a quieter minute. " TO_ACCEPT);
	return 0;
}

static void on_step(void *context)
{
	struct taking *taking = context;
	struct tracer *tracer = &taking->contact.tracer;

	if (tracer->step == TRACER_COLLECTING && !taking->is_demanded)
		taking->refusal = check_pause(taking);
	if (tracer->step == TRACER_STREAMING || taking->refusal)
		tracer_stop(tracer);
}

static uint64_t measure_code(struct buffer *maps)
{
	struct code_regions regions = { 0 };

	if (maps->size > 0)
		code_regions_parse(&regions, maps->data);

	uint64_t bytes = code_regions_jit_bytes(&regions);
	code_regions_free(&regions);
	return bytes;
}

static int take(struct taking *taking)
{
	struct tracer *tracer = &taking->contact.tracer;
	int r = contact_prepare_tracer(&taking->contact, ipc_rundown_session(RUNDOWN_MB_MAX));

	if (r < 0)
		return r;
	tracer->data = keep;
	tracer->advanced = on_step;
	tracer_start(tracer);
	tracer_run_until(tracer, TRACER_ENDED);
	if (tracer->cannot_stop)
		return error_set(&taking->contact.error, -EIO,
				 "it could not be asked for a rundown");
	return taking->refusal ?: tracer->failure;
}

void errand_rundown(struct process_view *view, bool is_demanded, int file, int broker)
{
	struct taking taking = { { .view = view, .broker = broker }, is_demanded, .file = file };
	struct message answer = { .type = MESSAGE_ANSWER };
	AUTO_BUFFER struct buffer maps = { 0 };

	/* The view's descriptor of them shares its position with other errands. */
	if (!is_demanded && process_read_maps(view->pid, &maps) < 0)
		buffer_clear(&maps);
	taking.has_quota = !is_demanded && can_be_throttled(view);
	if (assume_credentials(&view->status.credentials) < 0)
		_exit(EXIT_FAILURE);
	taking.code_bytes = measure_code(&maps);
	answer.id = (uint64_t)-take(&taking);
	if (answer.id)
		payload_add_text(&answer.payload, taking.contact.error.text);
	message_send(broker, &answer, 0);
	_exit(EXIT_SUCCESS);
}
