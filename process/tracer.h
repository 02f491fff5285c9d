/*
 * The client of the diagnostics protocol: begins, reads and stops one trace of one runtime, on an
 * event loop. Each request takes a new connection, which the tracer's owner supplies.
 */
#pragma once

#include "common/loop.h"
#include "dotnet/eventpipe/ipc.h"

#define RUNTIME_VERSION_LENGTH_MAX 48

/* They only go forward, and the last may follow any. */
enum tracer_step {
	TRACER_DESCRIBING, /* it must answer: a stopped one is never asked to trace */
	TRACER_COLLECTING,
	TRACER_STREAMING,
	TRACER_STOPPING,
	TRACER_ENDED,
};

/* It must not move, and holds nothing once ended. A callback may stop it, but not free it. */
struct tracer {
	/* The owner sets these, and zeroes the rest. */
	sd_event *event;
	struct ipc_session session;
	int64_t answer_timeout; /* for the trace to begin; 0 is no limit */
	struct error *error;	/* gets the cause of `failure`; may be NULL */
	/* A connection on which nothing has been sent, or -EAGAIN to wait for tracer_retry. */
	int (*connect)(void *context, struct error *error);
	/* The next bytes of the trace; false cuts it. If NULL, someone else reads the stream. */
	bool (*data)(void *context, struct span bytes);
	/* The step has changed. May be NULL. */
	void (*advanced)(void *context);
	void *context;

	/* The owner may read these. */
	enum tracer_step step;
	int failure; /* why the trace did not begin, or 0: -EPROTO if the runtime refused */
	char runtime[RUNTIME_VERSION_LENGTH_MAX + 1]; /* such as 9.0.4; empty if unknown */
	uint64_t session_id;
	int stream;

	enum ipc_collect_version version;
	bool needs_connection;
	bool must_stop; /* as soon as the trace has begun */
	bool cannot_stop;
	int connection; /* while a reply is due */
	struct buffer received;
	struct watch reply_watch;
	struct watch stream_watch;
	struct timer timer;
};

void tracer_start(struct tracer *tracer);
/* In place of tracer_start: takes the stream of a trace that another tracer began. */
void tracer_adopt(struct tracer *tracer, int stream, uint64_t session_id);
/* `connect` may have a connection now. */
void tracer_retry(struct tracer *tracer);
/* Runs the loop until the tracer has reached that step, or gone past it. */
void tracer_run_until(struct tracer *tracer, enum tracer_step step);

/* Asks the runtime to end the trace, and reads on until it has, or has long been silent. */
void tracer_stop(struct tracer *tracer);
/* Ends at once. The runtime keeps its session until its next event. */
void tracer_cut(struct tracer *tracer);
