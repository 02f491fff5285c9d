/* How far `inlinewatch ship` has come. Losing it only makes the shipper send everything again. */
#pragma once

#include "common/error.h"

#include <stdint.h>

struct ship_state {
	char *path;
	char *destination; /* the cursor holds only for this server, database and scope */
	char *database;	   /* the identity of the host's database; NULL at first */
	int64_t cursor;
	int64_t removed; /* compilations that retention removed before they were shipped */
};

/* A NULL path is the default. A file that is missing or for elsewhere gives cursor 0. */
int ship_state_load(struct ship_state *state, const char *path, const char *destination,
		    struct error *error);
int ship_state_save(const struct ship_state *state, struct error *error);
void ship_state_free(struct ship_state *state);
