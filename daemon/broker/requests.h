/* All that the worker, which is not trusted, may ask of the broker. */
#pragma once

#include "daemon/broker/session.h"

/* A request that is unknown, or fails its check, is ignored. */
void request_serve(struct facilities *facilities, struct sessions *sessions,
		   const struct message *message);
