#include "cli/analyze/selection.h"

#include "cli/analyze/dependencies.h"
#include "cli/analyze/folder.h"
#include "dotnet/assembly/deps.h"
#include "dotnet/assembly/paths.h"

#include <fnmatch.h>
#include <strings.h>
#include <sys/stat.h>

/* How an assembly came to be among the candidates. */
enum way {
	WAY_OPERAND,  /* it, or its project, is one: it is taken even if it has tests */
	WAY_MEMBER,   /* of a solution or a folder */
	WAY_REFERRED, /* by another */
};

struct candidate {
	const char *path;
	const char *packages;
	enum way way;
	bool is_test;
	bool may_be_native;		      /* nothing says that it is an assembly but its name */
	const struct text_list *dependencies; /* of the one that refers to it */
};

static void own_assembly_free(struct own_assembly *own)
{
	if (!own)
		return;
	analyze_plan_clear(&own->plan);
	text_list_free(&own->dependencies);
	analyze_target_clear(&own->target);
	free(own);
}
DEFINE_CLEANUP(struct own_assembly *, own_assembly_free)

void selection_clear(struct selection *selection)
{
	for (size_t i = 0; i < selection->count; i++)
		own_assembly_free(selection->items[i]);
	free((void *)selection->items);
	map_free(&selection->left_out);
	text_list_free(&selection->own);
	text_list_free(&selection->excluded);
	text_list_free(&selection->folders);
	arena_free(&selection->arena);
}

static bool matches_any(const struct text_list *globs, const char *name)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (fnmatch(globs->items[i], name, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

static const struct own_assembly *find_named(const struct selection *selection, const char *name)
{
	for (size_t i = 0; i < selection->count; i++) {
		if (strcasecmp(selection->items[i]->name, name) == 0)
			return selection->items[i];
	}
	return NULL;
}

static int leave_out(struct selection *selection, const char *name, const char *cause)
{
	*(const char **)map_ensure_text(&selection->left_out, name, sizeof(cause), NULL) = cause;
	return 0;
}

static void skip(struct selection *selection, struct own_assembly *own, const char *cause)
{
	own->skipped = arena_strdup(&selection->arena, cause);
	analyze_target_clear(&own->target);
	own->target = (struct analyze_target){ 0 };
}

/* A build has one assembly of a name. False if the two are copies. */
static bool skip_namesake(struct selection *selection, struct own_assembly *own,
			  const struct own_assembly *known)
{
	const struct assembly *assembly = own->target.assembly;

	if (!assembly || !known->target.assembly ||
	    memcmp(assembly->hash, known->target.assembly->hash, sizeof(assembly->hash)) == 0)
		return false;
	own->name = arena_strdup(&selection->arena, own->target.path);
	skip(selection, own,
	     arena_printf(&selection->arena, "%s has the same name; analyze the two apart",
			  known->target.path));
	return true;
}

static void plan(struct own_assembly *own, const struct candidate *candidate)
{
	analyze_plan_init(&own->plan, &own->target);
	text_list_add_all(&own->dependencies, candidate->dependencies);
	analyze_list_dependencies(&own->target, &own->dependencies);
}

static int add(struct selection *selection, const struct candidate *candidate, struct error *error)
{
	CLEANUP(own_assembly_freep) struct own_assembly *own = xcalloc(1, sizeof(*own));
	AUTO_FREE char *file_name = path_assembly_name(candidate->path);
	int result = analyze_target_open(candidate->path, candidate->packages, &own->target, error);

	own->name = arena_strdup(&selection->arena,
				 result < 0 ? file_name : own->target.assembly->name);
	own->is_named = candidate->way != WAY_REFERRED;
	if (matches_any(&selection->excluded, own->name))
		return leave_out(selection, own->name, "--exclude names it");
	if (result < 0 && candidate->way == WAY_OPERAND)
		return result;
	if (result == -ENOEXEC && candidate->may_be_native)
		return leave_out(selection, own->name, "it has no .NET code");
	if (candidate->way != WAY_OPERAND &&
	    (candidate->is_test ||
	     (own->is_named && result == 0 && analyze_target_has_tests(&own->target))))
		return leave_out(selection, own->name, "it is a test project");

	const struct own_assembly *known = find_named(selection, own->name);
	if (known && !skip_namesake(selection, own, known))
		return 0;
	if (result < 0)
		skip(selection, own,
		     arena_printf(&selection->arena, "%s: %s", candidate->path, error->text));
	if (!own->skipped)
		plan(own, candidate);
	ARRAY_APPEND(selection->items, selection->count, selection->capacity, TAKE(own));
	return 0;
}

static int add_projects(struct selection *selection, const char *path, enum way way,
			struct error *error)
{
	struct built_projects projects = { 0 };
	int result = project_build(path, &selection->build, &selection->arena, &projects, error);

	if (path_is_solution(path) && !selection->solution) {
		const char *name = path_file_name(path);

		selection->solution =
			arena_strndup(&selection->arena, name, (size_t)(strrchr(name, '.') - name));
	}
	for (size_t i = 0; result >= 0 && i < projects.count; i++) {
		const struct candidate candidate = {
			.path = projects.items[i].assembly,
			.packages = projects.items[i].packages,
			.way = path_is_solution(path) ? WAY_MEMBER : way,
			.is_test = projects.items[i].is_test,
		};

		result = add(selection, &candidate, error);
		if (result < 0)
			error_prefix(error, "%s", candidate.path);
	}
	return result;
}

static int add_file(struct selection *selection, const char *path, enum way way,
		    struct error *error)
{
	const struct candidate candidate = { .path = path,
					     .way = way,
					     .may_be_native = way == WAY_MEMBER };

	if (path_is_project(path) || path_is_solution(path))
		return add_projects(selection, path, way, error);
	if (selection->build.framework)
		return error_set(error, -EINVAL, "--framework is for projects, and this is none");
	return add(selection, &candidate, error);
}

static int add_operand(struct selection *selection, const char *operand, struct error *error)
{
	AUTO_TEXT_LIST struct text_list paths = { 0 };
	struct stat status;

	if (stat(operand, &status) < 0 || !S_ISDIR(status.st_mode))
		return add_file(selection, operand, WAY_OPERAND, error);

	int result = folder_list_operands(operand, &paths, error);
	for (size_t i = 0; result >= 0 && i < paths.count; i++)
		result = add_file(selection, paths.items[i],
				  paths.count == 1 ? WAY_OPERAND : WAY_MEMBER, error);
	return result;
}

/* The assemblies of its projects, which lie beside it. */
static void list_projects(const struct analyze_target *target, struct text_list *paths)
{
	AUTO_FREE char *deps = analyze_target_sibling(target, DEPS_SUFFIX);
	AUTO_TEXT_LIST struct text_list names = { 0 };

	deps_read_path(deps, &names);
	text_list_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xasprintf("%s%s.dll", target->folder, names.items[i]);

		text_list_add(paths, path);
	}
}

static void add_referred(struct selection *selection, const struct own_assembly *own)
{
	AUTO_TEXT_LIST struct text_list paths = { 0 };
	bool has_globs = selection->own.count > 0;
	struct error error;

	if (has_globs) {
		text_list_add_all(&paths, &own->dependencies);
		folder_list_assemblies(own->target.folder, &paths);
		for (size_t i = 0; i < selection->folders.count; i++)
			folder_list_assemblies(selection->folders.items[i], &paths);
	} else {
		list_projects(&own->target, &paths);
	}
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_FREE char *name = path_assembly_name(paths.items[i]);
		const struct candidate candidate = { .path = paths.items[i],
						     .packages = own->target.packages,
						     .way = WAY_REFERRED,
						     .may_be_native = has_globs,
						     .dependencies = &own->dependencies };

		if ((!has_globs || matches_any(&selection->own, name)) &&
		    !find_named(selection, name) && !map_find_text(&selection->left_out, name))
			add(selection, &candidate, &error);
	}
}

static int explain_nothing(const struct selection *selection, struct error *error)
{
	const char *const *cause = (const char *const *)map_first(&selection->left_out);

	if (selection->count > 0)
		return error_set(error, -ENOENT, "%s", selection->items[0]->skipped);
	return error_set(error, -ENOENT, "there is nothing to analyze. %s is left out: %s",
			 (const char *)map_key(cause).data, *cause);
}

int selection_fill(struct selection *selection, const struct text_list *operands,
		   struct error *error)
{
	size_t n_open = 0;

	for (size_t i = 0; i < operands->count; i++) {
		int result = add_operand(selection, operands->items[i], error);

		if (result < 0) {
			error_prefix(error, "%s", operands->items[i]);
			return result;
		}
	}

	size_t n_named = selection->count;
	for (size_t i = 0; i < n_named; i++) {
		if (selection->items[i]->skipped)
			continue;
		n_open++;
		selection->items[i]->is_required = n_named == 1;
		add_referred(selection, selection->items[i]);
	}
	return n_open > 0 ? 0 : explain_nothing(selection, error);
}
