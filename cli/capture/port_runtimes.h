/* The runtimes that call a launch's diagnostic port, and the exchange with each. Nothing blocks. */
#pragma once

#include "cli/capture/launch.h"
#include "common/map.h"

/* Zero it, and set the first four. */
struct port_runtimes {
	const struct launch_options *options;
	struct launch_handler *handler;
	pid_t command;
	pid_t keeper;

	int poller; /* an epoll descriptor: when it is readable, call port_runtimes_serve */
	int listener;
	struct map runtimes;	/* by cookie */
	struct map connections; /* by descriptor */
	bool is_stopping;
	unsigned tracing;
	unsigned traced;
	unsigned skipped_tools;
	uint64_t bytes; /* of all traces */
};

/* Borrows the listener. */
int port_runtimes_open(struct port_runtimes *port, int listener, struct error *error);
void port_runtimes_serve(struct port_runtimes *port);
void port_runtimes_stop(struct port_runtimes *port);
/* Cuts the traces that have not ended. */
void port_runtimes_close(struct port_runtimes *port);
