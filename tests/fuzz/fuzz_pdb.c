/* One input is a Portable PDB: any small .pdb, best with embedded source and Source Link. */
#include "dotnet/assembly/pdb.h"

#define ROWS_MAX 400 /* to keep the runs short */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An assembly that the PDB fits, with no checksum: else every change would stop at the door. */
static bool invent_assembly(struct span pdb_bytes, struct assembly *assembly)
{
	struct metadata md;

	if (metadata_parse(pdb_bytes, &md, NULL) < 0)
		return false;
	assembly->pdb.present = true;
	assembly->metadata.tables[TABLE_METHOD_DEF].n_rows =
		metadata_rows(&md, TABLE_METHOD_DEBUG_INFORMATION);
	return span_copy(&md.pdb, assembly->pdb.id, PDB_ID_SIZE);
}

static void read_method(const struct pdb *pdb, uint32_t method)
{
	struct sequence_points points = pdb_sequence_points(pdb, method);
	struct pdb_document document;
	struct sequence_point extent;

	for (size_t i = 0; i < points.count; i++) {
		const struct sequence_point *point = &points.points[i];
		const struct sequence_point *around = sequence_point_around(points, point);
		const struct sequence_point *found = sequence_point_at(points, point->il_offset);

		if (found != (point->line ? point : NULL) ||
		    !pdb_document(pdb, point->document, &document))
			abort();
		if (around && (around >= point || around->line == 0))
			abort();
	}
	if (sequence_points_extent(points, &extent) && extent.end_line < extent.line)
		abort();
	free(points.points);
	pdb_local_name(pdb, method, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image image = image_of_bytes(span_of(data, size));
	CLEANUP(pdb_freep) struct pdb *pdb = NULL;
	struct assembly assembly = { 0 };

	if (!invent_assembly(span_of(data, size), &assembly) ||
	    pdb_open(&image, &assembly, &pdb, NULL) < 0)
		return 0;
	for (uint32_t row = 1; row <= ROWS_MAX; row++) {
		AUTO_FREE uint8_t *source = NULL;
		size_t source_size;

		read_method(pdb, token_make(TABLE_METHOD_DEF, row));
		pdb_embedded_source(pdb, row, &source, &source_size, NULL);
		free(pdb_source_link(pdb, row));
	}
	return 0;
}
