/* What the writer holds in memory of the tables of code. A zeroed one is empty. */
#pragma once

#include "store/write/id_table.h"
#include "store/write/transaction.h"

#define METHOD_BATCH 32
#define METHOD_COLUMNS 6

struct method_cache {
	struct map types;
	struct id_table ids; /* by a hash of the type's id and the rest of the row */
	struct buffer key;

	struct sql_value waiting[METHOD_BATCH * METHOD_COLUMNS];
	size_t waiting_count; /* in rows */
	struct arena texts;   /* of those rows */
	int64_t last_id;
};

struct code_cache {
	struct method_cache methods;
	struct map body_pages;
	struct map listing_blocks; /* by module; these are not written yet */
};

/* Writes the methods and listings that wait: before a commit, and before anything is deleted. */
void store_write_code(struct store *store);
/* The same, and forgets the rest. */
void store_forget_code(struct store *store);
