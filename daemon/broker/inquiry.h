/*
 * Finds the process whose input crashes the worker, and sets it aside so that the others go on.
 *
 * Mostly the worker names the process as it dies. If it names none, those that had just been
 * attached are held back, and then tried in halves. One that is left alone is blamed only if the
 * worker, time after time, lives without it and dies with it.
 */
#pragma once

#include "common/clock.h"
#include "common/loop.h"
#include "common/map.h"

#include <sys/types.h>

/* A crash later than this after an attach is not laid to it, unless the worker names it. */
#define INQUIRY_TRIAL_TIME (3 * SECOND)

/* Zero it, then set the first three. */
struct inquiry {
	sd_event *event;
	void (*admitted)(void *context, pid_t pid); /* it is held back no longer */
	void *context;

	struct map suspects; /* by pid */
	uint64_t last_group;
	struct timer timer;
};

/* The worker has crashed on this process's input. Returns whether it was set aside already. */
bool inquiry_blame(struct inquiry *inquiry, pid_t pid);
/*
 * It has crashed and named nobody; `recent` had been attached for less than INQUIRY_TRIAL_TIME.
 * Returns whether that ended a trial, and so has brought the inquiry on.
 */
bool inquiry_suspect(struct inquiry *inquiry, const pid_t *recent, size_t count);

/* After one of those, or alone if it was no crash. */
void inquiry_lose_worker(struct inquiry *inquiry);
void inquiry_resume(struct inquiry *inquiry);

/* Why it must not be attached now, or NULL. */
const char *inquiry_objection(const struct inquiry *inquiry, pid_t pid);

void inquiry_forget(struct inquiry *inquiry, pid_t pid);
/* Gives every process a new chance. It calls nobody. */
void inquiry_clear(struct inquiry *inquiry);
