/*
 * Finds .NET processes: at once by their sockets in the temporary folders that we know, within
 * moments by the threads that a runtime starts, and by a slow scan of everything.
 */
#pragma once

#include "common/loop.h"

#include <sys/types.h>

enum sighting {
	SIGHTING_THREAD, /* comes again and again for a running process */
	SIGHTING_SOCKET, /* it has just made its socket, or connected to our port */
	SIGHTING_NAMED,	 /* by --pid: it may be anything */
};

struct discovery;

/* The first scan runs from the loop. */
struct discovery *discovery_new(sd_event *event,
				void (*sighted)(void *context, pid_t pid, enum sighting how),
				void *context);
void discovery_free(struct discovery *discovery);

/* Scans everything on the next turn of the loop. */
void discovery_rescan(struct discovery *discovery);

/* Errands add watches to this descriptor, as only they may look into a process's folders. */
int discovery_inotify(const struct discovery *discovery);
void discovery_keep_watch(struct discovery *discovery, int watch);
