/* Portable PDBs: documents, sequence points, names of locals, embedded source and Source Link.
 *
 * A pdb holds its own copy of the file and never changes once open. It does not refer to the
 * assembly afterwards. What it gives out is borrowed, unless the caller is said to free it. */
#pragma once

#include "dotnet/assembly/assembly.h"

#define PDB_SIZE_MAX (256U << 20)
#define PDB_SOURCE_MAX (32U << 20)
#define PDB_PATH_MAX 4096
#define PDB_POINTS_MAX (1U << 20) /* in one method */

struct pdb;

enum checksum_kind {
	CHECKSUM_UNKNOWN,
	CHECKSUM_SHA1,
	CHECKSUM_SHA256,
};

struct pdb_document {
	const char *path; /* on the build machine; valid UTF-8 */
	enum checksum_kind checksum_kind;
	struct span checksum;
};

/* A statement. Lines and columns count from 1, columns in UTF-16 units; the end is exclusive. */
struct sequence_point {
	uint32_t il_offset;
	uint32_t document; /* 1 to pdb_document_count() */
	uint32_t line;	   /* 0 for hidden code, which has no source */
	uint32_t column;
	uint32_t end_line;
	uint32_t end_column;
};

struct sequence_points {
	struct sequence_point *points; /* by rising offset */
	size_t count;
};

/* Both refuse a PDB of another build (-ESTALE), a Windows PDB (-ENOTSUP) and a damaged one
 * (-EBADMSG), by its id and by the checksum in the assembly. The message suits a user. */
int pdb_open(const struct image *pdb_file, const struct assembly *assembly, struct pdb **ret,
	     struct error *error);
/* For an assembly with pdb.embedded_size > 0, given the image that it was opened from. */
int pdb_open_embedded(const struct image *assembly_file, const struct assembly *assembly,
		      struct pdb **ret, struct error *error);
void pdb_free(struct pdb *pdb);
DEFINE_CLEANUP(struct pdb *, pdb_free)

const uint8_t *pdb_hash(const struct pdb *pdb); /* SHA-256 of its content, less its id */

uint32_t pdb_document_count(const struct pdb *pdb);
bool pdb_document(const struct pdb *pdb, uint32_t document, struct pdb_document *ret);
/* Whether these are the file's bytes, byte order mark included, as the compiler saw them. */
bool pdb_document_matches(const struct pdb_document *document, struct span content);

/* The file's bytes, checksum verified, for the caller to free. -ENOENT if it is not embedded. */
int pdb_embedded_source(const struct pdb *pdb, uint32_t document, uint8_t **ret, size_t *ret_size,
			struct error *error);
/* An http or https URL for the caller to free, or NULL. */
char *pdb_source_link(const struct pdb *pdb, uint32_t document);

/* Empty if the method has none or they are malformed. The caller frees `points`. */
struct sequence_points pdb_sequence_points(const struct pdb *pdb, uint32_t method);
/* The last point at or before an offset, hidden or not; NULL if there is none. */
const struct sequence_point *sequence_point_covering(struct sequence_points points,
						     uint32_t il_offset);
/* The statement that holds an offset; NULL if there is none or it is hidden. */
const struct sequence_point *sequence_point_at(struct sequence_points points, uint32_t il_offset);
/* For a hidden point among these: the statement whose switch expression it is part of, or NULL. */
const struct sequence_point *sequence_point_around(struct sequence_points points,
						   const struct sequence_point *hidden);
/* The first to the last position of a method, in the document of its first statement. */
bool sequence_points_extent(struct sequence_points points, struct sequence_point *ret);

/* The source name of a local, or NULL for one that the compiler added. Not checked as UTF-8. */
const char *pdb_local_name(const struct pdb *pdb, uint32_t method, uint32_t slot);
