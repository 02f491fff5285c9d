#include "cli/analyze/project.h"

#include "cli/analyze/installations.h"
#include "cli/command.h"
#include "common/io.h"

#include <ctype.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <strings.h>
#include <sys/wait.h>

#define OUTPUT_MAX (64U << 20)
#define TARGETS_FILE "describe.targets"
#define REPLY_FILE "projects"

/*
 * Every project imports this, so MSBuild itself applies a solution's configurations and conditions.
 * It adds a line for each target framework, with the fields of struct built_project between tabs.
 */
static const char describing_targets[] =
	"<Project><Target Name='InlinewatchDescribe'>\n"
	"<ItemGroup><InlinewatchFramework Include='$(TargetFrameworks)'/></ItemGroup>\n"
	"<MSBuild Condition=\"'$(IsCrossTargetingBuild)' == 'true'\"\n"
	" Projects='$(MSBuildProjectFullPath)' Targets='InlinewatchDescribe'\n"
	" Properties='TargetFramework=%(InlinewatchFramework.Identity)'/>\n"
	"<WriteLinesToFile File='$(MSBuildThisFileDirectory)" REPLY_FILE "'\n"
	" Condition=\"'$(IsCrossTargetingBuild)' != 'true'\n"
	"  and '$(UsingMicrosoftNoTargetsSdk)' != 'true'\"\n"
	" Lines='$(MSBuildProjectFullPath)&#9;$(TargetFramework)&#9;$(TargetPath)&#9;"
	"$(NuGetPackageRoot)&#9;$(IsTestProject) $(IsTestingPlatformApplication)'/>\n"
	"</Target></Project>\n";

bool path_is_project(const char *path)
{
	return text_ends_with(path, ".csproj") || text_ends_with(path, ".fsproj") ||
	       text_ends_with(path, ".vbproj");
}

bool path_is_solution(const char *path)
{
	return text_ends_with(path, ".sln") || text_ends_with(path, ".slnx") ||
	       text_ends_with(path, ".slnf");
}

static int spawn(char *const *command, int output, pid_t *pid)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	int code = posix_spawn(pid, command[0], &actions, NULL, command, environ);
	posix_spawn_file_actions_destroy(&actions);
	return -code;
}

/* The output goes to a file, since a build server that stays behind would hold a pipe open. It is
 * shown only if the command fails. */
static int run_sdk(const struct text_list *command, struct error *error)
{
	AUTO_BUFFER struct buffer output = { 0 };
	FILE *file = tmpfile();
	int status = 0;
	pid_t pid;

	if (!file)
		return error_errno(error, "cannot create a temporary file");
	int result = spawn(command->items, fileno(file), &pid);
	if (result == 0) {
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
		lseek(fileno(file), 0, SEEK_SET);
		result = io_read_all(fileno(file), OUTPUT_MAX, &output);
	}
	fclose(file);
	if (result < 0)
		return error_set(error, result, "cannot run %s: %s", command->items[0],
				 strerror(-result));
	if (status == 0)
		return 0;
	io_write_all(STDERR_FILENO, buffer_span(&output));
	return error_set(error, -EIO, "`dotnet %s` failed", command->items[1]);
}

struct build {
	const char *dotnet;
	const char *path;
	const struct build_options *options;
	struct arena *arena;
};

/* `options` end with NULL. */
static int run_verb(const struct build *build, const char *verb, const char *const *options,
		    struct error *error)
{
	AUTO_TEXT_LIST struct text_list command = { 0 };
	const char *words[] = { build->dotnet,	    verb,
				build->path,	    "-nologo",
				"-verbosity:quiet", "-property:Configuration=Release" };

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		text_list_add(&command, words[i]);
	for (; *options; options++)
		text_list_add(&command, *options);
	return run_sdk(&command, error);
}

/* A solution's projects need not all have the framework. */
static const char *framework_option(const struct build *build, const char *option)
{
	if (!build->options->framework || path_is_solution(build->path))
		return NULL;
	return arena_printf(build->arena, "%s=%s", option, build->options->framework);
}

static int ask_msbuild(const struct build *build, const char *targets, struct error *error)
{
	const char *options[] = {
		"-target:InlinewatchDescribe",
		/* Several nodes would write the reply at once. */
		"-maxCpuCount:1",
		arena_printf(build->arena, "-property:CustomAfterMicrosoftCommonTargets=\"%s\"",
			     targets),
		arena_printf(build->arena,
			     "-property:CustomAfterMicrosoftCommonCrossTargetingTargets=\"%s\"",
			     targets),
		framework_option(build, "-property:TargetFramework"),
		NULL,
	};
	int result = io_replace_file(targets, span_of_text(describing_targets), 0600, error);

	return result < 0 ? result : run_verb(build, "msbuild", options, error);
}

static int describe(const struct build *build, struct buffer *reply, struct error *error)
{
	AUTO_FREE char *folder = NULL;
	int result = io_make_temporary_folder(&folder, error);

	if (result < 0)
		return result;

	AUTO_FREE char *targets = xasprintf("%s/" TARGETS_FILE, folder);
	AUTO_FREE char *reply_path = xasprintf("%s/" REPLY_FILE, folder);
	result = ask_msbuild(build, targets, error);
	if (result == 0 && access(reply_path, F_OK) == 0)
		result = io_read_path(reply_path, OUTPUT_MAX, reply, error);
	unlink(reply_path);
	unlink(targets);
	rmdir(folder);
	return result;
}

/* net8.0 and later; then .NET Standard; last .NET Framework (net48) and platforms (-windows). */
static int framework_preference(const char *name)
{
	if (strchr(name, '-') || !strchr(name, '.'))
		return 0;
	return text_starts_with(name, "net") && isdigit((unsigned char)name[3]) ? 2 : 1;
}

static bool is_better_framework(const char *name, const char *best, const char *wanted)
{
	int order = framework_preference(name) - framework_preference(best);

	if (wanted && (strcasecmp(name, wanted) == 0 || strcasecmp(best, wanted) == 0))
		return strcasecmp(name, wanted) == 0;
	return order > 0 || (order == 0 && strverscmp(name, best) > 0);
}

static void add_project(const struct build *build, char *line, struct built_projects *projects)
{
	struct built_project project = { .path = strsep(&line, "\t") };

	project.framework = strsep(&line, "\t");
	project.assembly = strsep(&line, "\t");
	project.packages = strsep(&line, "\t");
	project.is_test = line && text_is_among("true", line);
	if (!path_is_project(project.path) || !project.assembly || !*project.assembly)
		return;
	if (project.packages && !*project.packages)
		project.packages = NULL;
	LIST_FOREACH (known, *projects) {
		if (!text_equal(known->path, project.path))
			continue;
		if (is_better_framework(project.framework, known->framework,
					build->options->framework))
			*known = project;
		return;
	}
	LIST_ADD(build->arena, *projects, project);
}

static int compare_projects(const void *left, const void *right)
{
	return strcmp(((const struct built_project *)left)->path,
		      ((const struct built_project *)right)->path);
}

int project_build(const char *path, const struct build_options *options, struct arena *arena,
		  struct built_projects *projects, struct error *error)
{
	AUTO_FREE char *dotnet = dotnet_find_sdk();
	AUTO_FREE char *real_path = realpath(path, NULL);
	AUTO_BUFFER struct buffer reply = { 0 };
	const struct build build = { dotnet, real_path, options, arena };
	int result = 0;

	if (!real_path)
		return error_errno(error, "cannot open it");
	if (!dotnet)
		return error_set(error, -ENOENT,
				 "building it takes a .NET SDK, and none was found "
				 "in PATH or DOTNET_ROOT");
	if (!options->is_built) {
		/* `dotnet build` keeps its own option from the restore, which needs them all. */
		const char *more[] = { framework_option(&build, "--framework"), NULL };

		command_note("building %s in Release", path);
		result = run_verb(&build, "build", more, error);
	}
	if (result == 0)
		result = describe(&build, &reply, error);
	if (result < 0)
		return result;

	struct span text = buffer_span(&reply);
	for (struct span line; span_line(&text, &line);)
		add_project(&build, arena_strndup(arena, (const char *)line.data, line.size),
			    projects);
	LIST_SORT(*projects, compare_projects);
	return projects->count > 0 ? 0 : error_set(error, -ENOENT, "it builds no assembly");
}
