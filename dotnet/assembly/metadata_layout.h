/* Where the streams and tables lie within metadata (ECMA-335 II.24.2), from their headers alone. */
#pragma once

#include "dotnet/assembly/metadata.h"

/* Enough of the start of the metadata, or of its table stream, to hold the header. */
#define METADATA_HEADER_MAX 1024

enum stream {
	STREAM_TABLES,
	STREAM_STRINGS,
	STREAM_BLOBS,
	STREAM_GUIDS,
	STREAM_USER_STRINGS,
	STREAM_PDB,
	STREAM_COUNT,
};

struct stream_range {
	uint32_t offset;
	uint32_t size; /* 0 if the stream is absent */
};

struct table_directory {
	struct table_layout tables[TABLE_COUNT]; /* `rows` is not set */
	uint32_t starts[TABLE_COUNT];		 /* within the table stream */
};

/* `head` is the start of metadata that is `size` bytes long. Every range lies within that size. */
int metadata_find_streams(struct span head, size_t size, struct stream_range ret[STREAM_COUNT],
			  struct error *error);

/* The same for the table stream. `pdb` is the #Pdb stream, or empty. */
int metadata_find_tables(struct span head, size_t size, struct span pdb,
			 struct table_directory *ret, struct error *error);

static inline uint32_t table_cell(const struct table_layout *table, const uint8_t *row,
				  unsigned column)
{
	struct span cell = span_of(row + table->offsets[column], table->widths[column]);
	uint32_t wide = 0;
	uint16_t narrow = 0;

	if (span_u32(&cell, &wide))
		return wide;
	return span_u16(&cell, &narrow) ? narrow : 0;
}
