/*
 * The keeper is the parent of a launched command, and adopts its orphans. Once we let go of it, or
 * die, it answers at the diagnostic port and resumes every runtime that calls, for as long as the
 * command has a descendant. Then it removes the port.
 */
#pragma once

#include "cli/capture/launch.h"

#include <signal.h>

struct diagnostic_port {
	int listener; /* does not block */
	char folder[64];
	char path[108];
};

struct keeper {
	pid_t pid;
	pid_t command;
	int control; /* readable when the command has exited; then call keeper_collect */
	bool is_running;
	bool has_descendants;
	int wait_status;
	struct diagnostic_port port;
};

/* The command starts with `signal_mask`. Fails as launch_start does. */
int keeper_start(struct keeper *keeper, const struct launch_options *options,
		 const sigset_t *signal_mask, struct error *error);
/* Goes through the keeper, which alone knows that the pid is still the command's. */
void keeper_signal(struct keeper *keeper, int signal_number);
void keeper_collect(struct keeper *keeper);
/* Leaves the port to the keeper. */
void keeper_release(struct keeper *keeper);
