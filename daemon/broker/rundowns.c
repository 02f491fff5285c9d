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

struct waiting {
	uint64_t target;
	struct process_view *view;
};

static void start_next(void *context);

static void plan_next(struct rundowns *rundowns, int64_t delay)
{
	timer_start(&rundowns->next, rundowns->facilities->event, delay, start_next, rundowns);
}

static void finish_first(struct rundowns *rundowns)
{
	errand_cancel(&rundowns->errand);
	close_fd(&rundowns->file);
	map_remove(&rundowns->waiting, map_first(&rundowns->waiting));
	plan_next(rundowns, 0);
}

static void on_message(void *context, struct message *message)
{
	struct rundowns *rundowns = context;
	const struct waiting *first = map_first(&rundowns->waiting);
	struct message result = { .type = MESSAGE_RUNDOWN, .id = first->target };

	if (message->type != MESSAGE_ANSWER) {
		lend_connection(rundowns->facilities, first->view, rundowns->errand, message);
		return;
	}
	if (message->id == 0) {
		log_info("process %d: its earlier code is listed", first->view->pid);
		message_add_fd(&result, take_fd(&rundowns->file));
		supervisor_send(rundowns->facilities->supervisor, &result);
	} else {
		log_info("process %d: its earlier code is not named: %.400s", first->view->pid,
			 buffer_text(&message->payload));
	}
	finish_first(rundowns);
}

static void on_ended(void *context)
{
	struct rundowns *rundowns = context;
	const struct waiting *first = map_first(&rundowns->waiting);

	log_info("process %d: its earlier code is not named: its rundown did not finish",
		 first->view->pid);
	rundowns->errand = NULL;
	finish_first(rundowns);
}

static void start_next(void *context)
{
	struct rundowns *rundowns = context;
	struct facilities *facilities = rundowns->facilities;
	const struct waiting *first = map_first(&rundowns->waiting);

	if (!first || rundowns->errand)
		return;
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
	}
}

void rundowns_consider(struct rundowns *rundowns, uint64_t target, struct process_view *view,
		       bool is_sampled)
{
	enum setting setting = rundowns->facilities->selection.config->rundown;

	if (setting == SETTING_NO || (setting == SETTING_AUTO && !is_sampled) ||
	    clock_now() - procfs_start_time(view->start) < AGE_MIN)
		return;

	struct waiting *waiting = map_ensure_id(&rundowns->waiting, target, sizeof(*waiting), NULL);
	*waiting = (struct waiting){ target, view };
	plan_next(rundowns, 0);
}

void rundowns_withdraw(struct rundowns *rundowns, uint64_t target)
{
	struct waiting *waiting = map_find_id(&rundowns->waiting, target);

	if (waiting && rundowns->errand && waiting == map_first(&rundowns->waiting))
		finish_first(rundowns);
	else if (waiting)
		map_remove(&rundowns->waiting, waiting);
}

void rundowns_free(struct rundowns *rundowns)
{
	timer_stop(&rundowns->next);
	map_free(&rundowns->waiting);
}
