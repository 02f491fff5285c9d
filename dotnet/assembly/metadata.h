/* Tables and heaps of an assembly or a Portable PDB (ECMA-335 II.24).
 *
 * Every accessor is total: a token of no row, or a cell that points outside its heap, reads as 0,
 * "" or an empty span. Strings end in NUL but need not be valid UTF-8. Nothing is copied, so
 * results live as long as the bytes given to metadata_parse(). */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "common/span.h"
#include "dotnet/assembly/tables.h"

#define METADATA_COLUMNS_MAX 9
#define METADATA_STRING_MAX 65535
#define GUID_SIZE 16

struct table_layout {
	const uint8_t *rows;
	uint32_t n_rows;
	uint8_t row_size;
	uint8_t offsets[METADATA_COLUMNS_MAX];
	uint8_t widths[METADATA_COLUMNS_MAX]; /* 0 past the last column */
};

struct metadata {
	struct table_layout tables[TABLE_COUNT];
	struct span strings;
	struct span blobs;
	struct span guids;
	struct span user_strings;
	struct span pdb;  /* the #Pdb stream; empty in an assembly */
	uint32_t *owners; /* in an assembly only; see owners.h */
};

/* Consecutive rows of one table, as tokens: for (t = range.first; t < range.end; t++). */
struct token_range {
	uint32_t first;
	uint32_t end;
};

int metadata_parse(struct span bytes, struct metadata *ret, struct error *error);

uint32_t metadata_rows(const struct metadata *md, enum metadata_table table);
struct token_range metadata_all(const struct metadata *md, enum metadata_table table);
/* Whether the token names an existing row of that table. */
bool metadata_has(const struct metadata *md, enum metadata_table table, uint32_t token);

/* One cell of the row `token`. The column must be one of that token's table. */
uint32_t metadata_number(const struct metadata *md, uint32_t token, unsigned column);
const char *metadata_string(const struct metadata *md, uint32_t token, unsigned column);
struct span metadata_blob(const struct metadata *md, uint32_t token, unsigned column);
struct span metadata_guid(const struct metadata *md, uint32_t token, unsigned column);
/* A simple or coded index, as the token of an existing row, or 0. */
uint32_t metadata_token(const struct metadata *md, uint32_t token, unsigned column);

/* The rows that a list column owns: COL_TYPE_METHODS, COL_TYPE_FIELDS, COL_METHOD_PARAMS... */
struct token_range metadata_list(const struct metadata *md, uint32_t token, unsigned column);

/* The rows whose `column` refers to `key`, by binary search. Only for the column that II.22 sorts
 * a table by: an attribute's parent, the type of an InterfaceImpl, MethodImpl or NestedClass, the
 * owner of a GenericParam or a constraint. */
struct token_range metadata_find(const struct metadata *md, enum metadata_table table,
				 unsigned column, uint32_t key);

struct span metadata_blob_at(const struct metadata *md, uint32_t offset);
/* The UTF-16 bytes of ldstr's operand. */
struct span metadata_user_string(const struct metadata *md, uint32_t token);

/* II.23.2: the compressed integers of blobs. */
bool blob_unsigned(struct span *in, uint32_t *ret);
bool blob_signed(struct span *in, int32_t *ret);
