#include "dotnet/assembly/pe.h"

#include "common/utf.h"

#define DOS_HEADER_SIZE 64
#define DOS_NEW_HEADER_AT 0x3c
#define COFF_HEADER_SIZE 24 /* with the signature */
#define OPTIONAL_HEADER_MAX 240
#define SECTION_HEADER_SIZE 40
#define CLI_HEADER_SIZE 72
#define MAGIC_PE32 0x10b
#define MAGIC_PE32_PLUS 0x20b
#define DIRECTORY_DEBUG 6
#define DIRECTORY_CLI 14

#define DEBUG_ENTRY_SIZE 28
#define DEBUG_ENTRIES_MAX 32
#define DEBUG_DATA_MAX 4200
#define DEBUG_CODEVIEW 2
#define DEBUG_EMBEDDED_PDB 17
#define DEBUG_PDB_CHECKSUM 19
#define CODEVIEW_PORTABLE 0x504d

/* A field of a header that was read whole; 0 past its end. */
static uint32_t field_at(struct span header, size_t offset, size_t size)
{
	uint64_t value;

	return span_skip(&header, offset) && span_number(&header, size, &value) ? (uint32_t)value
										: 0;
}

#define field16(header, offset) ((uint16_t)field_at(header, offset, 2))
#define field32(header, offset) field_at(header, offset, 4)

static struct pe_directory directory_at(struct span header, size_t offset)
{
	return (struct pe_directory){ field32(header, offset), field32(header, offset + 4) };
}

bool pe_locate(const struct pe *pe, uint32_t rva, uint64_t *ret_offset, uint32_t *ret_available)
{
	for (size_t i = 0; i < pe->n_sections; i++) {
		const struct pe_section *section = &pe->sections[i];

		if (rva >= section->rva && rva - section->rva < section->size) {
			*ret_offset = (uint64_t)section->offset + (rva - section->rva);
			*ret_available = section->size - (rva - section->rva);
			return true;
		}
	}
	return false;
}

static int locate_range(const struct pe *pe, uint32_t rva, size_t size, uint64_t *ret_offset,
			const char *what, struct error *error)
{
	uint32_t available;

	if (!pe_locate(pe, rva, ret_offset, &available) || size > available)
		return error_set(error, -EBADMSG, "damaged assembly: its %s lies in no section",
				 what);
	return 0;
}

int pe_read_range(const struct image *image, const struct pe *pe, uint32_t rva, size_t size,
		  void *out, const char *what, struct error *error)
{
	uint64_t offset;
	int r = locate_range(pe, rva, size, &offset, what, error);

	return r < 0 ? r : image_read(image, offset, size, out, what, error);
}

static int find_coff_header(const struct image *image, uint64_t *ret, struct error *error)
{
	uint8_t dos[DOS_HEADER_SIZE] = { 0 };

	if (image->size < sizeof(dos))
		return error_set(error, -ENOEXEC, "not a .NET assembly: the file is %s",
				 image->size == 0 ? "empty" : "too short");
	int r = image_read(image, 0, sizeof(dos), dos, "DOS header", error);
	if (r < 0)
		return r;
	if (memcmp(dos, "MZ", 2) != 0)
		return error_set(error, -ENOEXEC, "not a .NET assembly: it has no PE header");
	*ret = field32(span_of(dos, sizeof(dos)), DOS_NEW_HEADER_AT);
	return 0;
}

static int read_directories(const struct image *image, uint64_t offset, size_t size, struct pe *pe,
			    struct pe_directory *ret_cli, struct error *error)
{
	uint8_t bytes[OPTIONAL_HEADER_MAX] = { 0 };
	struct span header = span_of(bytes, size < sizeof(bytes) ? size : sizeof(bytes));
	int r = image_read(image, offset, header.size, bytes, "PE header", error);
	if (r < 0)
		return r;

	uint16_t magic = field16(header, 0);
	if (magic != MAGIC_PE32 && magic != MAGIC_PE32_PLUS)
		return error_set(error, -EBADMSG, "damaged assembly: unknown PE format %#x", magic);

	size_t directories = magic == MAGIC_PE32 ? 96 : 112;
	pe->debug = directory_at(header, directories + (size_t)8 * DIRECTORY_DEBUG);
	*ret_cli = directory_at(header, directories + (size_t)8 * DIRECTORY_CLI);
	if (ret_cli->rva == 0)
		return error_set(error, -ENOEXEC, "not a .NET assembly: it holds only native code");
	return 0;
}

static int read_sections(const struct image *image, uint64_t offset, size_t count, struct pe *pe,
			 struct error *error)
{
	uint8_t bytes[PE_SECTIONS_MAX * SECTION_HEADER_SIZE] = { 0 };

	if (count > PE_SECTIONS_MAX)
		return error_set(error, -EBADMSG, "damaged assembly: it has %zu sections", count);
	int r = image_read(image, offset, count * SECTION_HEADER_SIZE, bytes, "section table",
			   error);
	if (r < 0)
		return r;

	for (size_t i = 0; i < count; i++) {
		struct span header = span_of(bytes + i * SECTION_HEADER_SIZE, SECTION_HEADER_SIZE);
		struct pe_section section = {
			.rva = field32(header, 12),
			.size = field32(header, 16),
			.offset = field32(header, 20),
		};

		/* This notices a file that a deploy is still writing. */
		if (section.size > 0 && (uint64_t)section.offset + section.size > image->size)
			return error_set(error, -EBADMSG,
					 "the file is truncated: it ends within a section");
		pe->sections[pe->n_sections++] = section;
	}
	return 0;
}

static bool has_native_code(const struct image *image, const struct pe *pe,
			    struct pe_directory native)
{
	char signature[4];

	return native.size > 0 &&
	       pe_read_range(image, pe, native.rva, sizeof(signature), signature, "", NULL) == 0 &&
	       memcmp(signature, "RTR", sizeof(signature)) == 0;
}

/* II.25.3.3 */
static int read_cli_header(const struct image *image, uint32_t rva, struct pe *pe,
			   struct error *error)
{
	uint8_t bytes[CLI_HEADER_SIZE] = { 0 };
	struct span header = span_of(bytes, sizeof(bytes));
	int r = pe_read_range(image, pe, rva, sizeof(bytes), bytes, "CLI header", error);
	if (r < 0)
		return r;

	struct pe_directory metadata = directory_at(header, 8);
	if (metadata.size > ASSEMBLY_METADATA_MAX)
		return error_set(error, -EFBIG, "the assembly has over %u MiB of metadata",
				 ASSEMBLY_METADATA_MAX >> 20);
	pe->metadata_size = metadata.size;
	pe->entry_point = field32(header, 20);
	pe->native_header = directory_at(header, 64);
	pe->ready_to_run = has_native_code(image, pe, pe->native_header);
	return locate_range(pe, metadata.rva, metadata.size, &pe->metadata_offset, "metadata",
			    error);
}

int pe_read(const struct image *image, struct pe *ret, struct error *error)
{
	uint8_t bytes[COFF_HEADER_SIZE] = { 0 };
	struct span coff = span_of(bytes, sizeof(bytes));
	struct pe_directory cli;
	uint64_t offset;

	*ret = (struct pe){ 0 };
	int r = find_coff_header(image, &offset, error);
	if (r < 0)
		return r;
	r = image_read(image, offset, sizeof(bytes), bytes, "PE header", error);
	if (r < 0)
		return r;
	if (memcmp(bytes, "PE\0", 4) != 0)
		return error_set(error, -ENOEXEC, "not a .NET assembly: it has no PE signature");

	uint16_t n_sections = field16(coff, 6);
	uint16_t optional_size = field16(coff, 20);
	offset += sizeof(bytes);
	r = read_directories(image, offset, optional_size, ret, &cli, error);
	if (r < 0)
		return r;
	r = read_sections(image, offset + optional_size, n_sections, ret, error);
	if (r < 0)
		return r;
	return read_cli_header(image, cli.rva, ret, error);
}

/* A ReadyToRun image may have a second entry, for its native symbols: the portable one wins. */
static void take_codeview(struct span entry, struct span data, struct pdb_reference *reference)
{
	bool portable = field16(entry, 10) == CODEVIEW_PORTABLE;
	struct span guid;
	const char *text;

	if (reference->portable || (reference->present && !portable))
		return;
	if (!span_starts_with(data, span_of_text("RSDS")) || !span_skip(&data, 4) ||
	    !span_take(&data, GUID_SIZE, &guid) || !span_skip(&data, 4) || !span_text(&data, &text))
		return;

	uint32_t stamp = htole32(field32(entry, 4));
	memcpy(reference->id, guid.data, GUID_SIZE);
	memcpy(reference->id + GUID_SIZE, &stamp, sizeof(stamp));
	free(reference->path);
	reference->path = text_of_utf8(span_of_text(text));
	reference->present = true;
	reference->portable = portable;
}

static void take_checksum(struct span data, struct pdb_reference *reference)
{
	const char *algorithm;

	if (span_text(&data, &algorithm) && strcmp(algorithm, "SHA256") == 0 &&
	    span_copy(&data, reference->checksum, sizeof(reference->checksum)))
		reference->has_checksum = true;
}

/* An entry that makes no sense is passed over: the code is usable without symbols. */
static int read_debug_entry(const struct image *image, struct span entry,
			    struct pdb_reference *reference, struct error *error)
{
	uint8_t bytes[DEBUG_DATA_MAX] = { 0 };
	uint32_t type = field32(entry, 12);
	uint32_t size = field32(entry, 16);
	uint32_t offset = field32(entry, 24);

	if ((uint64_t)offset + size > image->size)
		return 0;
	if (type == DEBUG_EMBEDDED_PDB) {
		reference->embedded_offset = offset;
		reference->embedded_size = size;
	}
	if (type != DEBUG_CODEVIEW && type != DEBUG_PDB_CHECKSUM)
		return 0;

	struct span data = span_of(bytes, size < sizeof(bytes) ? size : sizeof(bytes));
	int r = image_read(image, offset, data.size, bytes, "debug directory", error);
	if (r < 0)
		return r;
	if (type == DEBUG_CODEVIEW)
		take_codeview(entry, data, reference);
	else
		take_checksum(data, reference);
	return 0;
}

int pe_read_pdb_reference(const struct image *image, const struct pe *pe,
			  struct pdb_reference *reference, struct error *error)
{
	uint8_t bytes[DEBUG_ENTRIES_MAX * DEBUG_ENTRY_SIZE] = { 0 };
	size_t size = pe->debug.size < sizeof(bytes) ? pe->debug.size : sizeof(bytes);
	struct span entries = span_of(bytes, size);
	struct span entry;
	uint64_t offset;

	if (size == 0 || locate_range(pe, pe->debug.rva, size, &offset, "", NULL) < 0)
		return 0;
	int r = image_read(image, offset, size, bytes, "debug directory", error);
	while (r == 0 && span_take(&entries, DEBUG_ENTRY_SIZE, &entry))
		r = read_debug_entry(image, entry, reference, error);
	return r;
}
