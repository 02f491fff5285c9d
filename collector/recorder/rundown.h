/*
 * A rundown: the runtime's list of the code that it has, with addresses and tiers. It names samples
 * and tells how far a method had got. It has no decisions, so nothing of it is a compilation.
 */
#pragma once

#include "dotnet/eventpipe/runtime_events.h"

/* Of methods that are known by name alone, as a program can make those without end. */
#define RUNDOWN_UNREAD_METHODS_MAX 16384

struct recording;

/* A zeroed one has nothing to read. */
struct rundown {
	struct nettrace_reader *reader; /* NULL unless `file` is being read */
	int file;
	uint64_t size;
	uint64_t offset;
	int64_t arrived;  /* by clock_monotonic */
	bool is_checked;  /* a first pass has set `is_whole` */
	bool is_whole;	  /* otherwise a method may have got further than it shows */
	bool must_repeat; /* some of its rows were rolled back */
	size_t unread_methods;
};

/* Stores the next piece. False if there is none, or it cannot be stored at present. */
bool recording_rundown_step(struct recording *recording);
/* Whether samples should wait for the names that it has yet to give. */
bool rundown_is_awaited(const struct rundown *rundown);
/* For a reader that has been given a whole trace. */
bool rundown_is_whole_in(const struct nettrace_reader *reader);
void rundown_close(struct rundown *rundown);
