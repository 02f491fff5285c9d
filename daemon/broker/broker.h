/*
 * The main process: it holds the privileges, finds processes and starts errands and the worker.
 * It has one thread, which never waits for a watched process, a file system or the worker.
 */
#pragma once

#include "daemon/broker/discovery.h"
#include "daemon/broker/spawner.h"
#include "daemon/broker/supervisor.h"
#include "daemon/selection.h"
#include "process/port.h"
#include "web/server.h"

struct broker {
	sd_event *event;
	const struct daemon_options *options;
	struct config *config;
	struct selection selection;
	char address[WEB_ADDRESS_SIZE];

	struct spawner spawner;
	struct supervisor *supervisor;
	struct discovery *discovery; /* NULL with --no-attach, and while stopping */
	struct port *port;	     /* NULL if there is none */

	struct map targets;  /* by pid */
	struct map sessions; /* by id */
	uint64_t last_id;

	size_t sampling_descriptors;
	char *sampling_problem;

	bool serving;
	bool stopping;
	bool finished;
	struct timer stop_timer;
	int64_t stop_deadline;
};

/* Runs the daemon until it is told to stop, and returns its exit status. A reload changes `config`.
 */
int broker_run(const struct daemon_options *options, struct config *config);
