/* Gets an errand the connections to a runtime that it cannot make as the process's user. */
#pragma once

#include "daemon/broker/facilities.h"

/*
 * Answers MESSAGE_PORT_CONNECTION and MESSAGE_SOCKET_CONNECTION, and ignores other messages.
 * Whatever the errand asks, it gets a connection to the process of `view` or none.
 */
void lend_connection(struct facilities *facilities, const struct process_view *view,
		     const struct errand *errand, const struct message *request);
