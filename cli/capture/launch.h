/*
 * Starts a command, and traces each .NET process under it from its first instruction. Runtimes wait
 * at a diagnostic port of ours until their session has begun. None waits for good: a keeper process
 * resumes those that start after we have finished, or died.
 *
 *	launch_start(&options, &launch, &error);
 *	while (launch_is_running(launch))
 *		launch_serve(launch, -1, SECOND);
 *	status = launch_finish(launch);
 *
 * From start to finish, signals that ask us to end go to the command instead. One launch at a time.
 */
#pragma once

#include "cli/capture/benchmarks.h"
#include "cli/capture/keeper.h"
#include "dotnet/eventpipe/ipc.h"
#include "process/facts.h"

/* Valid only during the call. */
struct launched_process {
	pid_t pid;
	bool is_command; /* and not one of its descendants */
	struct process_facts facts;
	struct benchmark benchmark;
};

struct launch_handler {
	/* The process is suspended. Returns the `stream` of the next two, or NULL to leave it. */
	void *(*started)(void *context, const struct launched_process *process);
	/* The next bytes of its trace. After a negative result only `ended` follows. */
	int (*data)(void *stream, struct span bytes);
	/* These two may be NULL. `tick` is called between rounds, and again within the
	 * microseconds that it returns. */
	void (*ended)(void *context, void *stream);
	int64_t (*tick)(void *context);
	void *context;
};

/* All is borrowed until launch_finish. */
struct launch_options {
	struct launch_command command;
	struct launch_handler handler;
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
int launch_start(const struct launch_options *options, struct launch **started,
		 struct error *error);

/* Until the command has exited. */
bool launch_is_running(const struct launch *launch);

/*
 * Waits at most `timeout` microseconds for something to happen, and handles it. It also returns
 * when `fd`, a descriptor of the caller's or -1, can be read.
 */
void launch_serve(struct launch *launch, int fd, int64_t timeout);

/* Sends a signal to the command, if it still runs. */
void launch_signal(struct launch *launch, int signal_number);

/* Starts no more traces, and serves until each has ended or its process no longer answers. */
void launch_drain(struct launch *launch);

/* Waits for the command, ends the traces of processes that outlive it, and frees the launch. */
struct launch_result launch_finish(struct launch *launch);

/* Says on standard error why nothing was traced. */
void launch_explain_silence(const struct launch_options *options,
			    const struct launch_result *result);

/* As a shell gives it: the exit code, or 128 and the signal's number. */
int launch_exit_status(int wait_status);
