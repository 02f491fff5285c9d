#include "dotnet/assembly/metadata_layout.h"

#include "dotnet/assembly/table_schema.h"

#define HEAP_EXTRA_DATA 0x40
#define PDB_STREAM_PREFIX 24 /* the id and the entry point */

static const char *const stream_names[STREAM_COUNT] = {
	[STREAM_TABLES] = "#~",	  [STREAM_STRINGS] = "#Strings", [STREAM_BLOBS] = "#Blob",
	[STREAM_GUIDS] = "#GUID", [STREAM_USER_STRINGS] = "#US", [STREAM_PDB] = "#Pdb",
};

static int damaged(struct error *error, const char *cause)
{
	return error_set(error, -EBADMSG, "damaged metadata: %s", cause);
}

static enum stream stream_by_name(const char *name)
{
	enum stream stream = STREAM_TABLES;

	/* Rewriting tools use the "uncompressed" name for tables of the same form. */
	if (strcmp(name, "#-") == 0)
		return STREAM_TABLES;
	while (stream < STREAM_COUNT && strcmp(name, stream_names[stream]) != 0)
		stream++;
	return stream;
}

/* II.24.2.2: the name, with its NUL, is padded to four bytes. */
static bool read_stream_header(struct span *in, struct stream_range *range, const char **name)
{
	return span_u32(in, &range->offset) && span_u32(in, &range->size) && span_text(in, name) &&
	       span_skip(in, 3 - strlen(*name) % 4);
}

int metadata_find_streams(struct span head, size_t size, struct stream_range ret[STREAM_COUNT],
			  struct error *error)
{
	uint32_t version_size;
	uint16_t n_streams;

	if (!span_starts_with(head, span_of_text("BSJB")))
		return damaged(error, "it lacks its signature");
	if (!span_skip(&head, 12) || !span_u32(&head, &version_size) ||
	    !span_skip(&head, version_size) || !span_skip(&head, 2) || !span_u16(&head, &n_streams))
		return damaged(error, "its header is cut short");

	memset(ret, 0, STREAM_COUNT * sizeof(*ret));
	for (unsigned i = 0; i < n_streams; i++) {
		struct stream_range range;
		const char *name;

		if (!read_stream_header(&head, &range, &name))
			return damaged(error, "its list of streams is cut short");
		if (range.offset > size || range.size > size - range.offset)
			return damaged(error, "a stream runs past its end");

		enum stream stream = stream_by_name(name);
		if (stream < STREAM_COUNT)
			ret[stream] = range;
	}
	if (ret[STREAM_TABLES].size == 0)
		return damaged(error, "it has no tables");
	return 0;
}

static bool read_row_counts(struct span *in, uint64_t present, uint32_t n_rows[TABLE_COUNT])
{
	if (present >> TABLE_COUNT)
		return false;
	for (unsigned table = 0; table < TABLE_COUNT; table++) {
		if (!(present >> table & 1))
			continue;
		/* The row after the last needs a token too: it ends ranges. */
		if (!span_u32(in, &n_rows[table]) || n_rows[table] >= TOKEN_ROW_MAX)
			return false;
	}
	return true;
}

/* A PDB's indexes into its assembly are as wide as the assembly's tables need. */
static bool read_referenced_counts(struct span pdb, uint32_t n_rows[TABLE_COUNT])
{
	uint64_t present;

	if (pdb.size == 0)
		return true;
	return span_skip(&pdb, PDB_STREAM_PREFIX) && span_u64(&pdb, &present) &&
	       read_row_counts(&pdb, present, n_rows);
}

int metadata_find_tables(struct span head, size_t size, struct span pdb,
			 struct table_directory *ret, struct error *error)
{
	uint32_t n_rows[TABLE_COUNT] = { 0 };
	uint32_t n_addressed[TABLE_COUNT];
	struct span in = head;
	uint8_t heap_flags;
	uint64_t present;

	if (!span_skip(&in, 6) || !span_u8(&in, &heap_flags) || !span_skip(&in, 1) ||
	    !span_u64(&in, &present) || !span_skip(&in, 8) ||
	    !read_row_counts(&in, present, n_rows) ||
	    !span_skip(&in, heap_flags & HEAP_EXTRA_DATA ? 4 : 0))
		return damaged(error, "the header of its tables is invalid");
	memcpy(n_addressed, n_rows, sizeof(n_rows));
	if (!read_referenced_counts(pdb, n_addressed))
		return damaged(error, "its #Pdb stream is invalid");
	if (n_rows[TABLE_FIELD_PTR] || n_rows[TABLE_METHOD_PTR] || n_rows[TABLE_PARAM_PTR])
		return error_set(error, -ENOTSUP, "its metadata is in the edit-and-continue form");

	uint64_t offset = head.size - in.size;
	memset(ret, 0, sizeof(*ret));
	for (unsigned table = 0; table < TABLE_COUNT; table++) {
		struct table_layout *layout = &ret->tables[table];

		if (!table_schema_lay_out(table, n_addressed, heap_flags, layout) && n_rows[table])
			return damaged(error, "it has a table of an unknown kind");
		layout->n_rows = n_rows[table];
		ret->starts[table] = (uint32_t)offset;
		offset += (uint64_t)layout->n_rows * layout->row_size;
		if (offset > size)
			return damaged(error, "its tables run past their stream");
	}
	return 0;
}
