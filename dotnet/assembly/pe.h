/* The PE container of an assembly (ECMA-335 II.25): where its parts lie. */
#pragma once

#include "dotnet/assembly/assembly.h"

#define PE_SECTIONS_MAX 96

struct pe_section {
	uint32_t rva;
	uint32_t size; /* of the part that is in the file */
	uint32_t offset;
};

struct pe_directory {
	uint32_t rva;
	uint32_t size;
};

struct pe {
	struct pe_section sections[PE_SECTIONS_MAX];
	size_t n_sections;
	struct pe_directory debug;
	uint64_t metadata_offset;
	uint32_t metadata_size;
	uint32_t entry_point;
	bool ready_to_run;
	struct pe_directory native_header; /* if it is ready to run */
};

/* -ENOEXEC if the file is not PE, or has no CLI header. */
int pe_read(const struct image *image, struct pe *ret, struct error *error);

/* An address's place in the file, and how many bytes of its section follow. */
bool pe_locate(const struct pe *pe, uint32_t rva, uint64_t *ret_offset, uint32_t *ret_available);

/* As image_read, by address. */
int pe_read_range(const struct image *image, const struct pe *pe, uint32_t rva, size_t size,
		  void *out, const char *what, struct error *error);

/* Fills a zeroed reference. The caller frees `path`, also on failure. */
int pe_read_pdb_reference(const struct image *image, const struct pe *pe,
			  struct pdb_reference *reference, struct error *error);
