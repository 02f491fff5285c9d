/* assembly_identify(): a build's identity covers hundreds of assemblies that it may never load, so
 * this reads a few kilobytes of each. */
#include "dotnet/assembly/assembly.h"

#include "common/utf.h"
#include "dotnet/assembly/metadata_layout.h"
#include "dotnet/assembly/pe.h"

struct probe {
	const struct image *image;
	struct pe pe;
	struct stream_range streams[STREAM_COUNT];
	struct table_directory directory;
	struct error *error;
	uint8_t scratch[METADATA_HEADER_MAX];
};

_Static_assert(METADATA_HEADER_MAX >= ASSEMBLY_NAME_MAX, "a name must fit in one read");

/* What the range holds from `offset` on, as far as it fits. Valid until the next read. */
static int peek(struct probe *probe, struct stream_range range, uint64_t offset, struct span *ret)
{
	uint64_t size = offset < range.size ? range.size - offset : 0;

	if (size > sizeof(probe->scratch))
		size = sizeof(probe->scratch);
	*ret = span_of(probe->scratch, size);
	if (size == 0)
		return 0;
	return image_read(probe->image, probe->pe.metadata_offset + range.offset + offset, size,
			  probe->scratch, "metadata", probe->error);
}

static int find_tables(struct probe *probe)
{
	struct stream_range whole = { 0, probe->pe.metadata_size };
	struct span head;

	int r = peek(probe, whole, 0, &head);
	if (r < 0)
		return r;
	r = metadata_find_streams(head, whole.size, probe->streams, probe->error);
	if (r < 0)
		return r;

	struct stream_range tables = probe->streams[STREAM_TABLES];
	r = peek(probe, tables, 0, &head);
	if (r < 0)
		return r;
	return metadata_find_tables(head, tables.size, span_of(NULL, 0), &probe->directory,
				    probe->error);
}

/* A cell of a table's first row. */
static int read_cell(struct probe *probe, enum metadata_table table, unsigned column, uint32_t *ret)
{
	const struct table_layout *layout = &probe->directory.tables[table];
	struct span row;

	if (layout->n_rows == 0)
		return error_set(probe->error, -ENOEXEC, "not a .NET assembly: it has no manifest");
	int r = peek(probe, probe->streams[STREAM_TABLES], probe->directory.starts[table], &row);
	if (r < 0)
		return r;
	*ret = table_cell(layout, row.data, column);
	return 0;
}

static int read_name(struct probe *probe, char name[ASSEMBLY_NAME_MAX])
{
	AUTO_BUFFER struct buffer valid = { 0 };
	struct span bytes;
	const char *text;
	uint32_t offset;

	int r = read_cell(probe, TABLE_ASSEMBLY, COL_ASSEMBLY_NAME, &offset);
	if (r < 0)
		return r;
	r = peek(probe, probe->streams[STREAM_STRINGS], offset, &bytes);
	if (r < 0)
		return r;
	if (offset > 0 && span_text(&bytes, &text))
		buffer_add_valid_utf8(&valid, span_of_text(text));
	if (valid.size == 0 || valid.size >= ASSEMBLY_NAME_MAX)
		return error_set(probe->error, -EBADMSG, "damaged assembly: its name is invalid");
	memcpy(name, buffer_text(&valid), valid.size + 1);
	return 0;
}

static int read_mvid(struct probe *probe, uint8_t mvid[GUID_SIZE])
{
	struct span bytes;
	uint32_t index;

	int r = read_cell(probe, TABLE_MODULE, COL_MODULE_MVID, &index);
	if (r < 0)
		return r;
	r = peek(probe, probe->streams[STREAM_GUIDS], (uint64_t)(index - 1) * GUID_SIZE, &bytes);
	if (r < 0)
		return r;
	if (!span_copy(&bytes, mvid, GUID_SIZE))
		return error_set(probe->error, -EBADMSG, "damaged assembly: its id is invalid");
	return 0;
}

int assembly_identify(const struct image *image, struct assembly_identity *ret, struct error *error)
{
	struct probe probe = { .image = image, .error = error };
	struct pdb_reference pdb = { 0 };

	int r = pe_read(image, &probe.pe, error);
	if (r < 0)
		return r;
	r = find_tables(&probe);
	if (r < 0)
		return r;
	r = read_name(&probe, ret->name);
	if (r < 0)
		return r;
	r = read_mvid(&probe, ret->mvid);
	if (r < 0)
		return r;

	ret->metadata_size = probe.pe.metadata_size;
	r = pe_read_pdb_reference(image, &probe.pe, &pdb, error);
	memcpy(ret->pdb_guid, pdb.id, GUID_SIZE);
	free(pdb.path);
	return r;
}
