/* Starts errands as child processes, each under a deadline, and limits how many there are. */
#pragma once

#include "common/loop.h"
#include "common/map.h"
#include "daemon/message.h"

#include <sys/types.h>

/* Zero it, then set `event` and `secret`. */
struct spawner {
	sd_event *event;
	char *const *secret; /* wiped in each child; may point to NULL */
	struct map errands;  /* until they have both ended and been reaped */
	uint64_t last_id;
};

struct errand;

struct errand_plan {
	int keep[4];	/* the descriptors that it needs; 0 where unused */
	uid_t user;	/* whose share of errands it uses */
	pid_t process;	/* the same, within that user's share; may be 0 */
	bool is_urgent; /* it cannot be put off for a busy moment */
	int64_t time_limit;

	/* Both may be NULL. `received` may cancel the errand; after `ended` it is gone. */
	void (*received)(void *context, struct message *message);
	void (*ended)(void *context);
	void *context;
};

/*
 * Returns twice. The child gets its channel, which is above 0: it has only that and `keep` open,
 * must not log, and must exit. We get 0, -EAGAIN if there are too many, or -EBUSY if too many of
 * that process are stuck. `started` may be NULL.
 */
int errand_fork(struct spawner *spawner, const struct errand_plan *plan, struct errand **started);
void errand_reply(const struct errand *errand, const struct message *message);
/* Kills it and sets the pointer, which may be NULL already, to NULL. No callback follows. */
void errand_cancel(struct errand **errand);

/* Takes any child that the caller has waited for. */
void spawner_reaped(struct spawner *spawner, pid_t pid);
void spawner_free(struct spawner *spawner);
