/* Reads the trace streams into the backlog. It waits for nothing, so no process waits for us. */
#pragma once

#include "common/loop.h"
#include "common/map.h"
#include "daemon/worker/backlog.h"

/* Zero it, then set the first two. */
struct drain {
	sd_event *event;
	struct backlog *backlog;
	struct map streams; /* by target */
};

/* Takes the stream out of a MESSAGE_BEGIN. */
void drain_begin(struct drain *drain, struct message *begin);
/* The broker has shut the target's stream down: reads what is left of it. */
void drain_end(struct drain *drain, uint64_t target);
void drain_free(struct drain *drain);
