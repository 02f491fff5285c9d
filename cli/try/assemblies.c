#include "cli/try/assemblies.h"

#include "analysis/naming/naming_pattern.h"
#include "collector/recorder/application.h"
#include "common/io.h"
#include "dotnet/assembly/paths.h"
#include "dotnet/assembly/pe.h"
#include "process/local_files.h"

#include <fcntl.h>

#define CANDIDATES_LISTED 5

static int read_headers(const char *path, struct pe *pe)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct image image;

	if (fd < 0 || image_of_file(fd, &image, NULL) < 0)
		return -ENOENT;
	return pe_read(&image, pe, NULL);
}

static enum provenance provenance_of(const struct application *application,
				     const struct text_list *own,
				     const struct loaded_assembly *assembly)
{
	static const struct text_list no_globs;

	if (path_is_in_shared_framework(assembly->path) || text_equal(assembly->name, CORE_LIBRARY))
		return FROM_FRAMEWORK;
	if (application_owns(application, own, assembly->name, assembly->path) ||
	    application_owns(application, &no_globs, assembly->name, assembly->path))
		return FROM_OWN_CODE;
	if (application->self_contained && is_framework_assembly_name(assembly->name))
		return FROM_FRAMEWORK;
	return FROM_DEPENDENCY;
}

void assemblies_add(struct assemblies *assemblies, const char *program,
		    const struct trace_survey *survey, const struct text_list *own)
{
	struct application application = { .arena = &assemblies->arena };
	struct local_files files = local_files_of_user(0, NULL);

	application_read(&application, program, &files.source, &(struct mapped_files){ 0 }, survey);
	if (application.bundled)
		assemblies->bundle = arena_strdup(&assemblies->arena, program);
	MAP_FOREACH (struct surveyed_module, module, &survey->modules) {
		AUTO_FREE char *name = path_assembly_name(module->path);
		struct pe pe;

		/* What was loaded from a bundle, or from bytes, has a name and no file. */
		if (module->path[0] != '/' || read_headers(module->path, &pe) < 0)
			continue;

		struct loaded_assembly *assembly = map_ensure_text(
			&assemblies->by_path, module->path, sizeof(*assembly), NULL);
		assembly->path = (const char *)map_key(assembly).data;
		assembly->name = arena_strdup(&assemblies->arena, name);
		assembly->provenance = provenance_of(&application, own, assembly);
		assembly->is_precompiled = pe.ready_to_run;
	}
	text_list_free(&application.projects);
}

void assemblies_free(struct assemblies *assemblies)
{
	MAP_FOREACH (struct loaded_assembly, assembly, &assemblies->by_path) {
		analyze_plan_clear(&assembly->methods);
		analyze_target_clear(&assembly->target);
		buffer_free(&assembly->content);
	}
	map_free(&assemblies->by_path);
	arena_free(&assemblies->arena);
}

const struct analyze_plan *assembly_methods(struct loaded_assembly *assembly)
{
	if (!assembly->is_listed &&
	    analyze_target_open(assembly->path, NULL, &assembly->target, NULL) == 0)
		analyze_plan_init(&assembly->methods, &assembly->target);
	assembly->is_listed = true;
	return &assembly->methods;
}

bool assembly_is_debug_build(struct loaded_assembly *assembly)
{
	return assembly_methods(assembly)->count > 0 && assembly->target.assembly->debug;
}

static struct changes best_matches(struct assemblies *assemblies,
				   const struct method_pattern *pattern, enum provenance provenance)
{
	struct changes matches = { 0 };
	int best = 1;

	MAP_FOREACH (struct loaded_assembly, assembly, &assemblies->by_path) {
		if (assembly->provenance != provenance)
			continue;

		const struct analyze_plan *plan = assembly_methods(assembly);
		for (size_t i = 0; i < plan->count; i++) {
			int rank = method_pattern_rank(pattern, &plan->methods[i].name);

			if (rank > best) {
				best = rank;
				matches = (struct changes){ 0 };
			}
			if (rank == best)
				LIST_ADD(&assemblies->arena, matches,
					 (struct change){ assembly, &plan->methods[i], false });
		}
	}
	return matches;
}

/* An attribute on a method does not reach its lambdas, or its state machine. */
static bool is_part_of_another(const struct change *match, struct changes matches)
{
	for (size_t i = 0; *match->method->name.part && i < matches.count; i++) {
		if (planned_method_is_within(match->method, matches.items[i].method))
			return true;
	}
	return false;
}

static int explain_absence(struct assemblies *assemblies, const struct method_pattern *pattern,
			   const char *name, struct error *error)
{
	struct changes found = best_matches(assemblies, pattern, FROM_DEPENDENCY);

	if (found.count > 0)
		return error_set(error, -ENOENT, "%s is in the dependency %s: add --own %s",
				 found.items[0].method->printed_name, found.items[0].assembly->name,
				 found.items[0].assembly->name);
	if (assemblies->bundle)
		return error_set(error, -ENOENT, "cannot patch %s in %s: " BUNDLE_ADVICE, name,
				 assemblies->bundle);
	found = best_matches(assemblies, pattern, FROM_FRAMEWORK);
	if (found.count > 0)
		return error_set(error, -ENOENT,
				 "cannot patch %s: it is in %s, a part of .NET's shared framework. "
				 "--env can set the JIT's switches for all code",
				 found.items[0].method->printed_name,
				 found.items[0].assembly->name);
	return error_set(error, -ENOENT,
			 "no method with IL matches %s in the files that the command loaded", name);
}

/* The overloads of one type go together, as do all that a glob matches. */
static int check_unambiguous(struct changes matches, const char *name, struct error *error)
{
	AUTO_BUFFER struct buffer list = { 0 };
	bool is_ambiguous = false;

	for (size_t i = 0; i < matches.count; i++) {
		const struct planned_method *method = matches.items[i].method;

		if (is_part_of_another(&matches.items[i], matches))
			continue;
		is_ambiguous |= !text_equal(method->name.type, matches.items[0].method->name.type);
		if (i < CANDIDATES_LISTED)
			buffer_printf(&list, "%s%s", list.size > 0 ? "; " : "",
				      method->printed_name);
	}
	if (!is_ambiguous)
		return 0;
	return error_set(error, -ENOTUNIQ, "%s matches methods of several types, such as %s", name,
			 buffer_text(&list));
}

static int add_change(struct arena *arena, struct changes *changes, struct change change,
		      struct error *error)
{
	if (assembly_is_debug_build(change.assembly))
		return error_set(error, -ENOTSUP, DEBUG_ADVICE, change.assembly->name);
	LIST_FOREACH (known, *changes) {
		if (known->method == change.method && known->forbids != change.forbids)
			return error_set(error, -EINVAL, "both --inline and --no-inline name %s",
					 change.method->printed_name);
		if (known->method == change.method)
			return 0;
	}
	LIST_ADD(arena, *changes, change);
	return 0;
}

int assemblies_find(struct assemblies *assemblies, const char *name, bool forbids,
		    struct changes *changes, struct error *error)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	int result = method_pattern_parse(name, &pattern, error);

	if (result < 0)
		return result;

	struct changes matches = best_matches(assemblies, pattern, FROM_OWN_CODE);
	if (matches.count == 0)
		return error ? explain_absence(assemblies, pattern, name, error) : -ENOENT;
	if (pattern->kind != PATTERN_GLOB)
		result = check_unambiguous(matches, name, error);
	for (size_t i = 0; result >= 0 && i < matches.count; i++) {
		matches.items[i].forbids = forbids;
		if (!is_part_of_another(&matches.items[i], matches))
			result = add_change(&assemblies->arena, changes, matches.items[i], error);
	}
	return result;
}
