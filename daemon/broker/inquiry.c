#include "daemon/broker/inquiry.h"

#define CRASHES_MAX 3
/*
 * How long the worker must live without a group before that is tried. It doubles with each failed
 * trial, so that crashes at a steady pace cannot pass for a process's doing.
 */
#define CALM_TIME (2 * SECOND)

enum standing {
	STANDING_FREE,
	STANDING_HELD_BACK,
	STANDING_ON_TRIAL,
	STANDING_SET_ASIDE,
};

struct suspect {
	pid_t pid;
	enum standing standing;
	uint64_t group;		/* groups are tried in the order of their numbers */
	unsigned named_crashes; /* in which the worker named it */
	unsigned failed_trials; /* alone, and in a row */
};

static struct suspect *ensure_suspect(struct inquiry *inquiry, pid_t pid)
{
	struct suspect *suspect = map_ensure_id(&inquiry->suspects, pid, sizeof(*suspect), NULL);

	suspect->pid = pid;
	return suspect;
}

static size_t count_on_trial(const struct inquiry *inquiry)
{
	size_t count = 0;

	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects)
		count += suspect->standing == STANDING_ON_TRIAL;
	return count;
}

bool inquiry_blame(struct inquiry *inquiry, pid_t pid)
{
	struct suspect *suspect = ensure_suspect(inquiry, pid);
	bool was_set_aside = suspect->standing == STANDING_SET_ASIDE;

	if (++suspect->named_crashes >= CRASHES_MAX)
		suspect->standing = STANDING_SET_ASIDE;
	return was_set_aside;
}

static void hold_back_in_halves(struct inquiry *inquiry)
{
	uint64_t first_half = inquiry->last_group + 1;
	size_t count = 0;

	inquiry->last_group += 2;
	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects) {
		if (suspect->standing != STANDING_ON_TRIAL)
			continue;
		suspect->standing = STANDING_HELD_BACK;
		suspect->group = first_half + count++ % 2;
	}
}

static void fail_lone_trial(struct inquiry *inquiry)
{
	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects)
		if (suspect->standing == STANDING_ON_TRIAL &&
		    ++suspect->failed_trials >= CRASHES_MAX)
			suspect->standing = STANDING_SET_ASIDE;
}

/* The worker has died without those that are held back, so their trials have proved nothing. */
static void start_over(struct inquiry *inquiry, const pid_t *recent, size_t count)
{
	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects)
		suspect->failed_trials = 0;
	for (size_t i = 0; i < count; i++) {
		struct suspect *suspect = ensure_suspect(inquiry, recent[i]);

		if (suspect->standing == STANDING_FREE)
			suspect->standing = STANDING_ON_TRIAL;
	}
}

bool inquiry_suspect(struct inquiry *inquiry, const pid_t *recent, size_t count)
{
	size_t on_trial = count_on_trial(inquiry);

	if (on_trial == 0)
		start_over(inquiry, recent, count);
	else if (on_trial == 1)
		fail_lone_trial(inquiry);
	hold_back_in_halves(inquiry);
	return on_trial > 0;
}

void inquiry_lose_worker(struct inquiry *inquiry)
{
	timer_stop(&inquiry->timer);
	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects)
		if (suspect->standing == STANDING_ON_TRIAL)
			suspect->standing = STANDING_HELD_BACK;
}

/* One of the group that is to be tried next, or NULL. */
static const struct suspect *next_in_line(const struct inquiry *inquiry)
{
	const struct suspect *next = NULL;

	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects)
		if (suspect->standing == STANDING_HELD_BACK &&
		    (!next || suspect->group < next->group))
			next = suspect;
	return next;
}

static void pass_trial(void *context)
{
	struct inquiry *inquiry = context;

	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects) {
		if (suspect->standing != STANDING_ON_TRIAL)
			continue;
		suspect->standing = STANDING_FREE;
		suspect->failed_trials = 0;
	}
	inquiry_resume(inquiry);
}

static void begin_trial(void *context)
{
	struct inquiry *inquiry = context;
	const struct suspect *next = next_in_line(inquiry);

	if (!next)
		return;
	timer_start(&inquiry->timer, inquiry->event, INQUIRY_TRIAL_TIME, pass_trial, inquiry);
	MAP_FOREACH (struct suspect, suspect, &inquiry->suspects) {
		if (suspect->standing != STANDING_HELD_BACK || suspect->group != next->group)
			continue;
		suspect->standing = STANDING_ON_TRIAL;
		inquiry->admitted(inquiry->context, suspect->pid);
	}
}

void inquiry_resume(struct inquiry *inquiry)
{
	const struct suspect *next = next_in_line(inquiry);

	if (next)
		timer_start(&inquiry->timer, inquiry->event, CALM_TIME << next->failed_trials,
			    begin_trial, inquiry);
}

const char *inquiry_objection(const struct inquiry *inquiry, pid_t pid)
{
	const struct suspect *suspect = map_find_id(&inquiry->suspects, pid);

	if (suspect && suspect->standing == STANDING_SET_ASIDE)
		return "it is set aside, as recording it crashed the daemon's worker again and "
		       "again; please report this bug. Reload the daemon to try it again";
	if (suspect && suspect->standing == STANDING_HELD_BACK)
		return "the daemon's worker crashed, and the cause is being sought; it is attached "
		       "again shortly";
	return NULL;
}

void inquiry_forget(struct inquiry *inquiry, pid_t pid)
{
	struct suspect *suspect = map_find_id(&inquiry->suspects, pid);

	if (suspect)
		map_remove(&inquiry->suspects, suspect);
}

void inquiry_clear(struct inquiry *inquiry)
{
	timer_stop(&inquiry->timer);
	map_free(&inquiry->suspects);
}
