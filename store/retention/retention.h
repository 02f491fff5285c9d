/* Keeps the database within its age and size. */
#pragma once

#include "store/write/transaction.h"

/* When store_retention_step should next run, by clock_monotonic. */
int64_t store_retention_due(const struct store *store);
/* Makes it due, for limits that have changed. */
void store_retention_recheck(struct store *store);
/* False while max_size is reached, and the service has nothing left that could be pruned. */
bool store_has_room_for(const struct store *store, int64_t service);

/*
 * Does a few milliseconds of work in the open transaction, and returns false once there is no more.
 * `now` is the time that ages are measured from. It may change store_generation.
 */
bool store_retention_step(struct store *store, const struct retention *limits, int64_t now);
