/*
 * The listings of some bodies of one module, with the names of their tokens: the column
 * listing_block.packed. One listing is too short to compress, but a block shrinks to a third.
 */
#pragma once

#include "common/buffer.h"
#include "common/map.h"

/* A zeroed one is empty. */
struct listing_block {
	struct buffer listings;
	struct buffer names;
	struct map tokens; /* those in `names` */
	int64_t last_body; /* 0 while it has no listing */
};

/* True once for each token. The caller then gives its name. */
bool listing_block_wants_name(struct listing_block *block, uint32_t token);
void listing_block_add_name(struct listing_block *block, uint32_t token, const char *name);
/* Bodies come by rising id, each after the names that it needs. `listing` is from listing_pack. */
void listing_block_add(struct listing_block *block, int64_t body, struct span listing);
bool listing_block_is_full(const struct listing_block *block);
/* Appends to `packed`. */
void listing_block_pack(const struct listing_block *block, struct buffer *packed);
void listing_block_free(struct listing_block *block);

/* The two parts of a block, each to be taken apart by its function below. */
struct unpacked_block {
	struct span listings;
	struct span names;
	int64_t body; /* of the listing that was taken last */
};

/* The result points into `room`. False if the bytes are damaged. */
bool listing_block_unpack(struct span packed, struct buffer *room, struct unpacked_block *ret);
bool listing_block_next(struct unpacked_block *block, struct span *listing);
bool listing_block_next_name(struct unpacked_block *block, uint32_t *token, const char **name);
