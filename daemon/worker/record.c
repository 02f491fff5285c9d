#include "daemon/worker/record.h"

#include "collector/recorder/recorder.h"
#include "common/log.h"
#include "common/map.h"
#include "common/system.h"
#include "daemon/worker/ask.h"
#include "daemon/worker/relay.h"
#include "daemon/worker/remote_files.h"

#include <malloc.h>
#include <stdatomic.h>

/* When stopping. The broker waits longer than this. */
#define FINISH_TIME_LIMIT (20 * SECOND)
/* The recorder lets go of its caches some seconds after the work, so look more than once. */
#define TRIM_INTERVAL (5 * SECOND)
#define TRIMS_AFTER_WORK 30
/* What a process may spend of one turn on waiting for files. Most come in a fraction of this. */
#define WAITING_PER_TURN (5 * MILLISECOND)

struct recorded {
	struct remote_files files; /* first, as its callback gets no other context */
	struct record_thread *thread;
	uint64_t target;
	struct recording *recording;
	struct process_facts facts;
	const char *cut_short; /* why the rest of its stream is ignored; else NULL */
};

struct record_thread {
	struct relay *relay;
	int64_t waiting_left; /* of the present turn */
	struct backlog *backlog;
	struct recorder *recorder;
	struct map recorded; /* by target */
	int64_t next_trim;
	unsigned trims_left;

	atomic_uint_fast64_t progress;
	atomic_uint_fast64_t dropped_bytes;
	atomic_int_fast64_t finish_by; /* 0 until we are stopping */
};

static struct recorder_options options_from(const struct config *config)
{
	return (struct recorder_options){
		.own = &config->own,
		.drop_source = !config->keep_source,
		.retention = { config->max_age, config->max_size },
	};
}

static void reconfigure(struct record_thread *thread, const struct message *message)
{
	AUTO_CONFIG struct config settings = { 0 };

	if (!settings_decode(message, &settings))
		return;
	struct recorder_options options = options_from(&settings);
	recorder_configure(thread->recorder, &options);
}

static void take_turn(struct record_thread *thread)
{
	relay_take_turn(thread->relay);
	thread->waiting_left = WAITING_PER_TURN;
}

/* Stays in the middle of its work, on this thread, while another one records the rest. */
static int await_aside(struct recorded *recorded, int channel, int64_t timeout)
{
	struct record_thread *thread = recorded->thread;
	struct recording *recording =
		recorder_step_aside(thread->recorder, &recorded->files.source);

	if (!recording)
		return await_readable(channel, timeout);

	bool gives_turn = relay_hand_over(thread->relay);
	backlog_hold(thread->backlog, recorded->target);
	if (gives_turn)
		relay_give_turn(thread->relay);
	int r = await_readable(channel, timeout);
	if (gives_turn)
		take_turn(thread);
	backlog_release(thread->backlog, recorded->target);
	recording_resume(recording);
	return r;
}

static int await_answer(struct remote_files *files, int channel, int64_t timeout)
{
	struct recorded *recorded = (struct recorded *)files;
	int64_t start = clock_monotonic();
	int r = await_readable(channel, recorded->thread->waiting_left);

	recorded->thread->waiting_left -= clock_monotonic() - start;
	return r == -ETIMEDOUT ? await_aside(recorded, channel, timeout) : r;
}

static void begin(struct record_thread *thread, const struct message *message)
{
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	struct span payload = buffer_span(&message->payload);
	uint8_t from_start;

	if (!span_u8(&payload, &from_start) || !process_facts_decode(&payload, &facts))
		return;
	struct recorded *recorded =
		map_ensure_id(&thread->recorded, message->id, sizeof(*recorded), NULL);

	facts.from_start = from_start;
	recorded->thread = thread;
	recorded->target = message->id;
	remote_files_init(&recorded->files, message->value);
	recorded->files.await_answer = await_answer;
	message_read_content(message, 1, MAPS_SIZE_MAX, &recorded->files.first_maps);
	recorded->files.is_starting = true;
	recorded->recording = recording_start(thread->recorder, &facts, &recorded->files.source);
	recorded->files.is_starting = false;
	recorded->facts = facts;
	facts = (struct process_facts){ 0 };
}

static void feed(struct record_thread *thread, struct recorded *recorded, struct span bytes)
{
	int64_t finish_by = thread->finish_by;
	struct error error;

	if (!recorded->cut_short && finish_by && clock_monotonic() > finish_by)
		recorded->cut_short = "the daemon was stopped before it had stored all events";
	if (recorded->cut_short) {
		thread->dropped_bytes += bytes.size;
	} else if (recording_feed(recorded->recording, bytes, &error) < 0) {
		recorded->cut_short = "its trace stream could not be read to the end";
		error_prefix(&error, "its trace stream cannot be read");
		tell_broker(MESSAGE_STREAM_DROPPED, recorded->files.session, error.text);
	}
}

static void finish(struct record_thread *thread, struct recorded *recorded, bool exited,
		   const char *detail)
{
	/* An exit may overtake the news that its stream was cut, and must still leave a gap. */
	bool is_whole = exited && !recorded->cut_short;
	struct recording_summary summary;

	recording_finish(recorded->recording, is_whole ? RECORDING_EXITED : RECORDING_DETACHED,
			 detail ? detail : recorded->cut_short, &summary);
	thread->dropped_bytes += summary.broken_bytes;
	if (exited && !is_whole)
		recorder_note_process(thread->recorder, &recorded->facts, PROCESS_EXITED,
				      recorded->cut_short);
	process_facts_free(&recorded->facts);
	remote_files_release(&recorded->files);
	map_remove(&thread->recorded, recorded);
}

static void note(struct record_thread *thread, enum process_state state, struct span payload)
{
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	AUTO_FREE char *detail = NULL;

	if (process_facts_decode(&payload, &facts) && payload_read_text(&payload, &detail))
		recorder_note_process(thread->recorder, &facts, state, detail);
}

static void note_lost_stream(struct record_thread *thread, struct span payload)
{
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };

	if (process_facts_decode(&payload, &facts))
		recorder_note_lost_stream(thread->recorder, &facts);
}

static void add_ring(struct recorded *recorded, const struct message *message)
{
	struct error error;

	if (message->fd_count == 1 &&
	    recording_add_ring(recorded->recording, message->fds[0], message->value, &error) < 0)
		log_warning("no CPU samples: %s", error.text);
}

static void handle(struct record_thread *thread, struct message *message)
{
	struct recorded *recorded = map_find_id(&thread->recorded, message->id);
	struct span payload = buffer_span(&message->payload);
	const char *text = buffer_text(&message->payload);

	if (message->type == MESSAGE_SETTINGS)
		reconfigure(thread, message);
	else if (message->type == MESSAGE_BEGIN)
		begin(thread, message);
	else if (message->type == MESSAGE_NOTE)
		note(thread, message->value, payload);
	else if (message->type == MESSAGE_STREAM_LOST)
		note_lost_stream(thread, payload);
	else if (recorded && message->type == MESSAGE_STREAM_BYTES)
		feed(thread, recorded, payload);
	else if (recorded && message->type == MESSAGE_STREAM_CUT)
		recorded->cut_short = "the daemon could not keep up with its events";
	else if (recorded && message->type == MESSAGE_END)
		finish(thread, recorded, message->value, *text ? text : NULL);
	else if (recorded && message->type == MESSAGE_SAMPLE_RING)
		add_ring(recorded, message);
	else if (recorded && message->type == MESSAGE_SAMPLING_STOPPED)
		recording_stop_sampling(recorded->recording);
	else if (recorded && message->type == MESSAGE_RUNDOWN && message->fd_count == 1)
		recording_add_rundown(recorded->recording, message_take_fd(message, 0));
	else if (recorded && message->type == MESSAGE_RUNDOWN)
		recording_explain_no_rundown(recorded->recording, text);
}

/* The C library keeps what a burst has freed. */
static void return_memory(struct record_thread *thread)
{
	if (thread->trims_left == 0 || clock_monotonic() < thread->next_trim)
		return;
	malloc_trim(0);
	thread->trims_left--;
	thread->next_trim = clock_monotonic() + TRIM_INTERVAL;
}

/* Returns how long we may wait for a message. */
static int64_t tick(struct record_thread *thread)
{
	int64_t wait = recorder_tick(thread->recorder);

	thread->progress++;
	return wait < SECOND ? wait : SECOND;
}

static bool run_round(void *context)
{
	struct record_thread *thread = context;
	AUTO_MESSAGE struct message message = { 0 };
	int64_t wait = tick(thread);

	if (!relay_is_leading(thread->relay))
		return true;
	relay_give_turn(thread->relay);
	backlog_await(thread->backlog, wait);
	take_turn(thread);

	int r = backlog_take(thread->backlog, &message);
	struct recorded *left = r == -EPIPE ? map_first(&thread->recorded) : NULL;

	if (r == 0) {
		handle(thread, &message);
		thread->trims_left = TRIMS_AFTER_WORK;
	} else if (left) {
		finish(thread, left, false, "the daemon was stopped");
	} else {
		return_memory(thread);
	}
	return r != -EPIPE || left;
}

static void record_thread_free(struct record_thread *thread)
{
	recorder_free(thread->recorder);
	relay_free(thread->relay);
	free(thread);
}

int record_thread_start(struct store *store, struct backlog *backlog, const struct config *config,
			struct record_thread **started, struct error *error)
{
	struct record_thread *thread = xcalloc(1, sizeof(*thread));

	thread->backlog = backlog;
	struct recorder_options options = options_from(config);
	thread->recorder = recorder_new(store, &options);
	/* Before any query, which must not see the last run's processes as attached. */
	recorder_forget_live_processes(thread->recorder);
	recorder_flush(thread->recorder, NULL);

	thread->relay = relay_new("record", run_round, thread);
	int r = relay_start(thread->relay, error);
	if (r < 0) {
		record_thread_free(thread);
		return r;
	}
	*started = thread;
	return 0;
}

uint64_t record_thread_progress(const struct record_thread *thread)
{
	return thread->progress;
}

uint64_t record_thread_dropped_bytes(const struct record_thread *thread)
{
	return thread->dropped_bytes;
}

void record_thread_join(struct record_thread *thread)
{
	if (!thread)
		return;
	thread->finish_by = clock_monotonic() + FINISH_TIME_LIMIT;
	backlog_close(thread->backlog);
	/* The broker kills a worker that falls silent, and with it whatever is still queued. */
	while (!relay_await_end(thread->relay, SECOND))
		tell_broker(MESSAGE_HEARTBEAT, 0, NULL);
	record_thread_free(thread);
}
