#include "daemon/broker/rundowns.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/log.h"
#include "daemon/broker/lending.h"
#include "daemon/errand/errands.h"

/* A younger process has little code that will last, and is busy starting. */
#define AGE_MIN SECOND
#define TIME_LIMIT (30 * SECOND)
#define RETRY_INTERVAL (100 * MILLISECOND)
#define BUSY_HOST_INTERVAL MINUTE
/* However often a process has to be attached again, as when the worker keeps failing. */
#define PAUSE_INTERVAL (5 * MINUTE)

struct waiting {
	uint64_t target;
	struct process_view *view;
	int64_t due; /* by clock_monotonic */
	bool has_met_busy_host;
};

static void start_next(void *context);

static void plan_next(struct rundowns *rundowns, int64_t delay)
{
	timer_start(&rundowns->next, rundowns->facilities->event, delay, start_next, rundowns);
}

static void report_none(struct rundowns *rundowns, uint64_t target, pid_t pid, const char *cause)
{
	struct message message = { .type = MESSAGE_RUNDOWN, .id = target };

	log_info("process %d: its earlier code is not named: %.400s", pid, cause);
	payload_add_text(&message.payload, cause);
	supervisor_send(rundowns->facilities->supervisor, &message);
}

static void end_errand(struct rundowns *rundowns)
{
	errand_cancel(&rundowns->errand);
	close_fd(&rundowns->file);
	rundowns->current = NULL;
	plan_next(rundowns, 0);
}

static void drop_current(struct rundowns *rundowns)
{
	map_remove(&rundowns->waiting, rundowns->current);
	end_errand(rundowns);
}

/* For an errand that may have paused its process. */
static void finish_current(struct rundowns *rundowns)
{
	int64_t *until =
		map_ensure_id(&rundowns->resting, rundowns->current->target, sizeof(*until), NULL);

	*until = clock_monotonic() + PAUSE_INTERVAL;
	drop_current(rundowns);
}

static void put_off_current(struct rundowns *rundowns)
{
	rundowns->current->has_met_busy_host = true;
	rundowns->current->due = clock_monotonic() + BUSY_HOST_INTERVAL;
	end_errand(rundowns);
}

static void on_message(void *context, struct message *message)
{
	struct rundowns *rundowns = context;
	const struct waiting *current = rundowns->current;
	struct message result = { .type = MESSAGE_RUNDOWN, .id = current->target };

	if (message->type != MESSAGE_ANSWER) {
		lend_connection(rundowns->facilities, current->view, rundowns->errand, message);
		return;
	}
	if (message->id == 0) {
		log_info("process %d: its earlier code is listed", current->view->pid);
		message_add_fd(&result, take_fd(&rundowns->file));
		supervisor_send(rundowns->facilities->supervisor, &result);
	} else if (message->id != EAGAIN || !current->has_met_busy_host) {
		report_none(rundowns, current->target, current->view->pid,
			    buffer_text(&message->payload));
	}
	if (message->id == EAGAIN)
		put_off_current(rundowns);
	else if (message->id == EBUSY)
		drop_current(rundowns);
	else
		finish_current(rundowns);
}

static void on_ended(void *context)
{
	struct rundowns *rundowns = context;

	report_none(rundowns, rundowns->current->target, rundowns->current->view->pid,
		    "its rundown did not finish. Restart the daemon to try again");
	rundowns->errand = NULL;
	finish_current(rundowns);
}

static struct waiting *first_due(const struct rundowns *rundowns)
{
	struct waiting *first = NULL;

	MAP_FOREACH (struct waiting, waiting, &rundowns->waiting) {
		if (!first || waiting->due < first->due)
			first = waiting;
	}
	return first;
}

static void start_errand(struct rundowns *rundowns, struct waiting *first)
{
	struct facilities *facilities = rundowns->facilities;

	rundowns->file = io_file_in_memory(span_of_text(""));
	process_view_follow_credentials(first->view);

	const struct errand_plan plan = {
		.keep = { rundowns->file, first->view->root },
		.user = first->view->status.credentials.uid,
		.time_limit = TIME_LIMIT,
		.received = on_message,
		.ended = on_ended,
		.context = rundowns,
	};
	int channel = rundowns->file < 0
			      ? rundowns->file
			      : errand_fork(&facilities->spawner, &plan, &rundowns->errand);

	if (channel > 0)
		errand_rundown(first->view, facilities->selection.config->rundown == SETTING_YES,
			       rundowns->file, channel);
	if (channel < 0) {
		close_fd(&rundowns->file);
		plan_next(rundowns, RETRY_INTERVAL);
	} else {
		rundowns->current = first;
	}
}

static void start_next(void *context)
{
	struct rundowns *rundowns = context;
	struct waiting *first = first_due(rundowns);
	int64_t now = clock_monotonic();

	if (!first || rundowns->current)
		return;
	if (first->due > now)
		plan_next(rundowns, first->due - now);
	else
		start_errand(rundowns, first);
}

/* 0 unless the target has had a rundown of late. */
static int64_t end_of_rest(struct rundowns *rundowns, uint64_t target)
{
	MAP_FOREACH (int64_t, until, &rundowns->resting) {
		if (*until <= clock_monotonic())
			map_remove(&rundowns->resting, until);
	}

	const int64_t *until = map_find_id(&rundowns->resting, target);
	return until ? *until : 0;
}

void rundowns_consider(struct rundowns *rundowns, uint64_t target, struct process_view *view,
		       bool is_sampled, enum rundown_occasion occasion)
{
	enum setting setting = rundowns->facilities->selection.config->rundown;

	if ((setting != SETTING_YES && !is_sampled) ||
	    clock_now() - procfs_start_time(view->start) < AGE_MIN)
		return;
	if (setting == SETTING_NO) {
		report_none(rundowns, target, view->pid,
			    "rundown = no forbids it. See inlinewatch.conf(5)");
		return;
	}

	int64_t rest = occasion == RUNDOWN_AT_ATTACH ? end_of_rest(rundowns, target) : 0;
	struct waiting *waiting = map_ensure_id(&rundowns->waiting, target, sizeof(*waiting), NULL);

	*waiting = (struct waiting){ target, view, .due = rest ?: clock_monotonic() };
	if (rest)
		report_none(rundowns, target, view->pid,
			    "it had to be attached again, and is not asked for a rundown twice in "
			    "five minutes. The next one follows by itself");
	plan_next(rundowns, 0);
}

void rundowns_withdraw(struct rundowns *rundowns, uint64_t target)
{
	struct waiting *waiting = map_find_id(&rundowns->waiting, target);

	if (waiting && waiting == rundowns->current)
		finish_current(rundowns);
	else if (waiting)
		map_remove(&rundowns->waiting, waiting);
}

void rundowns_free(struct rundowns *rundowns)
{
	timer_stop(&rundowns->next);
	map_free(&rundowns->waiting);
	map_free(&rundowns->resting);
}
