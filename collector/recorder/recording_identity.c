/* Works out which process, service and build a recording is of, and where its assemblies are. */
#include "collector/recorder/recorder_internal.h"
#include "common/utf.h"
#include "dotnet/assembly/members.h"
#include "dotnet/assembly/paths.h"

#include <inttypes.h>

#define PROBLEMS_MAX 256
#define LABEL_LENGTH_MAX 256

static int open_assembly(void *context, const char *path, struct error *error)
{
	struct recording *recording = context;
	const struct mapped_file *mapped = map_find_text(&recording->mapped.files, path);
	const struct file_request request = { .kind = FILE_ASSEMBLY, .path = path };

	if (mapped && mapped->deleted)
		return error_set(error, -ESTALE,
				 "the file was replaced or deleted after the process loaded it");
	return recording->files->open(recording->files, &request, error);
}

static void note_unusable(void *context, const char *path, const char *cause)
{
	struct recording *recording = context;
	AUTO_BUFFER struct buffer valid = { 0 };
	bool added = false;

	if (map_count(&recording->problems) >= PROBLEMS_MAX)
		return;
	buffer_add_valid_utf8(&valid, span_of_text(cause));

	char *kept = map_ensure_text(&recording->problems, path, valid.size + 1, &added);
	if (added)
		memcpy(kept, buffer_text(&valid), valid.size);
	recording->entry->changed = true;
}

static void add_mapped_files(struct recording *recording)
{
	MAP_FOREACH (struct mapped_file, file, &recording->mapped.files) {
		if (!text_ends_with(file->path, ".so"))
			placer_add_file(recording->placer, file->path);
	}
}

static void find_files(void *context)
{
	struct recording *recording = context;

	if (mapped_files_read(&recording->mapped, recording->files))
		add_mapped_files(recording);
}

struct placer_hooks recording_file_hooks(struct recording *recording)
{
	return (struct placer_hooks){
		.open = open_assembly,
		.unusable = note_unusable,
		.find_files = find_files,
		.context = recording,
	};
}

void recording_see_module(struct recording *recording, const struct module_event *event)
{
	struct process_entry *entry = recording->entry;
	AUTO_BUFFER struct buffer path = { 0 };

	buffer_add_utf16(&path, event->path);

	/* A plug-in that is loaded again: the placer checks the new file against this event. */
	struct mapped_file *mapped = map_find_text(&recording->mapped.files, buffer_text(&path));
	if (mapped)
		mapped->deleted = false;

	/* The entry assembly is the first of the application's to load. */
	AUTO_FREE char *name = path_assembly_name(buffer_text(&path));
	if (!entry->status.saw_start && (text_equal(name, CORE_LIBRARY) ||
					 text_equal(name, recording->application.entry_name))) {
		entry->status.saw_start = true;
		entry->changed = true;
	}
}

static void take_facts_from_trace(struct recording *recording, const struct nettrace_header *header)
{
	struct process_entry *entry = recording->entry;
	struct process_record *record = &entry->record;
	AUTO_FREE char *program = trace_survey_program(&recording->survey);

	record->identity = arena_printf(&entry->arena, "trace:%" PRIu32 ":%" PRId64 ":%" PRIu64,
					header->pid, header->start_us, header->start_ticks);
	if (!record->pid)
		record->pid = header->pid;
	if (!record->started)
		record->started = header->start_us;
	if (!record->program)
		record->program = process_entry_text(entry, program);
	if (!record->runtime)
		record->runtime = process_entry_text(entry, recording->survey.runtime);
	entry->status.imported = clock_now();
}

/* The path of some file of the runtime, or NULL. */
static const char *runtime_file(const struct recording *recording)
{
	const struct mapped_file *mapped = mapped_files_named(&recording->mapped, "libcoreclr.so");

	if (mapped)
		return mapped->path;
	MAP_FOREACH (struct surveyed_module, module, &recording->survey.modules) {
		if (text_equal(path_file_name(module->path), CORE_LIBRARY ".dll"))
			return module->path;
	}
	return NULL;
}

/* A method's calls are stored once, often before the assemblies that they lead to are loaded. */
static void add_search_folders(struct recording *recording)
{
	const char *file = runtime_file(recording);

	if (recording->application.folder)
		placer_add_search_folder(recording->placer, recording->application.folder);
	if (!file || !path_is_in_shared_framework(file))
		return;

	AUTO_FREE char *runtime = path_folder(file);
	AUTO_FREE char *versions = path_folder(runtime);
	AUTO_FREE char *shared = path_folder(versions);
	AUTO_FREE char *web =
		xasprintf("%s/Microsoft.AspNetCore.App/%s", shared, path_file_name(runtime));

	placer_add_search_folder(recording->placer, runtime);
	placer_add_search_folder(recording->placer, web);
}

/* The module of one of the application's assemblies, or NULL. */
static struct code_module *application_module(struct recording *recording, const char *name)
{
	const struct application *application = &recording->application;
	AUTO_FREE char *file = xasprintf("%s.dll", name);
	struct code_module *module = NULL;

	if (!application->files_found)
		return NULL;
	if (!application->bundled) {
		AUTO_FREE char *path = xasprintf("%s/%s", application->folder, file);

		for (size_t i = 0; i < application->assembly_count; i++) {
			if (text_equal(application->assemblies[i].name, name))
				return placer_add_file(recording->placer, path);
		}
		return NULL;
	}
	for (size_t i = 0; (module = placer_module_at(recording->placer, i)); i++) {
		if (text_equal(module->entry, file))
			break;
	}
	return module;
}

static const char *informational_version(struct recording *recording, const char *name)
{
	struct code_module *module = name ? application_module(recording, name) : NULL;
	const struct assembly *assembly =
		module ? placer_read_module(recording->placer, module) : NULL;

	if (!assembly)
		return NULL;

	AUTO_FREE char *version = metadata_informational_version(&assembly->metadata);
	if (version)
		version[utf8_prefix_length(version, LABEL_LENGTH_MAX)] = '\0';
	return process_entry_text(recording->entry, version);
}

static const char *runtime_version(struct recording *recording)
{
	struct process_entry *entry = recording->entry;
	const char *file = runtime_file(recording);
	AUTO_FREE char *installed = file ? path_runtime_version(file) : NULL;
	const char *version = entry->record.runtime;

	if (!version)
		version = process_entry_text(entry, installed);
	if (!version)
		version = informational_version(recording, CORE_LIBRARY);
	/* However it was learnt, one runtime must give one build. */
	return version ? arena_strndup(&entry->arena, version, strcspn(version, "+ ")) : NULL;
}

static void describe_build(struct recording *recording)
{
	const struct application *application = &recording->application;
	struct process_entry *entry = recording->entry;
	struct build_assembly *assemblies =
		arena_alloc(&entry->arena, application->assembly_count * sizeof(*assemblies));

	if (!entry->record.service)
		entry->record.service = process_entry_text(entry, application->entry_name);
	if (!entry->record.service)
		entry->record.service = "unknown";
	entry->record.runtime = runtime_version(recording);
	if (!entry->build.label)
		entry->build.label = informational_version(recording, application->entry_name);

	/* The entry outlives the recording if its last write fails. */
	for (size_t i = 0; i < application->assembly_count; i++) {
		assemblies[i] = application->assemblies[i];
		assemblies[i].name = arena_strdup(&entry->arena, assemblies[i].name);
	}
	entry->build.assemblies = assemblies;
	entry->build.assembly_count = application->assembly_count;
	application_build_hash(application, &entry->record, recording->build_hash);
	entry->build.hash = arena_strdup(&entry->arena, recording->build_hash);
}

static void plan_scan(struct recording *recording)
{
	const struct application *application = &recording->application;
	const struct text_list *globs = &recording->modules.own;

	if (!application->files_found)
		return;
	method_scan_add(&recording->scan, application_module(recording, application->entry_name));
	for (size_t i = 0; i < application->assembly_count; i++) {
		const char *name = application->assemblies[i].name;

		if (!text_equal(name, application->entry_name) &&
		    application_owns(application, globs, name, application->entry_path))
			method_scan_add(&recording->scan, application_module(recording, name));
	}
}

/* A bundle's assemblies do not show among the mappings, so only its events can tell. */
static bool nothing_loaded_yet(const struct recording *recording)
{
	if (recording->application.bundled || map_count(&recording->mapped.files) == 0)
		return false;
	MAP_FOREACH (struct mapped_file, file, &recording->mapped.files) {
		AUTO_FREE char *name = path_assembly_name(file->path);

		if (!text_ends_with(name, ".so") && !text_equal(name, CORE_LIBRARY) &&
		    !path_is_in_shared_framework(file->path))
			return false;
	}
	return true;
}

void recording_begin(struct recording *recording, const struct nettrace_header *header)
{
	struct process_entry *entry = recording->entry;
	struct application *application = &recording->application;

	entry->attached = header ? header->start_us : clock_now();
	if (header)
		take_facts_from_trace(recording, header);
	if (!entry->record.started)
		entry->record.started = entry->attached;
	mapped_files_read(&recording->mapped, recording->files);
	if (entry->record.program)
		application_read(application, entry->record.program, recording->files,
				 &recording->mapped, &recording->survey);
	if (application->bundled)
		placer_add_bundle(recording->placer, application->entry_path, NULL);
	/* Without this, the helper that forces the compilation would count as own code. */
	if (entry->analyze && !application->has_deps && !recording->modules.own.count &&
	    application->entry_name)
		text_list_add(&recording->modules.own, application->entry_name);
	add_search_folders(recording);
	add_mapped_files(recording);
	describe_build(recording);
	plan_scan(recording);

	entry->status.saw_start |= nothing_loaded_yet(recording);
	process_entry_set_state(entry, header ? PROCESS_EXITED : PROCESS_ATTACHED, NULL,
				entry->attached);
	recording->begun = true;
	if (recorder_begin(recording->recorder))
		recording_write(recording);
}
