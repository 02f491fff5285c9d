#include "collector/recorder/trace_survey.h"

#include "collector/placing/placer.h"
#include "common/text.h"
#include "common/utf.h"
#include "dotnet/assembly/paths.h"
#include "process/mapped_files.h"
#include "store/flags.h"

#include <limits.h>

static void see_module(struct trace_survey *survey, const struct module_event *event)
{
	if (event->flags & MODULE_EVENT_DYNAMIC || event->path.size == 0 ||
	    event->path.size / 2 > PATH_MAX || map_count(&survey->modules) >= PLACER_MODULES_MAX)
		return;

	AUTO_FREE char *path = text_of_utf16(event->path);
	struct surveyed_module *module =
		map_ensure_text(&survey->modules, path, sizeof(*module), NULL);

	module->path = (const char *)map_key(module).data;
	memcpy(module->pdb_id, event->pdb_id, sizeof(module->pdb_id));
	if (!survey->runtime)
		survey->runtime = path_runtime_version(path);
	/* The core library is always precompiled. */
	if (text_equal(path_file_name(path), CORE_LIBRARY ".dll"))
		survey->ready_to_run_off = !(event->flags & MODULE_EVENT_READY_TO_RUN);
}

static void see_runtime(struct trace_survey *survey, const struct information_event *event)
{
	AUTO_FREE char *path = text_of_utf16(event->runtime_path);

	if (!survey->runtime)
		survey->runtime = path_runtime_version(path);
}

void trace_survey_event(struct trace_survey *survey, const struct runtime_event *event)
{
	if (event->kind == RUNTIME_EVENT_MODULE_LOAD || event->kind == RUNTIME_EVENT_MODULE_RUNDOWN)
		see_module(survey, &event->module);
	else if (event->kind == RUNTIME_EVENT_INFORMATION)
		see_runtime(survey, &event->information);
	else if (event->kind == RUNTIME_EVENT_PROCESS && !survey->command_line)
		survey->command_line = text_of_utf16(event->process.command_line);
}

bool trace_survey_has(const struct trace_survey *survey, enum runtime_event_kind kind)
{
	return survey->kinds & (1U << kind);
}

unsigned trace_survey_flags(const struct trace_survey *survey, bool is_whole)
{
	unsigned flags = survey->ready_to_run_off ? PROCESS_READY_TO_RUN_OFF : 0;

	if (is_whole && !trace_survey_has(survey, RUNTIME_EVENT_METHOD_LOAD))
		flags |= PROCESS_LACKS_JIT_EVENTS;
	if (is_whole && map_count(&survey->modules) == 0)
		flags |= PROCESS_LACKS_MODULE_EVENTS;
	return flags;
}

void trace_survey_free(struct trace_survey *survey)
{
	map_free(&survey->modules);
	free(survey->command_line);
	free(survey->runtime);
	*survey = (struct trace_survey){ 0 };
}

/* Where the command line names this assembly or its executable, or NULL. Paths may hold spaces. */
static const char *find_in_command(const char *command, const char *path)
{
	AUTO_FREE char *name = path_assembly_name(path);
	size_t length = strlen(name);

	for (const char *at = command; length && (at = strstr(at, name)); at++) {
		const char *end = at + length;

		if (text_starts_with(end, ".dll") || text_starts_with(end, ".exe"))
			end += strlen(".dll");
		if ((at == command || strchr("/\\ \"", at[-1])) && strchr(" \"", *end))
			return at;
	}
	return NULL;
}

static char *first_word(const char *command)
{
	if (command[0] == '"')
		return xstrndup(command + 1, strcspn(command + 1, "\""));
	return xstrndup(command, strcspn(command, " "));
}

/* For a trace without modules. */
static char *program_of_command(const char *command)
{
	AUTO_FREE char *host = first_word(command);
	AUTO_FREE char *host_name = path_assembly_name(host);
	const char *end = strstr(command, ".dll");

	if (!end || !text_equal(host_name, "dotnet"))
		return host[0] ? TAKE(host) : NULL;

	const char *start = end;
	while (start > command && !strchr(" \"", start[-1]))
		start--;
	return xstrndup(start, (size_t)(end - start) + strlen(".dll"));
}

char *trace_survey_program(const struct trace_survey *survey)
{
	const char *command = survey->command_line ? survey->command_line : "";
	const char *first_loaded = NULL;
	const char *first_named = NULL;
	const char *position = NULL;

	MAP_FOREACH (struct surveyed_module, module, &survey->modules) {
		AUTO_FREE char *name = path_assembly_name(module->path);

		if (path_is_in_shared_framework(module->path))
			continue;
		if (!first_loaded && !is_framework_assembly_name(name))
			first_loaded = module->path;

		const char *at = find_in_command(command, module->path);
		if (at && (!position || at < position)) {
			position = at;
			first_named = module->path;
		}
	}
	if (first_named)
		return xstrdup(first_named);

	/* A bundle's modules have no folder, and a late trace may lack the entry assembly. */
	char *program = program_of_command(command);
	if (program && (!first_loaded || !text_equal(path_file_name(program), "dotnet")))
		return program;
	free(program);
	return xstrdup(first_loaded);
}
