#include "store/write/listings.h"

#include "store/write/internal.h"

struct waiting_block {
	int64_t module;
	struct listing_block block;
};

void listing_block_write(struct sql_connection *sql, int64_t module, struct listing_block *block)
{
	AUTO_BUFFER struct buffer packed = { 0 };

	if (block->last_body && !sql->halted) {
		listing_block_pack(block, &packed);
		sql_run(sql, "INSERT INTO listing_block VALUES (?, ?, ?)",
			SQL_VALUES(module, block->last_body, buffer_span(&packed)));
	}
	listing_block_free(block);
}

struct listing_block *store_listing_block(struct store *store, int64_t module)
{
	struct waiting_block *waiting =
		map_ensure_id(&store->code.listing_blocks, module, sizeof(*waiting), NULL);

	waiting->module = module;
	return &waiting->block;
}

void store_add_listing(struct store *store, int64_t module, int64_t body, struct span packed)
{
	struct listing_block *block = store_listing_block(store, module);

	listing_block_add(block, body, packed);
	if (listing_block_is_full(block))
		listing_block_write(&store->sql, module, block);
}

void store_write_listings(struct store *store)
{
	MAP_FOREACH (struct waiting_block, waiting, &store->code.listing_blocks)
		listing_block_write(&store->sql, waiting->module, &waiting->block);
	map_free(&store->code.listing_blocks);
}
