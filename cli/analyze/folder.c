#include "cli/analyze/folder.h"

#include "cli/analyze/project.h"
#include "dotnet/assembly/deps.h"
#include "dotnet/assembly/paths.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEARCH_DEPTH_MAX 16

static void list(const char *folder, bool (*is_wanted)(const char *path), struct text_list *paths)
{
	AUTO_TEXT_LIST struct text_list found = { 0 };
	DIR *entries = opendir(folder);

	if (!entries)
		return;
	for (struct dirent *entry; (entry = readdir(entries));) {
		AUTO_FREE char *path = xasprintf(
			"%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entry->d_name);

		if (entry->d_name[0] != '.' && is_wanted(path))
			text_list_add(&found, path);
	}
	closedir(entries);
	text_list_sort(&found);
	text_list_add_all(paths, &found);
}

void folder_list_projects(const char *folder, struct text_list *paths)
{
	list(folder, path_is_project, paths);
}

static bool is_assembly(const char *path)
{
	return text_ends_with(path, ".dll");
}

void folder_list_assemblies(const char *folder, struct text_list *paths)
{
	list(folder, is_assembly, paths);
}

/* A project has built it, and that file tells its other projects from its packages. */
static bool has_deps(const char *path)
{
	if (!is_assembly(path))
		return false;

	AUTO_FREE char *deps =
		xasprintf("%.*s" DEPS_SUFFIX, (int)(strlen(path) - strlen(".dll")), path);
	return access(deps, F_OK) == 0;
}

static bool may_be_own(const char *path)
{
	AUTO_FREE char *name = path_assembly_name(path);

	return is_assembly(path) && !is_framework_assembly_name(name);
}

static bool may_hold_projects(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	       !text_is_among(path_file_name(path), "bin obj artifacts node_modules");
}

static void search_for_projects(const char *folder, int depth, struct text_list *paths)
{
	AUTO_TEXT_LIST struct text_list folders = { 0 };

	list(folder, path_is_project, paths);
	if (depth < SEARCH_DEPTH_MAX)
		list(folder, may_hold_projects, &folders);
	for (size_t i = 0; i < folders.count; i++)
		search_for_projects(folders.items[i], depth + 1, paths);
}

int folder_list_operands(const char *folder, struct text_list *paths, struct error *error)
{
	AUTO_TEXT_LIST struct text_list solutions = { 0 };

	if (access(folder, R_OK | X_OK) < 0)
		return error_errno(error, "cannot open it");
	list(folder, path_is_project, paths);
	list(folder, path_is_solution, &solutions);
	if (paths->count != 1 && solutions.count > 1)
		return error_set(error, -EISDIR, "this folder has both %s and %s; name one",
				 path_file_name(solutions.items[0]),
				 path_file_name(solutions.items[1]));
	if (paths->count != 1 && solutions.count == 1) {
		text_list_free(paths);
		text_list_add_all(paths, &solutions);
	}
	if (paths->count == 0)
		list(folder, has_deps, paths);
	if (paths->count == 0)
		list(folder, may_be_own, paths);
	if (paths->count == 0)
		search_for_projects(folder, 0, paths);
	if (paths->count == 0)
		return error_set(error, -EISDIR,
				 "this folder has no project, solution or assembly");
	return 0;
}
