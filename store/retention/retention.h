/* Keeps the database within its age and size. */
#pragma once

#include "store/write/transaction.h"

/* When store_retention_step should next run, by clock_monotonic. */
int64_t store_retention_due(const struct store *store);
/* Makes it due, for limits that have changed. */
void store_retention_recheck(struct store *store);

/*
 * Does a few milliseconds of work in the open transaction, and returns false once there is no more.
 * `now` is the time that ages are measured from. It may change store_generation.
 */
bool store_retention_step(struct store *store, const struct retention *limits, int64_t now);
