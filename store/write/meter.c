#include "store/write/meter.h"

#include "common/hash.h"
#include "store/write/internal.h"

/* A reading costs about as much as storing a small compilation. */
#define CALLS_PER_READING 64

static void charge(struct store *store, int64_t growth)
{
	struct meter *meter = &store->meter;

	meter->process_bytes += growth;
	if (meter->payer.process)
		store_run(store, "UPDATE process SET stored_bytes = stored_bytes + ? WHERE id = ?",
			  growth, meter->payer.process);
	if (meter->payer.build)
		store_run(store,
			  "UPDATE build SET stored_bytes = max(0, stored_bytes + ?) WHERE id = ?",
			  growth, meter->payer.build);
}

/*
 * The queues hold rows of all processes, and writing them at each change of payer would undo their
 * gain. So one is drawn to pay for them, with odds by the rows that it wrote: that evens out.
 */
static void enter_draw(struct meter *meter, int64_t rows_changed)
{
	uint64_t rows = (uint64_t)(rows_changed - meter->rows_changed);

	if (!meter->payer.process || rows == 0)
		return;
	meter->rows_in_draw += rows;
	if (hash_fast(&rows_changed, sizeof(rows_changed)) % meter->rows_in_draw < rows)
		meter->drawn = meter->payer;
}

static void take_reading(struct store *store)
{
	struct meter *meter = &store->meter;
	int64_t pages = store_select(store, "PRAGMA page_count") -
			store_select(store, "PRAGMA freelist_count");
	int64_t used = pages * store_select(store, "PRAGMA page_size");

	if (store_transaction_spoiled(store))
		return;
	enter_draw(meter, store_rows_changed(store));
	if (used != meter->used)
		charge(store, used - meter->used);
	meter->used = used;
	meter->rows_changed = store_rows_changed(store);
	meter->calls = 0;
}

void meter_start(struct store *store)
{
	store->meter = (struct meter){ 0 };
	take_reading(store);
}

void meter_adopt(struct store *store, const struct process_ids *ids)
{
	store->meter.payer = *ids;
	store->meter.process_bytes =
		store_select(store, "SELECT stored_bytes FROM process WHERE id = ?", ids->process);
}

void meter_charge_to(struct store *store, const struct process_ids *ids)
{
	struct meter *meter = &store->meter;

	if (!ids) {
		take_reading(store);
		meter->payer = (struct process_ids){ 0 };
	} else if (ids->process != meter->payer.process || ids->build != meter->payer.build) {
		take_reading(store);
		meter_adopt(store, ids);
	} else if (++meter->calls >= CALLS_PER_READING) {
		take_reading(store);
	}
}

void meter_settle(struct store *store)
{
	struct meter *meter = &store->meter;

	take_reading(store);
	meter->payer = meter->drawn;
	store_write_queues(store);
	meter_charge_to(store, NULL);
	meter->rows_in_draw = 0;
	meter->drawn = meter->payer;
}

int64_t meter_process_bytes(const struct store *store)
{
	return store->meter.process_bytes;
}

int64_t meter_used_bytes(const struct store *store)
{
	return store->meter.used;
}
