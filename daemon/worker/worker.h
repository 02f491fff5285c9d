/*
 * The worker parses everything, and so holds no privilege. Its main thread drains the streams into
 * a backlog, a second thread records from there, and the HTTP server has threads of its own.
 */
#pragma once

/* The broker runs its own program again with this one argument, and its channel here. */
#define WORKER_ARGUMENT "--worker"
#define WORKER_CHANNEL 3

/* Returns the exit status. */
int worker_run(void);
