#include "dotnet/assembly/paths.h"

#include "common/text.h"

#include <string.h>
#include <strings.h>

#define RUNTIME_FOLDER "Microsoft.NETCore.App"

char *path_folder(const char *path)
{
	size_t length = (size_t)(path_file_name(path) - path);

	return xstrndup(path, length > 1 ? length - 1 : length);
}

char *path_assembly_name(const char *path)
{
	char *name = xasprintf("%s", path_file_name(path));
	char *extension = strrchr(name, '.');

	if (extension && (strcasecmp(extension, ".dll") == 0 || strcasecmp(extension, ".exe") == 0))
		*extension = '\0';
	return name;
}

bool path_is_in_folder(const char *path, const char *folder)
{
	AUTO_FREE char *own = path_folder(path);

	return text_equal(own, folder);
}

bool path_is_in_shared_framework(const char *path)
{
	AUTO_FREE char *version = path_folder(path);
	AUTO_FREE char *framework = path_folder(version);
	const char *name = path_file_name(framework);

	return text_starts_with(name, "Microsoft.") && text_ends_with(name, ".App");
}

char *path_runtime_version(const char *path)
{
	AUTO_FREE char *version = path_folder(path);
	AUTO_FREE char *framework = path_folder(version);

	if (strcmp(path_file_name(framework), RUNTIME_FOLDER) != 0)
		return NULL;
	return xstrdup(path_file_name(version));
}

bool is_framework_assembly_name(const char *name)
{
	return text_starts_with(name, "System.") || text_starts_with(name, "Microsoft.") ||
	       text_equal(name, "System") || text_equal(name, "mscorlib") ||
	       text_equal(name, "netstandard") || text_equal(name, "WindowsBase");
}
