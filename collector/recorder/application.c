#include "collector/recorder/application.h"

#include "common/hash.h"
#include "common/io.h"
#include "common/utf.h"
#include "dotnet/assembly/assembly.h"
#include "dotnet/assembly/bundle.h"
#include "dotnet/assembly/paths.h"

#include "dotnet/assembly/deps.h"
#include <fnmatch.h>

struct reading {
	struct application *application;
	struct file_source *files;
	const struct mapped_files *mapped;
	const struct trace_survey *survey;
	struct buffer *denied;
};

static void add_assembly(struct application *application, const char *path, struct span module_id,
			 uint32_t metadata_size)
{
	AUTO_FREE char *name = path_assembly_name(path);
	struct build_assembly assembly = { .name = arena_strdup(application->arena, name),
					   .metadata_size = metadata_size };

	memcpy(assembly.module_id, module_id.data, module_id.size);
	if (application->assemblies.count < APPLICATION_ASSEMBLIES_MAX)
		LIST_ADD(application->arena, application->assemblies, assembly);
	if (text_equal(name, CORE_LIBRARY))
		application->self_contained = true;
}

static int open_image(struct file_source *files, enum file_kind kind, const char *path,
		      struct image *image, struct error *error)
{
	const struct file_request request = { .kind = kind, .path = path };
	AUTO_CLOSE int fd = files->open(files, &request, error);
	int result = fd < 0 ? fd : image_of_file(fd, image, error);

	return result < 0 ? result : take_fd(&fd);
}

/* Other failures say nothing of the file, which the next process may well be able to open. */
static bool shows_no_assembly(int failure)
{
	return failure == -ENOENT || failure == -ENOEXEC || failure == -EINVAL ||
	       failure == -ENOTDIR || failure == -ELOOP || failure == -ENAMETOOLONG;
}

static void note_unread(struct application *application, const char *path, int failure,
			const struct error *error)
{
	if (shows_no_assembly(failure) || application->unread_path)
		return;
	application->unread_path = arena_strdup(application->arena, path);
	application->unread_cause = arena_strdup(application->arena, error->text);
}

/* We have the process's rights, so it cannot load what we are denied, unless it has already. */
static void note_unopened(const struct reading *reading, const char *path, int failure,
			  const struct error *error)
{
	struct application *application = reading->application;
	AUTO_FREE char *name = path_assembly_name(path);

	if (failure != -EACCES || map_find_text(&reading->mapped->files, path) ||
	    text_equal(name, application->entry_name))
		note_unread(application, path, failure, error);
	else
		buffer_printf(reading->denied, "%s/", name);
}

static void read_bundled_file(struct application *application, const struct image *executable,
			      const struct bundle_file *file)
{
	AUTO_FREE uint8_t *inflated = NULL;
	struct assembly_identity identity;
	struct image image;

	/* Inflating a whole framework takes half a second, and its sizes tell versions apart. */
	if (file->type == BUNDLE_ASSEMBLY && file->compressed_size &&
	    text_starts_with(file->path, "System.")) {
		const uint64_t sizes[] = { file->size, file->compressed_size };

		add_assembly(application, file->path, span_of(sizes, sizeof(sizes)), 0);
		return;
	}
	if (bundle_file_image(executable, file, &image, &inflated, NULL) < 0)
		return;
	if (file->type == BUNDLE_ASSEMBLY) {
		if (assembly_identify(&image, &identity, NULL) == 0)
			add_assembly(application, file->path, span_of(identity.mvid, GUID_SIZE),
				     identity.metadata_size);
	} else if (!application->has_deps && text_ends_with(file->path, DEPS_SUFFIX)) {
		application->has_deps = deps_read(&image, &application->projects, NULL) == 0;
		/* The executable may have been renamed. */
		application->entry_name = arena_strndup(application->arena, file->path,
							strlen(file->path) - strlen(DEPS_SUFFIX));
	}
}

static bool read_bundle(const struct reading *reading, const char *path)
{
	struct application *application = reading->application;
	CLEANUP(bundle_freep) struct bundle *bundle = NULL;
	struct image executable;
	struct error error;
	AUTO_CLOSE int fd = open_image(reading->files, FILE_ASSEMBLY, path, &executable, &error);

	if (fd < 0)
		note_unread(application, path, fd, &error);
	if (fd < 0 || bundle_open(&executable, &bundle, NULL) < 0)
		return false;
	for (size_t i = 0; i < bundle->n_files; i++) {
		const struct bundle_file *file = &bundle->files[i];

		if ((file->type == BUNDLE_ASSEMBLY || file->type == BUNDLE_DEPS_JSON) &&
		    !strchr(file->path, '/'))
			read_bundled_file(application, &executable, file);
	}
	application->entry_path = arena_strdup(application->arena, path);
	application->bundled = true;
	application->files_found = true;
	return true;
}

static const struct surveyed_module *surveyed(const struct reading *reading, const char *name)
{
	MAP_FOREACH (struct surveyed_module, module, &reading->survey->modules) {
		if (text_equal(path_file_name(module->path), name) &&
		    path_is_in_folder(module->path, reading->application->folder))
			return module;
	}
	return NULL;
}

/* False if the file is not the one that the trace names. */
static bool read_assembly(const struct reading *reading, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", reading->application->folder, name);
	const struct mapped_file *mapped = map_find_text(&reading->mapped->files, path);
	const struct surveyed_module *traced = surveyed(reading, name);
	static const uint8_t no_id[GUID_SIZE];
	struct assembly_identity identity;
	struct image image;
	struct error error;

	if (mapped && mapped->deleted)
		return true;

	AUTO_CLOSE int fd = open_image(reading->files, FILE_ASSEMBLY, path, &image, &error);
	if (fd < 0)
		note_unopened(reading, path, fd, &error);
	if (fd < 0 || assembly_identify(&image, &identity, NULL) < 0)
		return !traced;
	add_assembly(reading->application, name, span_of(identity.mvid, GUID_SIZE),
		     identity.metadata_size);
	return !traced || memcmp(traced->pdb_id, no_id, GUID_SIZE) == 0 ||
	       memcmp(traced->pdb_id, identity.pdb_guid, GUID_SIZE) == 0;
}

/* A deploy has come between the start and the attach: the inode is all that names the old file. */
static void add_replaced_assemblies(const struct reading *reading)
{
	struct application *application = reading->application;

	MAP_FOREACH (struct mapped_file, file, &reading->mapped->files) {
		if (file->deleted && path_is_in_folder(file->path, application->folder)) {
			add_assembly(application, file->path,
				     span_of(&file->inode, sizeof(file->inode)), 0);
			application->files_found = false;
		}
	}
}

static void read_folder(const struct reading *reading)
{
	struct application *application = reading->application;
	AUTO_TEXT_LIST struct text_list names = { 0 };
	const char *entry = path_file_name(application->entry_path);
	struct error error;
	int result = reading->files->list_assemblies(reading->files, application->folder, &names,
						     &error);
	bool found = result == 0;

	/* An executable that has its assembly beside it is no bundle, and need not be readable. */
	if (text_list_contains(&names, entry))
		application->unread_path = application->unread_cause = NULL;
	if (!found)
		note_unread(application, application->folder, result, &error);
	if (surveyed(reading, entry) && !text_list_contains(&names, entry))
		found = false;
	for (size_t i = 0; found && i < names.count && i < APPLICATION_ASSEMBLIES_MAX; i++) {
		if (utf8_is_valid(span_of_text(names.items[i])))
			found = read_assembly(reading, names.items[i]);
	}
	application->files_found = found;
	if (!found)
		application->assemblies.count = 0;
	add_replaced_assemblies(reading);
}

static void add_surveyed_assemblies(const struct reading *reading)
{
	MAP_FOREACH (struct surveyed_module, module, &reading->survey->modules) {
		if (path_is_in_folder(module->path, reading->application->folder) ||
		    module->path == path_file_name(module->path))
			add_assembly(reading->application, module->path,
				     span_of(module->pdb_id, sizeof(module->pdb_id)), 0);
	}
}

static void read_deps(const struct reading *reading)
{
	struct application *application = reading->application;
	AUTO_FREE char *path =
		xasprintf("%s/%s" DEPS_SUFFIX, application->folder, application->entry_name);
	struct image image;
	AUTO_CLOSE int fd = open_image(reading->files, FILE_DEPS_JSON, path, &image, NULL);

	application->has_deps = fd >= 0 && deps_read(&image, &application->projects, NULL) == 0;
}

/* Its mapping has the true path, even if a deploy has since moved a link or the folder. */
static const char *locate_entry(const struct reading *reading, const char *folder)
{
	struct application *application = reading->application;
	AUTO_FREE char *name = xasprintf("%s.dll", application->entry_name);
	const char *path =
		arena_printf(application->arena, "%s%s%s", folder, folder[0] ? "/" : "", name);
	const struct mapped_file *mapped = mapped_files_named(reading->mapped, name);

	if (!mapped || map_find_text(&reading->mapped->files, path))
		return path;
	return arena_strdup(application->arena, mapped->path);
}

static int compare_assemblies(const void *left, const void *right)
{
	const struct build_assembly *a = left;
	const struct build_assembly *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : memcmp(a->module_id, b->module_id, sizeof(a->module_id));
}

void application_read(struct application *application, const char *program,
		      struct file_source *files, const struct mapped_files *mapped,
		      const struct trace_survey *survey)
{
	AUTO_BUFFER struct buffer denied = { 0 };
	const struct reading reading = { application, files, mapped, survey, &denied };
	AUTO_FREE char *name = path_assembly_name(program);
	AUTO_FREE char *folder = path_folder(program);
	/* A trace names a bundled entry assembly as if it were a file beside the executable. */
	AUTO_FREE char *executable = xasprintf("%s/%s", folder, name);
	bool is_assembly = text_ends_with(program, ".dll");

	application->entry_name = arena_strdup(application->arena, name);
	application->folder = arena_strdup(application->arena, folder);
	if (is_assembly || !read_bundle(&reading, program)) {
		application->entry_path = locate_entry(&reading, folder);
		AUTO_FREE char *true_folder = path_folder(application->entry_path);

		application->folder = arena_strdup(application->arena, true_folder);
		read_folder(&reading);
		read_deps(&reading);
	}
	if (is_assembly && !application->assemblies.count && !application->has_deps)
		read_bundle(&reading, executable);
	if (!application->files_found)
		add_surveyed_assemblies(&reading);
	if (denied.size > 0)
		application->denied = arena_printf(application->arena, "/%s", buffer_text(&denied));
	LIST_SORT(application->assemblies, compare_assemblies);
}

static bool has_module_id(const struct application *application, const uint8_t *module_id)
{
	LIST_FOREACH (assembly, application->assemblies) {
		if (memcmp(assembly->module_id, module_id, MODULE_ID_SIZE) == 0)
			return true;
	}
	return false;
}

void application_add_files(struct application *application, const struct text_list *paths,
			   struct file_source *files)
{
	for (size_t i = 0; i < paths->count; i++) {
		struct assembly_identity identity;
		struct image image;
		struct error error;
		AUTO_CLOSE int fd =
			open_image(files, FILE_ASSEMBLY, paths->items[i], &image, &error);

		if (fd >= 0 && assembly_identify(&image, &identity, NULL) == 0 &&
		    !has_module_id(application, identity.mvid))
			add_assembly(application, paths->items[i],
				     span_of(identity.mvid, GUID_SIZE), identity.metadata_size);
	}
	LIST_SORT(application->assemblies, compare_assemblies);
}

bool application_owns(const struct application *application, const struct text_list *globs,
		      const char *assembly, const char *path)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (fnmatch(globs->items[i], assembly, FNM_CASEFOLD) == 0)
			return true;
	}
	if (globs->count > 0 || path_is_in_shared_framework(path))
		return false;
	if (text_equal(assembly, application->entry_name))
		return true;
	if (application->has_deps)
		return deps_is_project(&application->projects, assembly);
	if (!is_framework_assembly_name(assembly))
		return true;
	return application->files_found && !application->self_contained;
}

static const char *finish_build_hash(const struct application *application, struct hasher *hasher)
{
	AUTO_BUFFER struct buffer text = { 0 };
	uint8_t digest[BUILD_HASH_LENGTH / 2];

	hash_finish(hasher, digest, sizeof(digest));
	buffer_add_hex(&text, span_of(digest, sizeof(digest)));
	return arena_strdup(application->arena, buffer_text(&text));
}

bool application_is_identified(const struct application *application)
{
	return !application->unread_path &&
	       (application->files_found || application->assemblies.count > 0);
}

const char *application_build_hash(const struct application *application,
				   const struct process_record *process, bool is_identified)
{
	struct hasher hasher = hash_begin();

	hash_add_text(&hasher, process->service);
	hash_add_text(&hasher, process->owner);
	hash_add_text(&hasher, process->runtime);
	LIST_FOREACH (assembly, application->assemblies) {
		hash_add_text(&hasher, assembly->name);
		hash_add(&hasher, assembly->module_id, MODULE_ID_SIZE);
	}
	/* Processes whose files are unknown must not pass for one build. */
	if (!is_identified)
		hash_add_text(&hasher, process->identity);
	else if (application->assemblies.count == 0)
		hash_add_text(&hasher,
			      application->files_found ? process->program : process->identity);
	return finish_build_hash(application, &hasher);
}

const char *application_content_hash(const struct application *application, const char *build_hash)
{
	struct hasher hasher = hash_begin();

	hash_add_text(&hasher, build_hash);
	LIST_FOREACH (assembly, application->assemblies) {
		uint64_t size = htole64((uint64_t)assembly->metadata_size);

		hash_add(&hasher, &size, sizeof(size));
		hash_add(&hasher, assembly->content, sizeof(assembly->content));
	}
	return finish_build_hash(application, &hasher);
}

const char *application_twin_hash(const struct application *application,
				  const struct build_record *build)
{
	struct hasher hasher = hash_begin();

	hash_add_text(&hasher, build->content_hash);
	hash_add_text(&hasher, origin_names[build->origin]);
	return finish_build_hash(application, &hasher);
}
