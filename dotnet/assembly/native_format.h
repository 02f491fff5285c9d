/* The numbers, sparse arrays and hash tables of ReadyToRun sections: the runtime's NativeFormat. */
#pragma once

#include "common/span.h"

bool native_unsigned(struct span *in, uint32_t *ret);
bool native_signed(struct span *in, int32_t *ret);

/* Whether the sparse array, which fills `section`, has that element. False if it is damaged. */
bool native_array_has(struct span section, uint32_t index, bool *ret);

/* Goes through a hash table's entries, in no useful order. */
struct native_table {
	struct span buckets; /* from their offsets to the end of the section */
	struct span entries; /* what is left of them */
};

bool native_table_open(struct span section, struct native_table *ret);
/* `ret` runs from the entry's value to the end of the section. 0 after the last, or -EBADMSG. */
int native_table_next(struct native_table *table, struct span *ret);
