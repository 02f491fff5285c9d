#include "collector/recorder/file_row.h"

#include "common/io.h"
#include "common/log.h"
#include "common/utf.h"
#include "dotnet/assembly/bundle.h"
#include "store/precompiled_row.h"
#include "store/write/build_files.h"

static uint32_t flag_of_use(enum native_use use)
{
	if (use == NATIVE_USE_UNKNOWN)
		return 0;
	return use == NATIVE_USED ? BUILD_FILE_NATIVE_USED : BUILD_FILE_NATIVE_IGNORED;
}

static struct span content_of(const struct module_row *row)
{
	return span_of(row->file.content, sizeof(row->file.content));
}

void file_row_store(struct module_rows *rows, struct module_row *row)
{
	const struct code_module *module = row->module;

	if (row->file.is_stored)
		return;
	memcpy(row->file.content, module->assembly->hash, sizeof(row->file.content));
	row->file.use = module->native_use;
	row->file.is_stored = true;
	row->file.was_stored = true;

	AUTO_FREE char *path = text_of_utf8(span_of_text(module->path));
	const struct build_file_record record = {
		.build = rows->ids->build,
		.content = content_of(row),
		.assembly = module->assembly->name,
		.path = path,
		.entry = module->entry,
		.size = (int64_t)module->assembly->file_size,
		.flags = flag_of_use(row->file.use) |
			 (module->assembly->ready_to_run ? BUILD_FILE_READY_TO_RUN : 0),
	};
	store_build_file(rows->store, &record);
}

/* A deploy may have replaced the file since its assembly was read. */
static int check_identity(const struct image *image, const struct assembly *assembly,
			  struct error *error)
{
	struct assembly_identity identity;
	int result = assembly_identify(image, &identity, error);

	if (result == 0 && (image->size != assembly->file_size ||
			    memcmp(identity.mvid, assembly->mvid, GUID_SIZE) != 0))
		return error_set(error, -ESTALE, "it was replaced");
	return result;
}

static int pack_from_file(struct file_source *files, const struct code_module *module,
			  struct buffer *packed, struct error *error)
{
	const struct file_request request = { .kind = FILE_ASSEMBLY, .path = module->path };
	AUTO_CLOSE int fd = files->open(files, &request, error);
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FREE uint8_t *inflated = NULL;
	struct precompiled_code code;
	struct image image;
	int result =
		fd < 0 ? fd
		       : image_of_entry(fd, module->entry, UINT64_MAX, &image, &inflated, error);

	result = result ?: check_identity(&image, module->assembly, error);
	result = result ?: precompiled_read(&image, module->assembly, &arena, &code, error);
	if (result == 0)
		precompiled_pack(&code, packed);
	return result;
}

void file_row_store_precompiled(struct module_rows *rows, struct module_row *row)
{
	const struct code_module *module = row->module;
	AUTO_BUFFER struct buffer packed = { 0 };
	struct error error;

	if (rows->runs_nothing_precompiled || row->file.is_unreadable ||
	    !module->assembly->ready_to_run || module->native_use == NATIVE_IGNORED)
		return;
	file_row_store(rows, row);
	if (store_has_precompiled(rows->store, rows->ids->build, content_of(row)))
		return;
	if (pack_from_file(rows->files, module, &packed, &error) < 0) {
		log_debug("no precompiled code is stored of %s: %s", module->path, error.text);
		row->file.is_unreadable = true;
		return;
	}
	/* The transaction may have been rolled back while the file was opened. */
	file_row_store(rows, row);
	store_precompiled(rows->store, rows->ids->build, content_of(row), buffer_span(&packed));
}

void file_rows_update(struct module_rows *rows)
{
	MAP_FOREACH (struct module_row, row, &rows->rows) {
		if (row->file.use == row->module->native_use || !row->file.was_stored)
			continue;
		row->file.use = row->module->native_use;
		store_build_file_flags(rows->store, rows->ids->build, content_of(row),
				       flag_of_use(row->file.use));
	}
}
