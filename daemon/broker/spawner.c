#include "daemon/broker/spawner.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"

#include <signal.h>

/* A child stuck on a dead mount counts against these until it is really gone. */
#define ERRANDS_MAX 2048
#define ERRANDS_OF_USER_MAX 512
#define ERRANDS_OF_PROCESS_MAX 8
/* Whatever other users have. */
#define ERRANDS_OF_USER_ASSURED 16
/* These two spare the CPU, so an errand that is old enough to be waiting does not count. */
#define BUSY_ERRANDS_MAX 256
#define BUSY_ERRANDS_OF_USER_MAX 64
#define BUSY_TIME (500 * MILLISECOND)

struct errand {
	struct spawner *spawner;
	struct errand_plan plan;
	int64_t started;
	pid_t pid;   /* 0 once reaped */
	int channel; /* -1 once it has ended */
	struct watch watch;
	struct timer deadline;
};

struct census {
	size_t all;
	size_t of_user;
	size_t of_process;
	size_t busy;
	size_t busy_of_user;
};

/* Urgent errands are counted apart, so that files that hang keep nobody from being attached. */
static struct census count_like(const struct spawner *spawner, const struct errand_plan *plan)
{
	int64_t now = clock_monotonic();
	struct census census = { 0 };

	MAP_FOREACH (struct errand, errand, &spawner->errands) {
		bool is_users = errand->plan.user == plan->user;
		bool is_busy = now - errand->started < BUSY_TIME;

		if (errand->plan.is_urgent != plan->is_urgent)
			continue;
		census.all++;
		census.of_user += is_users;
		census.of_process += plan->process && errand->plan.process == plan->process;
		census.busy += is_busy;
		census.busy_of_user += is_busy && is_users;
	}
	return census;
}

static int check_room(const struct spawner *spawner, const struct errand_plan *plan)
{
	struct census census = count_like(spawner, plan);

	if (census.of_process >= ERRANDS_OF_PROCESS_MAX)
		return -EBUSY;
	if (census.of_user < ERRANDS_OF_USER_ASSURED)
		return 0;
	if (census.of_user >= ERRANDS_OF_USER_MAX || census.all >= ERRANDS_MAX)
		return -EAGAIN;
	if (census.busy_of_user >= BUSY_ERRANDS_OF_USER_MAX || census.busy >= BUSY_ERRANDS_MAX)
		return plan->is_urgent ? 0 : -EAGAIN;
	return 0;
}

static void finish(struct errand *errand)
{
	watch_stop(&errand->watch);
	timer_stop(&errand->deadline);
	close_fd(&errand->channel);
	if (errand->pid)
		kill(errand->pid, SIGKILL);
	else
		map_remove(&errand->spawner->errands, errand);
}

static void end(void *context)
{
	struct errand *errand = context;
	struct errand_plan plan = errand->plan;

	finish(errand);
	if (plan.ended)
		plan.ended(plan.context);
}

static void on_readable(void *context)
{
	struct errand *errand = context;
	AUTO_MESSAGE struct message message = { 0 };
	int r = message_receive(errand->channel, &message, MSG_DONTWAIT);

	if (r == 0 && errand->plan.received)
		errand->plan.received(errand->plan.context, &message);
	else if (r != -EAGAIN)
		end(errand);
}

static int become_errand(const struct spawner *spawner, const struct errand_plan *plan, int channel)
{
	int keep[ARRAY_LENGTH(plan->keep) + 1] = { channel };

	memcpy(keep + 1, plan->keep, sizeof(plan->keep));
	close_other_fds(keep, ARRAY_LENGTH(keep));
	if (*spawner->secret)
		explicit_bzero(*spawner->secret, strlen(*spawner->secret));
	/* In case the broker dies. */
	alarm((unsigned)(plan->time_limit / SECOND) + 2);
	return channel;
}

int errand_fork(struct spawner *spawner, const struct errand_plan *plan, struct errand **started)
{
	int ends[2] = { -1, -1 };

	int r = check_room(spawner, plan);
	if (r == 0)
		r = message_channel_new(ends);
	if (r < 0)
		return r;
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];

	pid_t pid = fork();
	if (pid < 0)
		return -errno;
	if (pid == 0) {
		close_fd(&ours);
		return become_errand(spawner, plan, take_fd(&theirs));
	}

	struct errand *errand =
		map_ensure_id(&spawner->errands, ++spawner->last_id, sizeof(*errand), NULL);
	*errand = (struct errand){
		.spawner = spawner,
		.plan = *plan,
		.started = clock_monotonic(),
		.pid = pid,
		.channel = take_fd(&ours),
	};
	r = watch_start(&errand->watch, spawner->event, errand->channel, on_readable, errand);
	if (r < 0) {
		finish(errand);
		return r;
	}
	timer_start(&errand->deadline, spawner->event, plan->time_limit, end, errand);
	if (started)
		*started = errand;
	return 0;
}

void errand_reply(const struct errand *errand, const struct message *message)
{
	message_send(errand->channel, message, MSG_DONTWAIT);
}

void errand_cancel(struct errand **errand)
{
	if (*errand)
		finish(TAKE(*errand));
}

void spawner_reaped(struct spawner *spawner, pid_t pid)
{
	MAP_FOREACH (struct errand, errand, &spawner->errands) {
		if (errand->pid != pid)
			continue;
		errand->pid = 0;
		/* Otherwise its last messages are still to be read. */
		if (errand->channel < 0)
			finish(errand);
	}
}

void spawner_free(struct spawner *spawner)
{
	MAP_FOREACH (struct errand, errand, &spawner->errands)
		finish(errand);
	map_free(&spawner->errands);
}
