/* The listings of own bodies. They wait in memory for their block to fill, or for the commit. */
#pragma once

#include "store/listing_block.h"
#include "store/write/transaction.h"

/* The block that takes the module's next listing. It lasts until the transaction ends. */
struct listing_block *store_listing_block(struct store *store, int64_t module);
/* After the names that it needs have been added to that block. The body is the module's newest. */
void store_add_listing(struct store *store, int64_t module, int64_t body, struct span packed);
/* Writes all that wait. */
void store_write_listings(struct store *store);

/* Writes the block, if it has a listing, and empties it. */
void listing_block_write(struct sql_connection *sql, int64_t module, struct listing_block *block);
