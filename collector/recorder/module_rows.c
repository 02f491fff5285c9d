#include "collector/recorder/module_rows.h"

#include "collector/recorder/file_row.h"
#include "common/utf.h"
#include "dotnet/assembly/members.h"

/* Each load of a plug-in is another module, and all processes share the descriptors. */
#define VERSION_LENGTH_MAX 100
#define OPEN_PDBS_MAX 256

static struct module_row *row_of(struct module_rows *rows, struct code_module *module)
{
	if (!module->user) {
		struct module_row *row =
			map_ensure_id(&rows->rows, (uintptr_t)module, sizeof(*row), NULL);

		row->module = module;
		module->user = (uintptr_t)row;
	}
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the placer's slot for us is a number */
	return (struct module_row *)(uintptr_t)module->user;
}

struct method_namer *module_rows_namer(struct module_rows *rows, struct code_module *module)
{
	struct module_row *row = row_of(rows, module);

	if (!row->namer)
		row->namer = method_namer_new(module->assembly);
	return row->namer;
}

static void identify(struct module_rows *rows, struct module_row *row)
{
	const struct assembly *assembly = row->module->assembly;
	const uint8_t own =
		application_owns(rows->application, &rows->own, assembly->name, row->module->path);
	struct hasher hasher = hash_begin();
	struct error error;

	hash_add(&hasher, assembly->hash, sizeof(assembly->hash));
	hash_add(&hasher, &own, sizeof(own));
	if (symbols_find(&row->symbols, row->module, rows->files, &error) == 0)
		hash_add(&hasher, pdb_hash(row->symbols.pdb), SHA256_SIZE);
	else
		row->no_lines = text_of_utf8(span_of_text(error.text));
	if (row->symbols.pdb && ++rows->pdb_count > OPEN_PDBS_MAX)
		symbols_close(&row->symbols);
	hash_finish(&hasher, row->hash, sizeof(row->hash));
	row->flags = (own ? MODULE_OWN : 0) | (assembly->debug ? MODULE_DEBUG : 0) |
		     (assembly->ready_to_run ? MODULE_READY_TO_RUN : 0);
	row->identified = true;
}

/* The SDK gives an assembly its package's version, with +commit after it. The caller frees it. */
static char *package_version(const struct assembly *assembly)
{
	char *version = metadata_informational_version(&assembly->metadata);

	if (version) {
		version[strcspn(version, "+")] = '\0';
		version[utf8_prefix_length(version, VERSION_LENGTH_MAX)] = '\0';
	}
	return version;
}

struct module_row *module_rows_get(struct module_rows *rows, struct code_module *module)
{
	struct module_row *row = row_of(rows, module);

	if (row->id)
		return row;
	if (!row->identified)
		identify(rows, row);
	if (row->flags & MODULE_OWN)
		file_row_store_precompiled(rows, row);
	file_row_store(rows, row);

	AUTO_FREE char *version = package_version(module->assembly);
	const struct module_record record = {
		.hash = span_of(row->hash, sizeof(row->hash)),
		.content = span_of(module->assembly->hash, ASSEMBLY_HASH_SIZE),
		.assembly = module->assembly->name,
		.flags = row->flags & ~(uint32_t)MODULE_SCANNED,
		.no_lines = row->no_lines,
		.version = version,
	};
	uint32_t stored_flags = 0;

	row->id = store_module(rows->store, rows->ids->build, &record, &stored_flags);
	row->flags = record.flags | stored_flags;
	return row;
}

void module_rows_note_file(struct module_rows *rows, struct code_module *module)
{
	file_row_store(rows, row_of(rows, module));
}

int64_t module_rows_id(struct module_rows *rows, struct code_module *module)
{
	return row_of(rows, module)->id;
}

/* Returns why there is none, for the caller to free, or NULL. */
static char *read_text(struct module_rows *rows, const struct module_row *row, uint32_t document,
		       struct buffer *text)
{
	struct error error;

	if (!(row->flags & MODULE_OWN))
		return xstrdup("source is kept for own code only");
	if (rows->drop_source)
		return xstrdup("keep_source is off");
	if (symbols_read_source(row->symbols.pdb, document, rows->files, text, &error) < 0)
		return text_of_utf8(span_of_text(error.text));
	return NULL;
}

/* Adds the file if it is missing, and its text if that is. */
static int64_t store_with_text(struct module_rows *rows, struct module_row *row, uint32_t document,
			       const struct pdb_document *facts)
{
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_FREE char *no_text = read_text(rows, row, document, &text);
	AUTO_FREE char *link = pdb_source_link(row->symbols.pdb, document);
	const struct file_record record = {
		.module = module_rows_get(rows, row->module)->id,
		.path = facts->path,
		.link = link,
		.checksum = facts->checksum_kind == CHECKSUM_UNKNOWN ? (struct span){ 0 }
								     : facts->checksum,
	};
	bool is_new = false;
	int64_t file = store_file(rows->store, &record, &is_new);

	if (!is_new && !store_find_file_without_text(rows->store, record.module, record.path))
		return file;
	if (no_text)
		store_file_no_text(rows->store, file, no_text);
	else
		store_file_text(rows->store, file, buffer_span(&text));
	return file;
}

int64_t module_rows_file(struct module_rows *rows, struct module_row *row, uint32_t document)
{
	const struct pdb *pdb = symbols_load(&row->symbols, row->module);
	const int64_t *known = map_find_id(&row->documents, document);
	struct pdb_document facts;

	if (known && *known)
		return *known;
	if (!pdb || !pdb_document(pdb, document, &facts))
		return 0;

	int64_t id =
		store_find_file(rows->store, module_rows_get(rows, row->module)->id, facts.path);
	if (!id)
		id = store_with_text(rows, row, document, &facts);
	*(int64_t *)map_ensure_id(&row->documents, document, sizeof(id), NULL) = id;
	return id;
}

bool module_rows_retry_file(struct module_rows *rows, struct module_row *row, uint32_t document)
{
	const struct pdb *pdb = symbols_load(&row->symbols, row->module);
	struct pdb_document facts;

	if (rows->drop_source || !pdb || !pdb_document(pdb, document, &facts))
		return false;
	if (store_find_file_without_text(rows->store, module_rows_get(rows, row->module)->id,
					 facts.path))
		store_with_text(rows, row, document, &facts);
	return true;
}

void module_rows_forget_ids(struct module_rows *rows)
{
	MAP_FOREACH (struct module_row, row, &rows->rows) {
		row->id = 0;
		row->file.is_stored = false;
		map_free(&row->documents);
	}
}

void module_rows_trim(struct module_rows *rows)
{
	module_rows_forget_ids(rows);
	MAP_FOREACH (struct module_row, row, &rows->rows) {
		method_namer_free(row->namer);
		row->namer = NULL;
		symbols_unload(&row->symbols);
	}
}

void module_rows_free(struct module_rows *rows)
{
	module_rows_trim(rows);
	MAP_FOREACH (struct module_row, row, &rows->rows) {
		symbols_free(&row->symbols);
		free(row->no_lines);
	}
	map_free(&rows->rows);
	text_list_free(&rows->own);
}
