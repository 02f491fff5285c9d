/* A managed assembly: a private copy of its metadata and IL, and nothing else of the file.
 *
 * It keeps no descriptor and never changes once open, so threads may share it. Every pointer and
 * span that it gives out lives as long as it does. */
#pragma once

#include "dotnet/assembly/il.h"
#include "dotnet/assembly/image.h"
#include "dotnet/assembly/metadata.h"

#define ASSEMBLY_METADATA_MAX (256U << 20)
#define ASSEMBLY_IL_MAX (256U << 20)
#define ASSEMBLY_NAME_MAX 1024
#define ASSEMBLY_HASH_SIZE 32
#define PDB_ID_SIZE 20

/* What the debug directory says of the assembly's symbols. */
struct pdb_reference {
	bool present;
	bool portable;		 /* false for a Windows PDB */
	uint8_t id[PDB_ID_SIZE]; /* the GUID that module events report, then a stamp */
	char *path;		 /* on the build machine; NULL if not present */
	uint8_t checksum[32];	 /* SHA-256 of the PDB with its id zeroed */
	bool has_checksum;
	uint64_t embedded_offset; /* within the image */
	uint32_t embedded_size;	  /* 0 if no PDB is embedded */
};

/* What a few small reads tell, without loading the assembly. */
struct assembly_identity {
	char name[ASSEMBLY_NAME_MAX]; /* valid UTF-8 */
	uint8_t mvid[GUID_SIZE];
	uint8_t pdb_guid[GUID_SIZE]; /* zeros if there is none */
	uint32_t metadata_size;
};

struct assembly {
	struct metadata metadata;
	char *name; /* valid UTF-8 */
	uint8_t mvid[GUID_SIZE];
	/* SHA-256 of the metadata, the IL, the flags below and the PDB reference. */
	uint8_t hash[ASSEMBLY_HASH_SIZE];
	struct pdb_reference pdb;
	uint64_t file_size; /* unlike the hash, it depends on the precompiled code */
	bool ready_to_run;
	bool debug;	      /* [Debuggable] turns the JIT's optimiser off */
	uint32_t entry_point; /* MethodDef, or 0 */
	size_t memory;	      /* bytes held, for cache limits */

	/* Private. */
	uint8_t *metadata_bytes;
	struct method_bodies *bodies;
	struct type_index *types;
};

/* -ENOEXEC if the file is no managed assembly at all, -EBADMSG if it is a damaged one. */
int assembly_identify(const struct image *image, struct assembly_identity *ret,
		      struct error *error);
int assembly_open(const struct image *image, struct assembly **ret, struct error *error);
void assembly_free(struct assembly *assembly);
DEFINE_CLEANUP(struct assembly *, assembly_free)

/* False if the method has no IL: abstract, extern, supplied by the runtime, or no MethodDef. */
bool assembly_method_body(const struct assembly *assembly, uint32_t method, struct il_body *ret);

/* A TypeDef by its metadata name ("List`1"), or 0. `enclosing` is a TypeDef, or 0 at the top. */
uint32_t assembly_find_type(const struct assembly *assembly, uint32_t enclosing,
			    const char *name_space, const char *name);

/* The same by "System.Collections.Generic.List`1", which it changes and restores. */
uint32_t assembly_find_dotted_type(const struct assembly *assembly, uint32_t enclosing, char *name);

/* The name of the assembly to which a top-level type is forwarded, or NULL. Its nested types go
 * with it. */
const char *assembly_find_forwarder(const struct assembly *assembly, const char *name_space,
				    const char *name);
