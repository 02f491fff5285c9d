#include "cli/analyze/runtime.h"

#include "cli/analyze/dependencies.h"
#include "cli/command.h"
#include "dotnet/assembly/members.h"

#include <dirent.h>
#include <unistd.h>

#define CORE "Microsoft.NETCore.App"
#define ASPNET "Microsoft.AspNetCore.App"
#define OLDEST_MAJOR 6
#define ANY_MAJOR 0

void analyze_runtime_clear(struct analyze_runtime *runtime)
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

static int major_of(const char *version)
{
	long major = strtol(version, NULL, 10);

	return major > 0 && major < 1000 ? (int)major : 0;
}

/* The major version wanted, else the nearest above it; with none wanted, the newest. */
static bool is_better(const char *version, const char *best, int wanted)
{
	int major = major_of(version);

	if (major < OLDEST_MAJOR || major < wanted)
		return false;
	if (!best)
		return true;
	if (major != major_of(best))
		return (major < major_of(best)) == (wanted != ANY_MAJOR);
	if (!strchr(version, '-') != !strchr(best, '-'))
		return !strchr(version, '-');
	return strverscmp(version, best) > 0;
}

static char *best_version(const char *root, const char *folder, int wanted)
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
		AUTO_FREE char *version = best_version(roots.items[i], "sdk", ANY_MAJOR);

		if (version)
			return xasprintf("%s/dotnet", roots.items[i]);
	}
	return NULL;
}

struct needs {
	int major;
	bool aspnet;
};

static void read_framework(const json_t *framework, struct needs *needs)
{
	const char *name = member_text(framework, "name", NULL);

	if (text_equal(name, CORE) || text_equal(name, ASPNET))
		needs->major = major_of(member_text(framework, "version", ""));
	needs->aspnet |= text_equal(name, ASPNET);
}

static void read_runtime_config(const struct analyze_target *target, struct needs *needs)
{
	static const char *const lists[] = { "frameworks", "includedFrameworks" };
	json_auto_t *root = analyze_read_settings(target, ".runtimeconfig.json");
	json_t *options = json_object_get(root, "runtimeOptions");

	read_framework(json_object_get(options, "framework"), needs);
	for (size_t list = 0; list < ARRAY_LENGTH(lists); list++) {
		json_t *frameworks = json_object_get(options, lists[list]);

		for (size_t i = 0; i < json_array_size(frameworks); i++)
			read_framework(json_array_get(frameworks, i), needs);
	}
}

static bool is_provided(const struct analyze_target *target, const struct text_list *dependencies,
			const char *name)
{
	AUTO_FREE char *beside = xasprintf("%s%s.dll", target->folder, name);

	for (size_t i = 0; i < dependencies->count; i++) {
		if (text_equal(path_file_name(dependencies->items[i]), path_file_name(beside)))
			return true;
	}
	return access(beside, F_OK) == 0;
}

/* A library has no runtimeconfig.json: its references tell what it was compiled against. */
static void read_references(const struct analyze_target *target,
			    const struct text_list *dependencies, struct needs *needs)
{
	const struct metadata *md = &target->assembly->metadata;
	struct token_range references = metadata_all(md, TABLE_ASSEMBLY_REF);
	int major = 0;

	if (text_equal(target->assembly->name, "System.Private.CoreLib"))
		major = (int)metadata_number(md, token_make(TABLE_ASSEMBLY, 1), COL_ASSEMBLY_MAJOR);
	for (uint32_t reference = references.first; reference < references.end; reference++) {
		const char *name = metadata_string(md, reference, COL_ASSEMBLY_REF_NAME);

		if (text_equal(name, "System.Runtime") ||
		    text_equal(name, "System.Private.CoreLib"))
			major = (int)metadata_number(md, reference, COL_ASSEMBLY_REF_MAJOR);
		if (text_starts_with(name, "Microsoft.AspNetCore") ||
		    text_starts_with(name, "Microsoft.Extensions."))
			needs->aspnet |= !is_provided(target, dependencies, name);
	}
	/* Versions up to 4 are those of .NET Core and .NET Standard, which any runtime serves. */
	if (needs->major == ANY_MAJOR && major > 4)
		needs->major = major;
}

static void find_installation(struct needs needs, struct analyze_runtime *runtime)
{
	AUTO_TEXT_LIST struct text_list roots = { 0 };

	list_roots(&roots);
	for (size_t i = 0; i < roots.count; i++) {
		AUTO_FREE char *version = best_version(roots.items[i], "shared/" CORE, needs.major);

		if (!version || major_of(version) == runtime->major ||
		    !is_better(version, runtime->version, needs.major))
			continue;
		analyze_runtime_clear(runtime);
		*runtime = (struct analyze_runtime){
			.host = xasprintf("%s/dotnet", roots.items[i]),
			.version = xstrdup(version),
			.major = major_of(version),
		};

		AUTO_FREE char *aspnet =
			best_version(roots.items[i], "shared/" ASPNET, runtime->major);
		if (needs.aspnet && aspnet && major_of(aspnet) == runtime->major)
			runtime->aspnet = TAKE(aspnet);
	}
}

int analyze_runtime_choose(const struct analyze_target *target,
			   const struct text_list *dependencies, struct analyze_runtime *runtime,
			   struct error *error)
{
	AUTO_FREE char *targeted = metadata_target_framework(&target->assembly->metadata);
	const char *name = target->assembly->name;
	struct needs needs = { ANY_MAJOR, false };

	read_runtime_config(target, &needs);
	read_references(target, dependencies, &needs);
	find_installation(needs, runtime);
	if (!runtime->host)
		return error_set(error, -ENOENT,
				 "%s needs the runtime of .NET %d or later, and none was found; "
				 "install it, or set DOTNET_ROOT to its folder",
				 name, needs.major > OLDEST_MAJOR ? needs.major : OLDEST_MAJOR);

	if (needs.major != ANY_MAJOR && needs.major != runtime->major)
		command_note(
			"%s targets .NET %d, which is not installed: the verdicts are those of "
			".NET %s",
			name, needs.major, runtime->version);
	if (targeted && text_starts_with(targeted, ".NETFramework"))
		command_note("%s targets .NET Framework. Neither that nor Mono has these events: "
			     "the verdicts are those of .NET %s",
			     name, runtime->version);
	if (needs.aspnet && !runtime->aspnet)
		command_note("ASP.NET Core %d is not installed: methods that need it are skipped",
			     runtime->major);
	return 0;
}

int analyze_runtime_write(const struct analyze_runtime *runtime, const char *path,
			  struct error *error)
{
	json_t *frameworks = json_pack("[{ss ss}]", "name", CORE, "version", runtime->version);

	if (runtime->aspnet)
		json_array_append_new(frameworks, json_pack("{ss ss}", "name", ASPNET, "version",
							    runtime->aspnet));

	/* Without the invariant culture, the helper would need ICU to start. */
	json_auto_t *config = json_pack("{s{so s{sb}}}", "runtimeOptions", "frameworks", frameworks,
					"configProperties", "System.Globalization.Invariant", true);
	if (json_dump_file(config, path, 0) < 0)
		return error_errno(error, "cannot write %s", path);
	return 0;
}
