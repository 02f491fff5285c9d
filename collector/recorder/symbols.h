/* Finds a module's Portable PDB, and the source files that it names. */
#pragma once

#include "collector/placing/placed.h"
#include "dotnet/assembly/pdb.h"
#include "process/file_source.h"

enum symbols_place {
	SYMBOLS_NONE,
	SYMBOLS_EMBEDDED,
	SYMBOLS_BESIDE,
	SYMBOLS_BUNDLED,
};

/* A zeroed one has no PDB. */
struct symbols {
	enum symbols_place place;
	struct file_source *files;
	int fd;		 /* stays open, so that the PDB can be read again after a deploy; or -1 */
	struct pdb *pdb; /* NULL while unloaded */
	bool unreadable; /* loading it again has failed */
};

/* module->assembly must be set in these two. The error says why there are no lines. */
int symbols_find(struct symbols *symbols, const struct code_module *module,
		 struct file_source *files, struct error *error);
/* NULL if there is none, or it has been overwritten. */
const struct pdb *symbols_load(struct symbols *symbols, const struct code_module *module);
void symbols_unload(struct symbols *symbols);
/* Unloads it and closes its file. From then on it is opened by its path each time. */
void symbols_close(struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* Appends the document as UTF-8 without a byte order mark, if its checksum matches. */
int symbols_read_source(const struct pdb *pdb, uint32_t document, struct file_source *files,
			struct buffer *text, struct error *error);
