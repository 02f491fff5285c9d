/*
 * Copies a host's history to ClickHouse. The cursor is saved only after the server has the rows,
 * and rows have stable keys, so a shipper may be killed at any moment.
 */
#pragma once

#include "cli/fleet/clickhouse.h"
#include "cli/fleet/ship_state.h"
#include "common/map.h"

struct shipper {
	struct client *client;
	struct clickhouse *server;
	const char *host;
	const char *scope;
	size_t batch_rows;
	struct ship_state state;

	struct map sent_builds;
	json_t *sent_timelines; /* by the build's id on this host */
	bool lacks_timelines;	/* the server has no such table */
	int64_t waiting;	/* compilations after the cursor, when last seen */
	int64_t waiting_since;	/* the time of the first of them; 0 if there is none */
	size_t rows_sent;
};

/* Sends all that the host has now. */
int shipper_catch_up(struct shipper *shipper, struct error *error);
/* Asks the host. */
int shipper_fetch(struct shipper *shipper, const char *route, const struct arguments *arguments,
		  json_t **reply, struct error *error);
/* In microseconds. */
int64_t shipper_lag(const struct shipper *shipper);
/* Closes the server too. */
void shipper_free(struct shipper *shipper);
