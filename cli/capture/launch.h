/*
 * Starts a command, and traces each .NET process under it from its first instruction. Runtimes wait
 * at a diagnostic port of ours until their session has begun. None waits for good: a keeper process
 * resumes those that start after we have finished, or died.
 *
 *	launch_start(&options, handler, &launch, &error);
 *	while (launch_is_running(launch))
 *		launch_serve(launch, -1, SECOND);
 *	status = launch_finish(launch);
 *
 * From start to finish, signals that ask us to end go to the command instead. One launch at a time.
 */
#pragma once

#include "collector/recorder/recorder.h"
#include "dotnet/eventpipe/ipc.h"

#include <sys/types.h>

#define LAUNCH_BUFFER_MB 1024 /* the runtime allocates it only as it fills */

/* Valid only during the call. */
struct launched_process {
	pid_t pid;
	bool is_command; /* and not one of its descendants */
	struct process_facts facts;
};

/* Embed it in a larger struct. */
struct launch_handler {
	/* The process is suspended. Returns the `stream` of the next two, or NULL to leave it out.
	 */
	void *(*started)(struct launch_handler *handler, const struct launched_process *process);
	/* The next bytes of its trace. After a negative result only `ended` follows. */
	int (*data)(struct launch_handler *handler, void *stream, struct span bytes);
	void (*ended)(struct launch_handler *handler, void *stream);
	/* May be NULL. Called after each round, and again within the microseconds it returns. */
	int64_t (*tick)(struct launch_handler *handler);
};

struct launch_descriptor {
	int from; /* ours; it stays open */
	int to;	  /* its number in the command, below 10 */
};

/* All is borrowed until launch_finish. */
struct launch_options {
	char *const *command;			     /* searched for in PATH */
	const struct text_list *environment;	     /* NAME=VALUE, added to ours; may be NULL */
	const struct launch_descriptor *descriptors; /* besides those that it inherits */
	size_t n_descriptors;
	const struct ipc_session *session; /* NULL: the inlining events, with no rundown */
	/* Trace the SDK's own processes too: `dotnet run` itself, MSBuild, the compilers. */
	bool sdk_tools;
	/* End the traces before passing on a signal that may kill their processes. */
	bool drains_before_signals;
};

struct launch_result {
	int wait_status;	/* of the command, as from waitpid */
	int forwarded_signal;	/* the last request to end that we received, or 0 */
	unsigned traced;	/* processes */
	unsigned skipped_tools; /* of the SDK */
};

struct launch;

/* -ENOENT if there is no such command; -ENOEXEC if there is, and it cannot be run. */
int launch_start(const struct launch_options *options, struct launch_handler *handler,
		 struct launch **started, struct error *error);

/* Until the command has exited. */
bool launch_is_running(const struct launch *launch);

/*
 * Waits at most `timeout` microseconds for something to happen, and handles it. Returns whether
 * `fd`, a descriptor of the caller's or -1, can be read or has hung up.
 */
bool launch_serve(struct launch *launch, int fd, int64_t timeout);

/* Sends a signal to the command, if it still runs. */
void launch_signal(struct launch *launch, int signal_number);

/* Asks each runtime to end its trace, and starts no more. The processes run on. */
void launch_stop_tracing(struct launch *launch);

/* Stops tracing, and serves until every trace has ended or its process no longer answers. */
void launch_drain(struct launch *launch);

/* Whether a trace has begun and not yet ended. */
bool launch_is_tracing(const struct launch *launch);

/* Waits for the command, ends the traces of processes that outlive it, and frees the launch. */
struct launch_result launch_finish(struct launch *launch);

/* Says on standard error why nothing was traced. */
void launch_explain_silence(const struct launch_options *options,
			    const struct launch_result *result);

/* As a shell gives it: the exit code, or 128 and the signal's number. */
int launch_exit_status(int wait_status);
