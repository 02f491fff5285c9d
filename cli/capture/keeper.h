/*
 * The keeper is the parent of a launched command, and adopts its orphans. Once we let go of it, or
 * die, it answers at the diagnostic port and resumes every runtime that calls, for as long as the
 * command has a descendant. Then it removes the port.
 */
#pragma once

#include "common/error.h"
#include "common/text.h"

#include <signal.h>

struct launch_descriptor {
	int from; /* ours; it stays open */
	int to;	  /* its number in the command, below 10 */
};

struct launch_command {
	char *const *words;			     /* the first is searched for in PATH */
	const struct text_list *environment;	     /* NAME=VALUE, added to ours; may be NULL */
	const struct launch_descriptor *descriptors; /* besides those that it inherits */
	size_t n_descriptors;
	bool has_own_group;
	/* It is killed with its descendants once the keeper is released, or we die. */
	bool is_disposable;
	/* Optional. The new process calls it before it becomes the command. -1 with errno set. */
	int (*prepare)(const void *context);
	const void *context;
};

/*
 * Starts it as our own child, with the diagnostic port at `port_path` unless that is NULL. Returns
 * as fork does. `start_errno` gets why it could not be run, or 0.
 */
pid_t launch_command_start(const struct launch_command *command, const char *port_path,
			   const sigset_t *signal_mask, int *start_errno);

struct keeper {
	pid_t pid;
	pid_t command;
	int control; /* readable when the command has exited; then call keeper_collect */
	bool is_running;
	bool has_descendants;
	bool is_disposable;
	int wait_status;
	char port_folder[64];
	char port_path[108];
};

/* Returns the port's listener, or fails as launch_start does. The command has `signal_mask`. */
int keeper_start(struct keeper *keeper, const struct launch_command *command,
		 const sigset_t *signal_mask, struct error *error);
/* Goes through the keeper, which alone knows that the pid is still the command's. */
void keeper_signal(struct keeper *keeper, int signal_number);
void keeper_collect(struct keeper *keeper);
/* Leaves the port to the keeper. */
void keeper_release(struct keeper *keeper);
