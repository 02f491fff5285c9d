/*
 * Charges the database's growth to the process and the build that cause it. It counts SQLite's
 * pages, so it knows nothing of tables. A page goes to whoever needs it first.
 */
#pragma once

#include "store/write/processes.h"

/* At the start of a transaction. Nobody is charged. */
void meter_start(struct store *store);
/*
 * From now on, what is written or deleted is charged to these. Either id may be 0, and NULL is
 * nobody. Call it often: that keeps the two figures below current.
 */
void meter_charge_to(struct store *store, const struct process_ids *ids);
/* The same, and they also pay for what was written since the last call: their own rows. */
void meter_adopt(struct store *store, const struct process_ids *ids);
/* Writes the store's queues, and charges those who filled them. Then nobody is charged. */
void meter_settle(struct store *store);

/* What the process that is being charged has ever added, in bytes. */
int64_t meter_process_bytes(const struct store *store);
/* The pages in use at the last reading, in bytes. */
int64_t meter_used_bytes(const struct store *store);
