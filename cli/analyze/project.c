#include "cli/analyze/project.h"

#include "cli/analyze/installations.h"
#include "cli/command.h"
#include "common/io.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#define OUTPUT_MAX (64U << 20)

static bool is_project(const char *name)
{
	return text_ends_with(name, ".csproj") || text_ends_with(name, ".fsproj") ||
	       text_ends_with(name, ".vbproj");
}

static int find_in_folder(const char *path, DIR *folder, char **project, struct error *error)
{
	AUTO_TEXT_LIST struct text_list names = { 0 };

	for (struct dirent *entry; (entry = readdir(folder));) {
		if (is_project(entry->d_name))
			text_list_add(&names, entry->d_name);
	}
	if (names.count == 0)
		return error_set(error, -EISDIR,
				 "this folder has no project; name a project or an assembly");
	text_list_sort(&names);
	if (names.count > 1)
		return error_set(error, -EISDIR, "this folder has both %s and %s; name one",
				 names.items[0], names.items[1]);
	*project = xasprintf("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", names.items[0]);
	return 0;
}

int project_find(const char *path, char **project, struct error *error)
{
	DIR *folder = opendir(path);

	if (folder) {
		int result = find_in_folder(path, folder, project, error);

		closedir(folder);
		return result;
	}
	if (text_ends_with(path, ".sln") || text_ends_with(path, ".slnx"))
		return error_set(error, -EINVAL, "this is a solution; name one of its projects");
	*project = is_project(path) ? xstrdup(path) : NULL;
	return 0;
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
static int run_sdk(const struct text_list *command, struct buffer *output, struct error *error)
{
	FILE *file = tmpfile();
	int status = 0;
	pid_t pid;

	if (!file)
		return error_errno(error, "cannot create a temporary file");
	int result = spawn(command->items, fileno(file), &pid);
	if (result == 0) {
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
		lseek(fileno(file), 0, SEEK_SET);
		result = io_read_all(fileno(file), OUTPUT_MAX, output);
	}
	fclose(file);
	if (result < 0)
		return error_set(error, result, "cannot run %s: %s", command->items[0],
				 strerror(-result));
	if (status == 0)
		return 0;
	io_write_all(STDERR_FILENO, buffer_span(output));
	return error_set(error, -EIO, "`dotnet %s` failed", command->items[1]);
}

struct build {
	const char *dotnet;
	const char *project;
	const char *framework;
};

static int run_verb(const struct build *build, const char *verb, const char *option,
		    struct buffer *output, struct error *error)
{
	AUTO_TEXT_LIST struct text_list command = { 0 };
	const char *words[] = {
		build->dotnet, verb, build->project, "-nologo", "-property:Configuration=Release",
		option
	};

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		text_list_add(&command, words[i]);
	if (build->framework) {
		/* `dotnet build` keeps its own option from the restore, which needs them all. */
		const char *prefix =
			text_equal(verb, "build") ? "--framework" : "-property:TargetFramework";
		AUTO_FREE char *framework = xasprintf("%s=%s", prefix, build->framework);

		text_list_add(&command, framework);
	}
	return run_sdk(&command, output, error);
}

static int read_properties(const struct build *build, json_t **properties, struct error *error)
{
	AUTO_BUFFER struct buffer output = { 0 };

	if (run_verb(build, "msbuild", "-getProperty:TargetPath,TargetFrameworks,NuGetPackageRoot",
		     &output, error) < 0)
		return error_set(error, -EIO,
				 "cannot find the project's assembly, which takes .NET SDK 8 or "
				 "later; name the .dll instead");

	const char *start = strchr(buffer_text(&output), '{');
	json_auto_t *reply = json_loads(start ? start : "", JSON_DISABLE_EOF_CHECK, NULL);
	json_decref(*properties);
	*properties = json_incref(json_object_get(reply, "Properties"));
	return 0;
}

/* net8.0 and later; then .NET Standard; last .NET Framework (net48) and platforms (-windows). */
static int framework_preference(const char *name)
{
	if (strchr(name, '-') || !strchr(name, '.'))
		return 0;
	return text_starts_with(name, "net") && isdigit((unsigned char)name[3]) ? 2 : 1;
}

static char *newest_framework(const char *list)
{
	AUTO_FREE char *names = xstrdup(list);
	const char *best = NULL;
	char *rest = names;

	for (const char *name; (name = strtok_r(rest, "; \n\t", &rest));) {
		int order = best ? framework_preference(name) - framework_preference(best) : 1;

		if (order > 0 || (order == 0 && strverscmp(name, best) > 0))
			best = name;
	}
	return xstrdup(best);
}

int project_build(const char *project, const char *framework, char **assembly, char **packages,
		  struct error *error)
{
	AUTO_FREE char *dotnet = dotnet_find_sdk();
	AUTO_FREE char *path = realpath(project, NULL);
	AUTO_FREE char *newest = NULL;
	AUTO_BUFFER struct buffer output = { 0 };
	json_auto_t *properties = NULL;
	struct build build = { dotnet, path, framework };

	if (!path)
		return error_errno(error, "cannot open it");
	if (!dotnet)
		return error_set(error, -ENOENT,
				 "building it takes a .NET SDK, and none was found "
				 "in PATH or DOTNET_ROOT");
	command_note("building %s in Release", project);
	int result = run_verb(&build, "build", "-verbosity:quiet", &output, error);
	if (result == 0)
		result = read_properties(&build, &properties, error);
	if (result == 0 && !*member_text(properties, "TargetPath", "")) {
		build.framework = newest =
			newest_framework(member_text(properties, "TargetFrameworks", ""));
		result = read_properties(&build, &properties, error);
	}
	if (result < 0)
		return result;

	if (!*member_text(properties, "TargetPath", ""))
		return error_set(error, -ENOENT, "the project builds no assembly");
	*assembly = xstrdup(member_text(properties, "TargetPath", ""));
	if (*member_text(properties, "NuGetPackageRoot", ""))
		*packages = xstrdup(member_text(properties, "NuGetPackageRoot", ""));
	return 0;
}
