#include "cli/analyze/runtime.h"

#include "cli/analyze/dependencies.h"
#include "cli/command.h"
#include "dotnet/assembly/members.h"

#include <unistd.h>

struct needs {
	int major;
	bool aspnet;
};

static void read_framework(const json_t *framework, struct needs *needs)
{
	const char *name = member_text(framework, "name", NULL);

	if (text_equal(name, DOTNET_CORE) || text_equal(name, DOTNET_ASPNET))
		needs->major = dotnet_major(member_text(framework, "version", ""));
	needs->aspnet |= text_equal(name, DOTNET_ASPNET);
}

static void read_runtime_config(const struct analyze_target *target, struct needs *needs)
{
	json_auto_t *root = analyze_read_settings(target, ".runtimeconfig.json");
	json_t *options = json_object_get(root, "runtimeOptions");

	read_framework(json_object_get(options, "framework"), needs);
	JSON_FOREACH (framework, json_object_get(options, "frameworks"))
		read_framework(framework, needs);
	JSON_FOREACH (framework, json_object_get(options, "includedFrameworks"))
		read_framework(framework, needs);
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
	if (needs->major == DOTNET_ANY_MAJOR && major > 4)
		needs->major = major;
}

static struct needs needs_of(const struct own_assembly *own)
{
	struct needs needs = { DOTNET_ANY_MAJOR, false };

	read_runtime_config(&own->target, &needs);
	read_references(&own->target, &own->dependencies, &needs);
	return needs;
}

/* A library runs on the runtime of whatever refers to it. */
static void note_departure(const struct own_assembly *own, int major, int highest_major,
			   const struct dotnet_runtime *runtime)
{
	AUTO_FREE char *targeted = metadata_target_framework(&own->target.assembly->metadata);

	if (!own->is_named)
		return;
	if (major != DOTNET_ANY_MAJOR && major != runtime->major)
		command_note("%s targets .NET %d, %s: the verdicts are those of .NET %s", own->name,
			     major,
			     major == highest_major ? "which is not installed"
						    : "but one build has one runtime",
			     runtime->version);
	if (targeted && text_starts_with(targeted, ".NETFramework"))
		command_note("%s targets .NET Framework. Neither that nor Mono has these events: "
			     "the verdicts are those of .NET %s",
			     own->name, runtime->version);
}

int analyze_runtime_choose(const struct selection *selection, struct dotnet_runtime *runtime,
			   struct error *error)
{
	AUTO_FREE int *majors = xcalloc(selection->count, sizeof(*majors));
	const char *name = selection->items[0]->name;
	struct needs needs = { DOTNET_ANY_MAJOR, false };

	for (size_t i = 0; i < selection->count; i++) {
		if (!selection->items[i]->target.assembly)
			continue;

		struct needs own = needs_of(selection->items[i]);
		majors[i] = own.major;
		needs.aspnet |= own.aspnet;
		if (own.major > needs.major) {
			needs.major = own.major;
			name = selection->items[i]->name;
		}
	}
	*runtime = dotnet_find_runtime(needs.major);
	if (!needs.aspnet)
		free(TAKE(runtime->aspnet));
	if (!runtime->host)
		return error_set(error, -ENOENT,
				 "%s needs the runtime of .NET %d or later, and none was found; "
				 "install it, or set DOTNET_ROOT to its folder",
				 name,
				 needs.major > DOTNET_OLDEST_MAJOR ? needs.major
								   : DOTNET_OLDEST_MAJOR);
	for (size_t i = 0; i < selection->count; i++) {
		if (selection->items[i]->target.assembly)
			note_departure(selection->items[i], majors[i], needs.major, runtime);
	}
	if (needs.aspnet && !runtime->aspnet)
		command_note("ASP.NET Core %d is not installed: methods that need it are skipped",
			     runtime->major);
	return 0;
}

int analyze_runtime_write(const struct dotnet_runtime *runtime, const char *path,
			  struct error *error)
{
	json_t *frameworks =
		json_pack("[{ss ss}]", "name", DOTNET_CORE, "version", runtime->version);

	if (runtime->aspnet)
		json_array_append_new(frameworks, json_pack("{ss ss}", "name", DOTNET_ASPNET,
							    "version", runtime->aspnet));

	/* Without the invariant culture, the helper would need ICU to start. */
	json_auto_t *config = json_pack("{s{so s{sb}}}", "runtimeOptions", "frameworks", frameworks,
					"configProperties", "System.Globalization.Invariant", true);
	if (json_dump_file(config, path, 0) < 0)
		return error_errno(error, "cannot write %s", path);
	return 0;
}
