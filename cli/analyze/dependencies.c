#include "cli/analyze/dependencies.h"

#include "cli/command.h"
#include "common/io.h"
#include "common/utf.h"
#include "dotnet/assembly/deps.h"

#include <fcntl.h>

json_t *analyze_read_settings(const struct analyze_target *target, const char *ending)
{
	AUTO_FREE char *path = analyze_target_sibling(target, ending);
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_BUFFER struct buffer room = { 0 };
	json_error_t cause;

	if (io_read_file(AT_FDCWD, path, DEPS_SIZE_MAX, &content) < 0)
		return NULL;

	struct span text = utf8_of_file(buffer_span(&content), &room);
	json_t *root = json_loadb((const char *)text.data, text.size, 0, &cause);
	if (!root)
		command_note("%s is ignored: line %d is not valid JSON", path, cause.line);
	return root;
}

static bool add_if_present(struct text_list *paths, const char *folder, const char *file)
{
	AUTO_FREE char *joined = xasprintf("%s/%s", folder, file);
	AUTO_FREE char *path = realpath(joined, NULL);

	if (path)
		text_list_add(paths, path);
	return path != NULL;
}

static bool suits_this_system(json_t *asset)
{
	const char *system = member_text(asset, "rid", NULL);

	return !system || text_equal(system, "unix") || text_equal(system, "linux");
}

static void add_assets(const struct analyze_target *target, const char *package, json_t *assets,
		       struct text_list *paths)
{
	const char *file;
	json_t *asset;

	json_object_foreach(assets, file, asset)
	{
		/* Only the files for one system keep their folder when they are copied. */
		const char *copied = json_object_get(asset, "rid") ? file : path_file_name(file);

		if (!text_ends_with(file, ".dll") || !suits_this_system(asset))
			continue;
		if (!add_if_present(paths, target->folder, copied) && package)
			add_if_present(paths, package, file);
	}
}

void analyze_list_dependencies(const struct analyze_target *target, struct text_list *paths)
{
	json_auto_t *root = analyze_read_settings(target, ".deps.json");
	const char *chosen = member_text(json_object_get(root, "runtimeTarget"), "name", "");
	json_t *libraries = json_object_get(json_object_get(root, "targets"), chosen);
	const char *name;
	json_t *library;

	json_object_foreach(libraries, name, library)
	{
		json_t *details = json_object_get(json_object_get(root, "libraries"), name);
		const char *relative = member_text(details, "path", NULL);
		AUTO_FREE char *package = NULL;

		if (relative && target->packages)
			package = xasprintf("%s/%s", target->packages, relative);
		add_assets(target, package, json_object_get(library, "runtimeTargets"), paths);
		add_assets(target, package, json_object_get(library, "runtime"), paths);
	}
}
