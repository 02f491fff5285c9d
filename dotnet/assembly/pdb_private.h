#pragma once

#include "common/arena.h"
#include "common/hash.h"
#include "dotnet/assembly/pdb.h"

struct pdb_document_entry {
	const char *path;
	uint32_t embedded; /* its CustomDebugInformation row, or 0 */
};

struct pdb_source_link {
	const char *path; /* a prefix if `wildcard`, else a whole path */
	const char *url;
	bool wildcard;
};

struct pdb {
	uint8_t *bytes;
	size_t size;
	uint8_t hash[SHA256_SIZE];
	struct metadata metadata;
	struct arena arena;
	struct pdb_document_entry *documents; /* by row */
	struct pdb_source_link *links;
	size_t n_links;
};

/* Fills `documents` and `links`. */
int pdb_index_sources(struct pdb *pdb, struct error *error);
