/*
 * The main process: it holds the privileges, finds processes and starts errands and the worker.
 * It has one thread, which never waits for a watched process, a file system or the worker.
 */
#pragma once

#include "daemon/config.h"

/* Runs the daemon until told to stop, and returns its exit status. Reloads change `config`. */
int broker_run(const struct daemon_options *options, struct config *config);
