/* How an errand reaches a runtime: by its socket, or by a connection that the broker lends. */
#pragma once

#include "daemon/protocol.h"
#include "process/tracer.h"

struct contact {
	struct process_view *view;
	int broker;
	struct process_facts facts;
	struct tracer tracer;
	struct error error;
};

/* The tracer's context is the contact. */
int contact_prepare_tracer(struct contact *contact, struct ipc_session session);
