#include "store/write/compilation_queue.h"

#include "store/write/internal.h"

int64_t store_queue_compilation(struct store *store, struct compilation_row row)
{
	struct compilation_block *block = &store->compilations;

	if (block->count > 0) {
		row.id = block->rows[block->count - 1].id + 1;
	} else {
		/* A process that compiles now and then goes on filling its block. */
		row.id = store_select(store, "SELECT id FROM last_compilation") + 1;
		block_load(&store->sql, row.id, block);
	}
	if (!block_append(block, &row)) {
		store_write_compilations(store);
		block_append(block, &row);
	}
	return row.id;
}

void store_write_compilations(struct store *store)
{
	struct compilation_block *block = &store->compilations;

	if (block->count > block->indexed) {
		block_save(&store->sql, block);
		store_run(store, "UPDATE last_compilation SET id = ?",
			  block->rows[block->count - 1].id);
	}
	block->count = block->indexed = 0;
}

void store_retire_compilation(struct store *store, int64_t id)
{
	struct compilation_block block;

	store_write_compilations(store);
	block_load(&store->sql, id, &block);
	for (size_t i = 0; i < block.count; i++) {
		if (block.rows[i].id != id)
			continue;
		block.rows[i].flags &= ~COMPILATION_FINAL;
		block.indexed = i;
		block_save(&store->sql, &block);
	}
	store_run(store, "DELETE FROM osr_handle WHERE compilation = ?", id);
}
