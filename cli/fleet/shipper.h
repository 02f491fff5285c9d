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
	int64_t waiting;       /* compilations after the cursor, when last seen */
	int64_t waiting_since; /* the time of the first of them; 0 if there is none */
	size_t rows_sent;
};

/* Sends all that the host has now. */
int shipper_catch_up(struct shipper *shipper, struct error *error);
/* In microseconds. */
int64_t shipper_lag(const struct shipper *shipper);
/* Closes the server too. */
void shipper_free(struct shipper *shipper);
