/* What the broker lends to its targets, its sessions and the worker's requests. */
#pragma once

#include "daemon/broker/discovery.h"
#include "daemon/broker/inquiry.h"
#include "daemon/broker/spawner.h"
#include "daemon/broker/supervisor.h"
#include "daemon/selection.h"
#include "process/port.h"

struct facilities {
	sd_event *event;
	struct selection selection; /* with the options and the settings */
	struct spawner spawner;
	struct supervisor *supervisor;
	struct inquiry inquiry;
	struct discovery *discovery; /* NULL with --no-attach, and while stopping */
	struct port *port;	     /* NULL if there is none */
	bool stopping;
};
