#include "collector/recorder/symbols.h"

#include "common/io.h"
#include "common/utf.h"
#include "dotnet/assembly/bundle.h"
#include "dotnet/assembly/paths.h"

static char *pdb_file_name(const struct code_module *module)
{
	const char *recorded = module->assembly->pdb.path;

	if (recorded && text_ends_with(recorded, ".pdb"))
		return xstrdup(path_file_name(recorded));

	AUTO_FREE char *name = path_assembly_name(module->entry ? module->entry : module->path);
	return xasprintf("%s.pdb", name);
}

static int read_pdb(struct symbols *symbols, const struct code_module *module, struct error *error)
{
	AUTO_FREE char *name = pdb_file_name(module);
	AUTO_FREE uint8_t *inflated = NULL;
	bool embedded = symbols->place == SYMBOLS_EMBEDDED;
	bool is_bundled = module->entry && symbols->place != SYMBOLS_BESIDE;
	const char *entry = embedded ? module->entry : name;
	struct image image;
	int result = image_of_entry(symbols->fd, is_bundled ? entry : NULL, UINT64_MAX, &image,
				    &inflated, error);

	if (result < 0)
		return result;
	if (embedded)
		return pdb_open_embedded(&image, module->assembly, &symbols->pdb, error);
	return pdb_open(&image, module->assembly, &symbols->pdb, error);
}

static int try_place(struct symbols *symbols, enum symbols_place place,
		     const struct code_module *module, struct file_source *files,
		     struct error *error)
{
	AUTO_FREE char *folder = path_folder(module->path);
	AUTO_FREE char *name = pdb_file_name(module);
	AUTO_FREE char *beside = xasprintf("%s/%s", folder, name);
	struct file_request request = { .kind = FILE_ASSEMBLY, .path = module->path };

	if (place == SYMBOLS_BESIDE)
		request = (struct file_request){ .kind = FILE_PDB, .path = beside };

	int fd = files->open(files, &request, error);
	if (fd == -ENOENT && place == SYMBOLS_BESIDE)
		return error_set(error, fd, "there is no %s beside the assembly, and no PDB in it",
				 name);
	if (fd < 0)
		return fd;
	*symbols = (struct symbols){ .place = place, .files = files, .fd = fd };

	int result = read_pdb(symbols, module, error);
	if (result < 0)
		symbols_free(symbols);
	return result;
}

int symbols_find(struct symbols *symbols, const struct code_module *module,
		 struct file_source *files, struct error *error)
{
	const struct pdb_reference *reference = &module->assembly->pdb;

	if (reference->embedded_size)
		return try_place(symbols, SYMBOLS_EMBEDDED, module, files, error);
	if (!reference->present)
		return error_set(error, -ENOENT, "the assembly was built without a PDB");

	int result = try_place(symbols, SYMBOLS_BESIDE, module, files, error);
	if (result < 0 && module->entry && !is_framework_assembly_name(module->assembly->name) &&
	    try_place(symbols, SYMBOLS_BUNDLED, module, files, NULL) == 0)
		return 0;
	return result;
}

const struct pdb *symbols_load(struct symbols *symbols, const struct code_module *module)
{
	if (symbols->place == SYMBOLS_NONE || symbols->pdb || symbols->unreadable)
		return symbols->pdb;
	if (symbols->fd >= 0)
		symbols->unreadable = read_pdb(symbols, module, NULL) < 0;
	else if (try_place(symbols, symbols->place, module, symbols->files, NULL) == 0)
		close_fd(&symbols->fd);
	else
		symbols->unreadable = true;
	return symbols->pdb;
}

void symbols_unload(struct symbols *symbols)
{
	pdb_free(symbols->pdb);
	symbols->pdb = NULL;
}

void symbols_close(struct symbols *symbols)
{
	symbols_unload(symbols);
	if (symbols->place != SYMBOLS_NONE)
		close_fd(&symbols->fd);
}

void symbols_free(struct symbols *symbols)
{
	symbols_close(symbols);
	*symbols = (struct symbols){ 0 };
}

static void add_decoded(struct buffer *text, struct span content)
{
	AUTO_BUFFER struct buffer room = { 0 };

	buffer_add_valid_utf8(text, utf8_of_file(content, &room));
}

static int read_source_file(const struct pdb_document *document, struct file_source *files,
			    struct buffer *text, struct error *error)
{
	const struct file_request request = { FILE_SOURCE, document->path, document->checksum };
	AUTO_BUFFER struct buffer content = { 0 };

	if (document->checksum_kind == CHECKSUM_UNKNOWN)
		return error_set(error, -ENOTSUP, "the PDB has no checksum to verify the file by");

	AUTO_CLOSE int fd = files->open(files, &request, error);
	if (fd == -ENOENT)
		return error_set(error, fd,
				 "the file is not embedded in the PDB, at its recorded path or "
				 "under a source root");
	if (fd < 0)
		return fd;

	lseek(fd, 0, SEEK_SET);
	int result = io_read_all(fd, PDB_SOURCE_MAX, &content);
	if (result < 0)
		return error_set(error, result, "cannot read the file: %s", strerror(-result));
	if (!pdb_document_matches(document, buffer_span(&content)))
		return error_set(error, -ESTALE, "the file has changed since the build");
	add_decoded(text, buffer_span(&content));
	return 0;
}

int symbols_read_source(const struct pdb *pdb, uint32_t document, struct file_source *files,
			struct buffer *text, struct error *error)
{
	AUTO_FREE uint8_t *embedded = NULL;
	struct pdb_document facts;
	size_t size = 0;

	if (!pdb_document(pdb, document, &facts))
		return error_set(error, -EBADMSG, "the PDB is damaged");
	if (pdb_embedded_source(pdb, document, &embedded, &size, NULL) < 0)
		return read_source_file(&facts, files, text, error);
	add_decoded(text, span_of(embedded, size));
	return 0;
}
