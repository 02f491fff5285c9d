#include "dotnet/assembly/metadata.h"

#include "dotnet/assembly/metadata_layout.h"
#include "dotnet/assembly/table_schema.h"

/* Afterwards every offset into the heap starts a string of bounded length. */
static bool bound_strings(struct span *heap)
{
	while (heap->size > 0 && heap->data[heap->size - 1] != '\0')
		heap->size--;

	for (size_t at = 0; heap->size - at > METADATA_STRING_MAX;) {
		const uint8_t *last_end = memrchr(heap->data + at, '\0', METADATA_STRING_MAX + 1);

		if (!last_end)
			return false;
		at = (size_t)(last_end - heap->data) + 1;
	}
	return true;
}

int metadata_parse(struct span bytes, struct metadata *ret, struct error *error)
{
	struct stream_range ranges[STREAM_COUNT];
	struct span streams[STREAM_COUNT];
	struct table_directory directory;

	int r = metadata_find_streams(bytes, bytes.size, ranges, error);
	if (r < 0)
		return r;
	for (unsigned i = 0; i < STREAM_COUNT; i++)
		streams[i] = span_of(bytes.data + ranges[i].offset, ranges[i].size);

	struct span tables = streams[STREAM_TABLES];
	r = metadata_find_tables(tables, tables.size, streams[STREAM_PDB], &directory, error);
	if (r < 0)
		return r;
	if (!bound_strings(&streams[STREAM_STRINGS]))
		return error_set(error, -EBADMSG, "damaged metadata: a name is over %u bytes long",
				 METADATA_STRING_MAX);

	for (unsigned table = 0; table < TABLE_COUNT; table++) {
		ret->tables[table] = directory.tables[table];
		ret->tables[table].rows = tables.data + directory.starts[table];
	}
	ret->strings = streams[STREAM_STRINGS];
	ret->blobs = streams[STREAM_BLOBS];
	ret->guids = streams[STREAM_GUIDS];
	ret->user_strings = streams[STREAM_USER_STRINGS];
	ret->pdb = streams[STREAM_PDB];
	return 0;
}

uint32_t metadata_rows(const struct metadata *md, enum metadata_table table)
{
	return table < TABLE_COUNT ? md->tables[table].n_rows : 0;
}

struct token_range metadata_all(const struct metadata *md, enum metadata_table table)
{
	return (struct token_range){ token_make(table, 1),
				     token_make(table, metadata_rows(md, table) + 1) };
}

static bool exists(const struct metadata *md, uint32_t token)
{
	return token_row(token) > 0 && token_row(token) <= metadata_rows(md, token_table(token));
}

bool metadata_has(const struct metadata *md, enum metadata_table table, uint32_t token)
{
	return token_table(token) == table && exists(md, token);
}

static inline uint32_t cell(const struct table_layout *table, uint32_t row, unsigned column)
{
	return table_cell(table, table->rows + (size_t)(row - 1) * table->row_size, column);
}

uint32_t metadata_number(const struct metadata *md, uint32_t token, unsigned column)
{
	if (!exists(md, token) || column >= METADATA_COLUMNS_MAX)
		return 0;
	return cell(&md->tables[token_table(token)], token_row(token), column);
}

const char *metadata_string(const struct metadata *md, uint32_t token, unsigned column)
{
	uint32_t offset = metadata_number(md, token, column);

	return offset > 0 && offset < md->strings.size ? (const char *)md->strings.data + offset
						       : "";
}

static struct span counted_bytes(struct span heap, uint32_t offset)
{
	struct span bytes;
	uint32_t size;

	if (offset > 0 && span_skip(&heap, offset) && blob_unsigned(&heap, &size) &&
	    span_take(&heap, size, &bytes))
		return bytes;
	return span_of_text("");
}

struct span metadata_blob_at(const struct metadata *md, uint32_t offset)
{
	return counted_bytes(md->blobs, offset);
}

struct span metadata_blob(const struct metadata *md, uint32_t token, unsigned column)
{
	return metadata_blob_at(md, metadata_number(md, token, column));
}

struct span metadata_user_string(const struct metadata *md, uint32_t token)
{
	uint32_t offset = token_table(token) == TABLE_USER_STRING ? token_row(token) : 0;
	struct span units = counted_bytes(md->user_strings, offset);

	/* II.24.2.4: a byte of flags follows the text. */
	units.size -= units.size % 2;
	return units;
}

struct span metadata_guid(const struct metadata *md, uint32_t token, unsigned column)
{
	uint32_t index = metadata_number(md, token, column);
	struct span guid;

	if (index > 0 && span_slice(md->guids, (size_t)(index - 1) * GUID_SIZE, GUID_SIZE, &guid))
		return guid;
	return span_of_text("");
}

uint32_t metadata_token(const struct metadata *md, uint32_t token, unsigned column)
{
	uint32_t value = metadata_number(md, token, column);
	uint32_t target = table_schema_decode(token_table(token), column, value);

	return exists(md, target) ? target : 0;
}

struct token_range metadata_list(const struct metadata *md, uint32_t token, unsigned column)
{
	enum metadata_table table = token_table(table_schema_decode(token_table(token), column, 1));
	uint32_t limit = metadata_rows(md, table) + 1;
	uint32_t first = metadata_number(md, token, column);
	uint32_t end = exists(md, token + 1) ? metadata_number(md, token + 1, column) : limit;

	if (end > limit)
		end = limit;
	if (first == 0 || first >= end)
		return (struct token_range){ 0, 0 };
	return (struct token_range){ token_make(table, first), token_make(table, end) };
}

/* The first row whose cell is at least `value`, or the row after the last. */
static uint32_t lower_bound(const struct table_layout *table, unsigned column, uint32_t value)
{
	uint32_t low = 1;

	if (table->n_rows == 0)
		return low;
	/* In this form it needs no branch on the comparison, which no processor could predict. */
	for (uint32_t count = table->n_rows; count > 1; count -= count / 2)
		low += cell(table, low + count / 2 - 1, column) < value ? count / 2 : 0;
	return low + (cell(table, low, column) < value);
}

struct token_range metadata_find(const struct metadata *md, enum metadata_table table,
				 unsigned column, uint32_t key)
{
	uint32_t value;

	if (token_row(key) == 0 || !table_schema_encode(table, column, key, &value))
		return (struct token_range){ 0, 0 };

	const struct table_layout *layout = &md->tables[table];
	uint32_t first = lower_bound(layout, column, value);
	uint32_t end = first;
	while (end <= layout->n_rows && cell(layout, end, column) == value)
		end++;
	return (struct token_range){ token_make(table, first), token_make(table, end) };
}

bool blob_unsigned(struct span *in, uint32_t *ret)
{
	struct span rest = *in;
	uint8_t byte;

	if (!span_u8(&rest, &byte) || byte >= 0xe0)
		return false;

	unsigned n_more = byte < 0x80 ? 0 : byte < 0xc0 ? 1 : 3;
	uint32_t value = n_more == 0 ? byte : byte & 0x3f;
	for (unsigned i = 0; i < n_more; i++) {
		if (!span_u8(&rest, &byte))
			return false;
		value = value << 8 | byte;
	}
	*in = rest;
	*ret = value;
	return true;
}

/* The sign is rotated into the lowest of 7, 14 or 29 bits. */
bool blob_signed(struct span *in, int32_t *ret)
{
	static const int32_t range_by_size[] = { [1] = 1 << 6, [2] = 1 << 13, [4] = 1 << 28 };
	size_t size_before = in->size;
	uint32_t value;

	if (!blob_unsigned(in, &value))
		return false;
	*ret = (int32_t)(value >> 1);
	if (value & 1)
		*ret -= range_by_size[size_before - in->size];
	return true;
}
