#include "daemon/worker/relay.h"

#include "common/clock.h"
#include "common/system.h"
#include "daemon/worker/crash_report.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

struct relay {
	const char *name;
	bool (*round)(void *context);
	void *context;
	pthread_t leader;
	sem_t ended;

	/* A plain mutex would let a busy leader keep the others out. */
	pthread_mutex_t lock;
	pthread_cond_t turn_passed;
	uint64_t next_ticket;
	uint64_t ticket_served;
};

struct relay *relay_new(const char *name, bool (*round)(void *context), void *context)
{
	struct relay *relay = xmalloc(sizeof(*relay));

	*relay = (struct relay){
		.name = name,
		.round = round,
		.context = context,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_passed = PTHREAD_COND_INITIALIZER,
	};
	sem_init(&relay->ended, 0, 0);
	return relay;
}

void relay_free(struct relay *relay)
{
	sem_destroy(&relay->ended);
	free(relay);
}

void relay_take_turn(struct relay *relay)
{
	HOLD_LOCK(&relay->lock);
	uint64_t ticket = relay->next_ticket++;

	while (relay->ticket_served != ticket)
		pthread_cond_wait(&relay->turn_passed, &relay->lock);
}

void relay_give_turn(struct relay *relay)
{
	HOLD_LOCK(&relay->lock);
	relay->ticket_served++;
	pthread_cond_broadcast(&relay->turn_passed);
}

bool relay_is_leading(const struct relay *relay)
{
	return pthread_equal(relay->leader, pthread_self());
}

static void *run(void *context)
{
	struct relay *relay = context;
	struct signal_stack signal_stack;
	bool goes_on = true;

	crash_report_watch_thread(&signal_stack);
	pthread_detach(pthread_self());
	pthread_setname_np(pthread_self(), relay->name);
	relay_take_turn(relay);
	while (goes_on && relay_is_leading(relay))
		goes_on = relay->round(relay->context);
	relay_give_turn(relay);
	if (!goes_on)
		sem_post(&relay->ended);
	return NULL;
}

static int start_leader(struct relay *relay)
{
	pthread_t thread;
	int r = -pthread_create(&thread, NULL, run, relay);

	if (r == 0)
		relay->leader = thread;
	return r;
}

int relay_start(struct relay *relay, struct error *error)
{
	relay_take_turn(relay);
	int r = start_leader(relay);

	relay_give_turn(relay);
	return r < 0 ? error_set(error, r, "cannot start a thread: %s", strerror(-r)) : 0;
}

bool relay_hand_over(struct relay *relay)
{
	return !relay_is_leading(relay) || start_leader(relay) == 0;
}

bool relay_await_end(struct relay *relay, int64_t timeout)
{
	struct timespec deadline = clock_deadline(timeout);

	return sem_clockwait(&relay->ended, CLOCK_MONOTONIC, &deadline) == 0;
}
