/* What each column of each metadata table holds, and how wide that makes it. */
#pragma once

#include "dotnet/assembly/metadata.h"

enum {
	HEAP_WIDE_STRINGS = 0x01,
	HEAP_WIDE_GUIDS = 0x02,
	HEAP_WIDE_BLOBS = 0x04,
};

/* Sets a table's offsets, widths and row size. False for a table that no specification defines. */
bool table_schema_lay_out(enum metadata_table table, const uint32_t n_rows[TABLE_COUNT],
			  uint8_t heap_flags, struct table_layout *layout);

/* An index column's value as a token, whose row need not exist. 0 if it is no such value. */
uint32_t table_schema_decode(enum metadata_table table, unsigned column, uint32_t value);
/* The reverse. False if the column cannot refer to that token's table. */
bool table_schema_encode(enum metadata_table table, unsigned column, uint32_t token, uint32_t *ret);
