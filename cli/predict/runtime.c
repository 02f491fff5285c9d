#include "cli/predict/runtime.h"

#include "cli/analyze/helper.h"
#include "common/io.h"
#include "common/system.h"
#include "dotnet/assembly/deps.h"
#include "dotnet/assembly/paths.h"

#include <dirent.h>
#include <fcntl.h>

#define RUNTIME "dotnet/"
#define FOLDER_FILES_MAX 1024

struct installation {
	const struct stage *stage;
	struct deployment *deployment; /* whose process has it; NULL for one of this host */
	const char *root;
	const char *listed; /* the same folder, by a path of ours */
};

static int copy_file(const struct installation *from, const char *folder, const char *name,
		     struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s/%s", from->root, folder, name);
	AUTO_FREE char *place = xasprintf(RUNTIME "%s/%s", folder, name);
	struct local_files ours = local_files_of_user(0, NULL);
	const struct file_request request = { .path = path };
	AUTO_CLOSE int fd = from->deployment ? deployment_open_path(from->deployment, path, error)
					     : ours.source.open(&ours.source, &request, error);

	return fd < 0 ? fd : stage_add_code(from->stage, fd, place, error);
}

static bool is_needed(const char *name)
{
	return text_ends_with(name, ".dll") || text_ends_with(name, ".so") ||
	       text_ends_with(name, ".json");
}

static int copy_version(const struct installation *from, const char *parent, const char *version,
			struct error *error)
{
	AUTO_FREE char *folder = xasprintf("%s/%s", parent, version);
	AUTO_FREE char *listed = xasprintf("%s/%s", from->listed, folder);
	DIR *entries = opendir(listed);
	size_t count = 0;
	int result = 0;

	if (!entries)
		return error_errno(error, "cannot open %s/%s", from->root, folder);
	for (const struct dirent *entry; result == 0 && (entry = readdir(entries));) {
		if (++count > FOLDER_FILES_MAX)
			result = error_set(error, -EFBIG, "%s/%s has more than %d files",
					   from->root, folder, FOLDER_FILES_MAX);
		else if (is_needed(entry->d_name))
			result = copy_file(from, folder, entry->d_name, error);
	}
	closedir(entries);
	return result;
}

static int copy_installation(const struct installation *from, const struct dotnet_runtime *runtime,
			     struct error *error)
{
	AUTO_FREE char *resolver = dotnet_best_version(from->listed, "host/fxr", DOTNET_ANY_MAJOR);
	int result = copy_file(from, ".", "dotnet", error);

	if (result == 0)
		result = copy_version(from, "host/fxr", resolver ?: runtime->version, error);
	if (result == 0)
		result = copy_version(from, "shared/" DOTNET_CORE, runtime->version, error);
	if (result == 0 && runtime->aspnet)
		result = copy_version(from, "shared/" DOTNET_ASPNET, runtime->aspnet, error);
	return result;
}

static bool config_names_aspnet(struct deployment *deployment)
{
	AUTO_FREE char *name = xasprintf("%s.runtimeconfig.json", deployment->entry);
	AUTO_CLOSE int fd = deployment_open(deployment, name, NULL);
	AUTO_BUFFER struct buffer text = { 0 };

	return fd >= 0 && io_read_all(fd, DEPS_SIZE_MAX, &text) == 0 &&
	       strstr(buffer_text(&text), DOTNET_ASPNET);
}

/* NULL if the service does not use ASP.NET Core. It is released together with the runtime. */
static char *aspnet_version(struct deployment *deployment, const char *core_version)
{
	MAP_FOREACH (struct mapped_file, file, &deployment->mapped.files) {
		AUTO_FREE char *folder = path_folder(file->path);

		if (strstr(folder, "/shared/" DOTNET_ASPNET "/"))
			return xstrdup(path_file_name(folder));
	}
	return config_names_aspnet(deployment) ? xstrdup(core_version) : NULL;
}

/* NULL if it is self-contained, or an update has removed the files. */
static char *root_of_process(const struct deployment *deployment)
{
	const struct mapped_file *core = mapped_files_named(&deployment->mapped, "libcoreclr.so");
	const char *end = core ? strstr(core->path, "/shared/" DOTNET_CORE "/") : NULL;

	return end && !core->deleted ? xstrndup(core->path, (size_t)(end - core->path)) : NULL;
}

static int copy_runtime(const struct stage *stage, struct deployment *deployment,
			const struct dotnet_runtime *runtime, struct error *error)
{
	AUTO_FREE char *installed = dotnet_find_installation(runtime->version, runtime->aspnet);
	AUTO_FREE char *root = root_of_process(deployment);

	if (installed)
		return copy_installation(
			&(struct installation){ stage, NULL, installed, installed }, runtime,
			error);
	if (!root)
		return error_set(error, -ENOENT,
				 "it runs on .NET %s%s, which is not installed here. Install that "
				 "very version, or set DOTNET_ROOT to its folder",
				 runtime->version, runtime->aspnet ? " with ASP.NET Core" : "");

	AUTO_FREE char *top = path_of_fd(deployment->view.root);
	AUTO_FREE char *listed = xasprintf("%s%s", top, root);
	return copy_installation(&(struct installation){ stage, deployment, root, listed }, runtime,
				 error);
}

int stage_runtime(const struct stage *stage, struct deployment *deployment,
		  struct dotnet_runtime *runtime, struct error *error)
{
	const char *version = member_text(deployment->basis, "runtime", "");

	if (dotnet_major(version) < DOTNET_OLDEST_MAJOR || strchr(version, '/'))
		return error_set(error, -ENODATA, "the version of its runtime is not known");
	*runtime = (struct dotnet_runtime){
		.host = stage_path(stage, RUNTIME "dotnet"),
		.version = xstrdup(version),
		.aspnet = aspnet_version(deployment, version),
		.major = dotnet_major(version),
	};
	return copy_runtime(stage, deployment, runtime, error);
}

int stage_helper(const struct stage *stage, char **path, struct error *error)
{
	AUTO_FREE char *installed = NULL;
	int result = helper_find(&installed, error);

	if (result < 0)
		return result;

	AUTO_FREE char *place = xasprintf("helper/%s", path_file_name(installed));
	AUTO_CLOSE int fd = open(installed, O_RDONLY | O_CLOEXEC);
	*path = stage_path(stage, place);
	if (fd < 0)
		return error_errno(error, "cannot open %s", installed);
	return stage_add(stage, fd, place, error);
}
