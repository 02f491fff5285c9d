#include "cli/analyze/installations.h"

#include "common/text.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

void dotnet_runtime_clear(struct dotnet_runtime *runtime)
{
	free(runtime->host);
	free(runtime->version);
	free(runtime->aspnet);
}

static void add_root(struct text_list *roots, const char *folder, const char *below)
{
	if (!folder || !*folder)
		return;

	AUTO_FREE char *link = xasprintf("%s%s/dotnet", folder, below);
	AUTO_FREE char *host = realpath(link, NULL);
	if (!host || access(host, X_OK) < 0)
		return;
	*strrchr(host, '/') = '\0';
	if (!text_list_contains(roots, host))
		text_list_add(roots, host);
}

/* The installations of .NET, the user's choice first. */
static void list_roots(struct text_list *roots)
{
	AUTO_FREE char *path = xstrdup(getenv("PATH"));

	add_root(roots, getenv("DOTNET_ROOT"), "");
	for (char *rest = path; rest;)
		add_root(roots, strsep(&rest, ":"), "");
	add_root(roots, getenv("HOME"), "/.dotnet");
	add_root(roots, "/usr/share/dotnet", "");
	add_root(roots, "/usr/lib/dotnet", "");
}

int dotnet_major(const char *version)
{
	long major = strtol(version, NULL, 10);

	return major > 0 && major < 1000 ? (int)major : DOTNET_ANY_MAJOR;
}

/* The major version wanted, else the nearest above it; with none wanted, the newest. */
static bool is_better(const char *version, const char *best, int wanted)
{
	int major = dotnet_major(version);

	if (major < DOTNET_OLDEST_MAJOR || major < wanted)
		return false;
	if (!best)
		return true;
	if (major != dotnet_major(best))
		return (major < dotnet_major(best)) == (wanted != DOTNET_ANY_MAJOR);
	if (!strchr(version, '-') != !strchr(best, '-'))
		return !strchr(version, '-');
	return strverscmp(version, best) > 0;
}

char *dotnet_best_version(const char *root, const char *folder, int wanted)
{
	AUTO_FREE char *path = xasprintf("%s/%s", root, folder);
	DIR *versions = opendir(path);
	char *best = NULL;

	if (!versions)
		return NULL;
	for (struct dirent *entry; (entry = readdir(versions));) {
		if (is_better(entry->d_name, best, wanted)) {
			free(best);
			best = xstrdup(entry->d_name);
		}
	}
	closedir(versions);
	return best;
}

char *dotnet_find_sdk(void)
{
	AUTO_TEXT_LIST struct text_list roots = { 0 };

	list_roots(&roots);
	for (size_t i = 0; i < roots.count; i++) {
		AUTO_FREE char *version =
			dotnet_best_version(roots.items[i], "sdk", DOTNET_ANY_MAJOR);

		if (version)
			return xasprintf("%s/dotnet", roots.items[i]);
	}
	return NULL;
}

char *dotnet_find_installation(const char *version, bool with_aspnet)
{
	AUTO_TEXT_LIST struct text_list roots = { 0 };

	list_roots(&roots);
	for (size_t i = 0; i < roots.count; i++) {
		const char *root = roots.items[i];
		AUTO_FREE char *core = xasprintf("%s/shared/" DOTNET_CORE "/%s", root, version);
		AUTO_FREE char *aspnet = xasprintf("%s/shared/" DOTNET_ASPNET "/%s", root, version);

		if (access(core, R_OK) == 0 && (!with_aspnet || access(aspnet, R_OK) == 0))
			return xstrdup(root);
	}
	return NULL;
}

struct dotnet_runtime dotnet_find_runtime(int wanted)
{
	AUTO_TEXT_LIST struct text_list roots = { 0 };
	struct dotnet_runtime runtime = { 0 };

	list_roots(&roots);
	for (size_t i = 0; i < roots.count; i++) {
		AUTO_FREE char *version =
			dotnet_best_version(roots.items[i], "shared/" DOTNET_CORE, wanted);

		if (!version || dotnet_major(version) == runtime.major ||
		    !is_better(version, runtime.version, wanted))
			continue;
		dotnet_runtime_clear(&runtime);
		runtime = (struct dotnet_runtime){
			.host = xasprintf("%s/dotnet", roots.items[i]),
			.version = xstrdup(version),
			.major = dotnet_major(version),
		};

		AUTO_FREE char *aspnet =
			dotnet_best_version(roots.items[i], "shared/" DOTNET_ASPNET, runtime.major);
		if (aspnet && dotnet_major(aspnet) == runtime.major)
			runtime.aspnet = TAKE(aspnet);
	}
	return runtime;
}
