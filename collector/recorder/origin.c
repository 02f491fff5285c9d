#include "collector/recorder/origin.h"

#include "common/utf.h"
#include "dotnet/assembly/members.h"
#include "dotnet/assembly/paths.h"

#include <inttypes.h>

#include <sys/param.h>

#define MEASURED_METHODS_MAX 16384
#define DIGESTED_METADATA_MAX (16 << 20)
#define PROBLEMS_MAX 256
#define LABEL_LENGTH_MAX 256

static int open_assembly(void *context, const char *path, struct error *error)
{
	struct origin *origin = context;
	const struct mapped_file *mapped = map_find_text(&origin->mapped.files, path);
	const struct file_request request = { .kind = FILE_ASSEMBLY, .path = path };

	if (mapped && mapped->deleted)
		return error_set(error, -ESTALE,
				 "the file was replaced or deleted after the process loaded it");
	return origin->files->open(origin->files, &request, error);
}

static void note_unusable(void *context, const char *path, const char *cause)
{
	struct origin *origin = context;
	AUTO_FREE char *valid = text_of_utf8(span_of_text(cause));

	if (map_count(&origin->problems) >= PROBLEMS_MAX)
		return;
	if (!map_find_text(&origin->problems, path))
		memcpy(map_ensure_text(&origin->problems, path, strlen(valid) + 1, NULL), valid,
		       strlen(valid) + 1);
	origin->entry->changed = true;
}

static void add_mapped_files(struct origin *origin)
{
	MAP_FOREACH (struct mapped_file, file, &origin->mapped.files) {
		if (!text_ends_with(file->path, ".so"))
			placer_add_file(origin->placer, file->path);
	}
}

static void find_files(void *context)
{
	struct origin *origin = context;

	if (mapped_files_read(&origin->mapped, origin->files))
		add_mapped_files(origin);
}

struct placer_hooks origin_file_hooks(struct origin *origin)
{
	return (struct placer_hooks){
		.open = open_assembly,
		.unusable = note_unusable,
		.find_files = find_files,
		.context = origin,
	};
}

void origin_see_module(struct origin *origin, const struct module_event *event)
{
	struct process_entry *entry = origin->entry;
	AUTO_FREE char *path = text_of_utf16(event->path);

	/* A plug-in that is loaded again: the placer checks the new file against this event. */
	struct mapped_file *mapped = map_find_text(&origin->mapped.files, path);
	if (mapped)
		mapped->deleted = false;

	/* The entry assembly is the first of the application's to load. */
	AUTO_FREE char *name = path_assembly_name(path);
	if (!entry->status.saw_start &&
	    (text_equal(name, CORE_LIBRARY) || text_equal(name, origin->application.entry_name))) {
		entry->status.saw_start = true;
		entry->changed = true;
	}
}

static void take_facts_from_trace(struct origin *origin, const struct nettrace_header *header)
{
	struct process_entry *entry = origin->entry;
	struct process_record *record = &entry->record;
	AUTO_FREE char *program = trace_survey_program(&origin->survey);

	record->identity = arena_printf(&entry->arena, "trace:%" PRIu32 ":%" PRId64 ":%" PRIu64,
					header->pid, header->start_us, header->start_ticks);
	if (!record->pid)
		record->pid = header->pid;
	if (!record->started)
		record->started = header->start_us;
	if (!record->program)
		record->program = process_entry_text(entry, program);
	if (!record->runtime)
		record->runtime = process_entry_text(entry, origin->survey.runtime);
	entry->status.imported = clock_now();
}

/* The path of some file of the runtime, or NULL. */
static const char *runtime_file(const struct origin *origin)
{
	const struct mapped_file *mapped = mapped_files_named(&origin->mapped, "libcoreclr.so");

	if (mapped)
		return mapped->path;
	MAP_FOREACH (struct surveyed_module, module, &origin->survey.modules) {
		if (text_equal(path_file_name(module->path), CORE_LIBRARY ".dll"))
			return module->path;
	}
	return NULL;
}

/* A method's calls are stored once, often before the assemblies that they lead to are loaded. */
static void add_search_folders(struct origin *origin)
{
	const char *file = runtime_file(origin);

	if (origin->application.folder)
		placer_add_search_folder(origin->placer, origin->application.folder);
	if (!file || !path_is_in_shared_framework(file))
		return;

	AUTO_FREE char *runtime = path_folder(file);
	AUTO_FREE char *versions = path_folder(runtime);
	AUTO_FREE char *shared = path_folder(versions);
	AUTO_FREE char *web =
		xasprintf("%s/Microsoft.AspNetCore.App/%s", shared, path_file_name(runtime));

	placer_add_search_folder(origin->placer, runtime);
	placer_add_search_folder(origin->placer, web);
}

/* The runtime's own version of an assembly comes before a package's. */
static void add_analyzed_files(struct origin *origin)
{
	const struct text_list *paths = origin->entry->analyzed;

	for (size_t i = 0; paths && i < paths->count; i++) {
		AUTO_FREE char *folder = path_folder(paths->items[i]);

		if (is_framework_assembly_name(path_file_name(paths->items[i])))
			placer_add_search_folder(origin->placer, folder);
		else
			placer_add_file(origin->placer, paths->items[i]);
	}
}

static const char *analyzed_file(const struct origin *origin, const char *name)
{
	const struct text_list *paths = origin->entry->analyzed;

	for (size_t i = 0; paths && i < paths->count; i++) {
		AUTO_FREE char *own_name = path_assembly_name(paths->items[i]);

		if (text_equal(own_name, name))
			return paths->items[i];
	}
	return NULL;
}

/* The module of one of the application's assemblies, or NULL. */
static struct code_module *application_module(struct origin *origin, const char *name)
{
	const struct application *application = &origin->application;
	AUTO_FREE char *file = xasprintf("%s.dll", name);
	const char *analyzed = analyzed_file(origin, name);
	struct code_module *module = NULL;

	if (!application->files_found)
		return NULL;
	if (analyzed)
		return placer_add_file(origin->placer, analyzed);
	if (!application->bundled) {
		AUTO_FREE char *path = xasprintf("%s/%s", application->folder, file);

		LIST_FOREACH (assembly, application->assemblies) {
			if (text_equal(assembly->name, name))
				return placer_add_file(origin->placer, path);
		}
		return NULL;
	}
	for (size_t i = 0; (module = placer_module_at(origin->placer, i)); i++) {
		if (text_equal(module->entry, file))
			break;
	}
	return module;
}

static const char *informational_version(struct origin *origin, const char *name)
{
	struct code_module *module = name ? application_module(origin, name) : NULL;
	const struct assembly *assembly =
		module ? placer_read_module(origin->placer, module) : NULL;

	if (!assembly)
		return NULL;

	AUTO_FREE char *version = metadata_informational_version(&assembly->metadata);
	if (version)
		version[utf8_prefix_length(version, LABEL_LENGTH_MAX)] = '\0';
	return process_entry_text(origin->entry, version);
}

static const char *runtime_version(struct origin *origin)
{
	struct process_entry *entry = origin->entry;
	const char *file = runtime_file(origin);
	AUTO_FREE char *installed = file ? path_runtime_version(file) : NULL;
	const char *version = entry->record.runtime;

	if (!version)
		version = process_entry_text(entry, installed);
	if (!version)
		version = informational_version(origin, CORE_LIBRARY);
	/* However it was learnt, one runtime must give one build. */
	return version ? arena_strndup(&entry->arena, version, strcspn(version, "+ ")) : NULL;
}

static void measure_methods(struct arena *arena, const struct assembly *assembly, size_t most,
			    struct build_assembly *entry)
{
	size_t count = MIN(metadata_rows(&assembly->metadata, TABLE_METHOD_DEF), most);

	entry->il_sizes.items = arena_alloc(arena, count * sizeof(*entry->il_sizes.items));
	entry->il_sizes.count = count;
	for (uint32_t row = 1; row <= count; row++) {
		struct il_body body;

		if (assembly_method_body(assembly, token_make(TABLE_METHOD_DEF, row), &body))
			entry->il_sizes.items[row - 1] = (uint32_t)body.code.size;
	}
}

/* Own code is read whole in any case. The size of its metadata has to do for the rest. */
static void digest_own_assemblies(struct origin *origin)
{
	static const struct text_list no_globs;
	struct application *application = &origin->application;
	int64_t budget = DIGESTED_METADATA_MAX;
	size_t methods_left = MEASURED_METHODS_MAX;

	LIST_FOREACH (entry, application->assemblies) {
		if (!entry->metadata_size || entry->metadata_size > budget ||
		    !application_owns(application, &no_globs, entry->name, application->entry_path))
			continue;

		struct code_module *module = application_module(origin, entry->name);
		const struct assembly *assembly =
			module ? placer_read_module(origin->placer, module) : NULL;

		budget -= entry->metadata_size;
		if (assembly) {
			memcpy(entry->content, assembly->hash, sizeof(entry->content));
			entry->has_content = true;
			measure_methods(application->arena, assembly, methods_left, entry);
			methods_left -= entry->il_sizes.count;
		}
	}
}

static void describe_build(struct origin *origin)
{
	const struct application *application = &origin->application;
	struct process_entry *entry = origin->entry;

	if (!entry->record.service)
		entry->record.service = process_entry_text(entry, application->entry_name);
	if (!entry->record.service)
		entry->record.service = "unknown";
	entry->record.runtime = runtime_version(origin);
	if (!entry->build.label)
		entry->build.label = informational_version(origin, application->entry_name);
	digest_own_assemblies(origin);
	entry->build.assemblies = application->assemblies;
	entry->build.denied = application->denied;
	/* A trace file names its modules itself. */
	entry->build.is_unidentified = !entry->from_file && !application_is_identified(application);
	if (entry->build.is_unidentified && application->unread_path)
		note_unusable(origin, application->unread_path, application->unread_cause);
	entry->build.hash =
		application_build_hash(application, &entry->record, !entry->build.is_unidentified);
	entry->build.content_hash = application_content_hash(application, entry->build.hash);
	entry->build.origin = entry->analyzed ? ORIGIN_PREDICTED : ORIGIN_OBSERVED;
	entry->build.twin_hash = application_twin_hash(application, &entry->build);
}

void origin_plan_scan(struct origin *origin, struct method_scan *scan)
{
	const struct application *application = &origin->application;

	if (!application->files_found)
		return;
	/* `analyze` compiles every method in any case. */
	scan->is_unlimited = origin->entry->analyzed != NULL;
	method_scan_add(scan, application_module(origin, application->entry_name));
	LIST_FOREACH (assembly, application->assemblies) {
		const char *name = assembly->name;

		if (!text_equal(name, application->entry_name) &&
		    application_owns(application, origin->own, name, application->entry_path))
			method_scan_add(scan, application_module(origin, name));
	}
}

/* A bundle's assemblies do not show among the mappings, so only its events can tell. */
static bool nothing_loaded_yet(const struct origin *origin)
{
	if (origin->application.bundled || map_count(&origin->mapped.files) == 0)
		return false;
	MAP_FOREACH (struct mapped_file, file, &origin->mapped.files) {
		AUTO_FREE char *name = path_assembly_name(file->path);

		if (!text_ends_with(name, ".so") && !text_equal(name, CORE_LIBRARY) &&
		    !path_is_in_shared_framework(file->path))
			return false;
	}
	return true;
}

void origin_identify(struct origin *origin, const struct nettrace_header *header)
{
	struct process_entry *entry = origin->entry;
	struct application *application = &origin->application;

	entry->attached = header ? header->start_us : clock_now();
	if (header)
		take_facts_from_trace(origin, header);
	if (!entry->record.started)
		entry->record.started = entry->attached;
	mapped_files_read(&origin->mapped, origin->files);
	if (entry->record.program)
		application_read(application, entry->record.program, origin->files, &origin->mapped,
				 &origin->survey);
	if (application->bundled)
		placer_add_bundle(origin->placer, application->entry_path, NULL);
	if (entry->analyzed)
		application_add_files(application, entry->analyzed, origin->files);
	add_search_folders(origin);
	add_mapped_files(origin);
	add_analyzed_files(origin);
	describe_build(origin);

	entry->status.saw_start |= nothing_loaded_yet(origin);
	process_entry_set_state(entry, header ? PROCESS_EXITED : PROCESS_ATTACHED, NULL,
				entry->attached);
}

void origin_write_problems(const struct origin *origin)
{
	MAP_FOREACH (char, cause, &origin->problems)
		store_build_problem(origin->entry->store, origin->entry->ids.build,
				    (const char *)map_key(cause).data, cause);
}

void origin_committed(struct origin *origin)
{
	map_free(&origin->problems);
}

void origin_free(struct origin *origin)
{
	map_free(&origin->problems);
	text_list_free(&origin->application.projects);
	mapped_files_free(&origin->mapped);
	trace_survey_free(&origin->survey);
}
