#include "collector/recorder/rundown.h"

#include "collector/recorder/state.h"
#include "collector/recorder/working_for.h"
#include "common/io.h"

#include <sys/param.h>
#include <sys/stat.h>

/* About 200 methods. */
#define STEP_BYTES (64 << 10)
#define SAMPLES_WAIT_MAX MINUTE

static int see_event(void *context, const struct nettrace_event *raw)
{
	struct runtime_event event;

	/* Its modules have the paths of their loading, which a deploy may have redirected since. */
	if (runtime_event_kind(raw->type) == RUNTIME_EVENT_METHOD_RUNDOWN &&
	    runtime_event_decode(raw, &event))
		recording_store_listed(context, &event.method);
	return 0;
}

static void start_pass(struct recording *recording)
{
	struct rundown *rundown = &recording->rundown;
	const struct nettrace_sink sink = { .event = rundown->is_checked ? see_event : NULL,
					    .context = recording };

	nettrace_reader_free(rundown->reader);
	rundown->reader = nettrace_reader_new(&sink);
	rundown->offset = 0;
	rundown->must_repeat = false;
	rundown->unread_methods = 0;
}

void recording_add_rundown(struct recording *recording, int file)
{
	struct stat status = { 0 };

	fstat(file, &status);
	rundown_close(&recording->rundown);
	recording->rundown = (struct rundown){ .file = file,
					       .size = (uint64_t)status.st_size,
					       .arrived = clock_monotonic() };
	start_pass(recording);
	recording_explain_no_rundown(recording, NULL);
}

bool rundown_is_whole_in(const struct nettrace_reader *reader)
{
	return nettrace_reader_ended(reader) && nettrace_reader_counts(reader).lost_events == 0;
}

/* False at the end of the file, or of what can be read of it. */
static bool read_piece(struct rundown *rundown)
{
	size_t size = MIN(rundown->size - rundown->offset, STEP_BYTES);
	AUTO_FREE uint8_t *piece = xmalloc(STEP_BYTES);

	if (size == 0 || io_read_at(rundown->file, rundown->offset, piece, size) < 0)
		return false;
	rundown->offset += size;
	return nettrace_reader_feed(rundown->reader, span_of(piece, size), NULL) >= 0;
}

static void end_pass(struct recording *recording)
{
	struct rundown *rundown = &recording->rundown;

	if (!rundown->is_checked) {
		rundown->is_checked = true;
		rundown->is_whole = rundown_is_whole_in(rundown->reader);
		start_pass(recording);
		return;
	}
	/* The sampler gets the code as it is committed. */
	recorder_commit(recording->recorder);
	if (!rundown->must_repeat)
		rundown_close(rundown);
}

bool recording_rundown_step(struct recording *recording)
{
	WORKING_FOR(recording->entry->record.pid);
	struct rundown *rundown = &recording->rundown;

	if (!rundown->reader || recording->is_aside || !batch_begin(recording->recorder->batch))
		return false;
	if (rundown->must_repeat)
		start_pass(recording);
	recording_wake(recording);
	if (!read_piece(rundown))
		end_pass(recording);
	return !rundown->must_repeat;
}

bool rundown_is_awaited(const struct rundown *rundown)
{
	return rundown->reader && clock_monotonic() < rundown->arrived + SAMPLES_WAIT_MAX;
}

void rundown_close(struct rundown *rundown)
{
	if (rundown->reader)
		close(rundown->file);
	nettrace_reader_free(rundown->reader);
	*rundown = (struct rundown){ 0 };
}
