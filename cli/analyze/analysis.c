#include "cli/analyze/analysis.h"

#define FIRST_MAJOR_WITH_LISTINGS 8

void analysis_clear(struct analysis *analysis)
{
	if (analysis->capture)
		capture_close(analysis->capture);
	asm_request_free(analysis->listing);
	text_list_free(&analysis->environment);
	dotnet_runtime_clear(&analysis->runtime);
	text_list_free(&analysis->build_files);
	text_list_free(&analysis->own_files);
	text_list_free(&analysis->own_names);
	selection_clear(&analysis->selection);
	free(analysis->helper);
	text_list_free(&analysis->only);
}

/* Returns how many of the assemblies that the user named, or of the others, have such a method. */
static size_t select_name(struct selection *selection, const char *name, bool in_named,
			  struct error *error)
{
	size_t count = 0;

	/* Backwards, so that the error is about the first. */
	for (size_t i = selection->count; i-- > 0;) {
		struct own_assembly *own = selection->items[i];

		if (own->is_named == in_named && own->target.assembly)
			count += analyze_plan_select(&own->plan, name, error) == 0;
	}
	return count;
}

static int select_methods(struct analysis *analysis, struct error *error)
{
	struct selection *selection = &analysis->selection;

	if (analysis->only.count == 0) {
		size_t count = select_name(selection, NULL, true, error) +
			       select_name(selection, NULL, false, NULL);

		return count > 0 ? 0 : -ENOENT;
	}
	for (size_t i = 0; i < analysis->only.count; i++) {
		if (select_name(selection, analysis->only.items[i], true, error) == 0 &&
		    select_name(selection, analysis->only.items[i], false, NULL) == 0)
			return -ENOENT;
	}
	return 0;
}

static bool has_work(const struct own_assembly *own)
{
	return analyze_plan_count(&own->plan, METHOD_PENDING) > 0;
}

static int request_listing(struct analysis *analysis, const char *name, struct error *error)
{
	const struct planned_method *method = NULL;
	size_t count = 0;

	if (analysis->runtime.major < FIRST_MAJOR_WITH_LISTINGS)
		return error_set(error, -ENOTSUP, "--asm needs .NET %d or later, and this is %s",
				 FIRST_MAJOR_WITH_LISTINGS, analysis->runtime.version);
	for (size_t i = 0; i < analysis->selection.count; i++) {
		struct own_assembly *own = analysis->selection.items[i];

		if (has_work(own))
			count += analyze_plan_find_one(&own->plan, name, &method, NULL) == 0;
	}
	return asm_prepare(method && count == 1 ? method->printed_name : name,
			   &analysis->environment, &analysis->listing, error);
}

static void list_files(struct analysis *analysis)
{
	const struct selection *selection = &analysis->selection;
	AUTO_MAP struct map names = { 0 };

	for (size_t i = 0; i < selection->count; i++) {
		const struct own_assembly *own = selection->items[i];

		if (!own->target.assembly)
			continue;
		text_list_add(&analysis->own_names, own->name);
		text_list_add(&analysis->own_files, own->target.path);
		map_ensure_text(&names, path_file_name(own->target.path), 0, NULL);
	}
	text_list_add_all(&analysis->own_names, &selection->own);
	text_list_add_all(&analysis->build_files, &analysis->own_files);
	for (size_t i = 0; i < selection->count; i++) {
		const struct text_list *paths = &selection->items[i]->dependencies;

		for (size_t j = 0; j < paths->count; j++) {
			bool added;

			map_ensure_text(&names, path_file_name(paths->items[j]), 0, &added);
			if (added)
				text_list_add(&analysis->build_files, paths->items[j]);
		}
	}
}

static bool has_precompiled_code(const struct selection *selection)
{
	for (size_t i = 0; i < selection->count; i++) {
		if (has_work(selection->items[i]) &&
		    selection->items[i]->target.assembly->ready_to_run)
			return true;
	}
	return false;
}

static int prepare(struct analysis *analysis, struct error *error)
{
	const struct invocation *invocation = analysis->invocation;
	const char *listed = invocation_option(invocation, "asm");

	if ((!analysis->helper && helper_find(&analysis->helper, error) < 0) ||
	    selection_fill(&analysis->selection, &invocation->operands, error) < 0 ||
	    select_methods(analysis, error) < 0 ||
	    (!analysis->runtime.host &&
	     analyze_runtime_choose(&analysis->selection, &analysis->runtime, error) < 0))
		return -EINVAL;
	list_files(analysis);

	text_list_add(&analysis->environment, "DOTNET_TieredCompilation=0");
	text_list_add(&analysis->environment, "DOTNET_EnableDiagnostics=1");
	/* It slows the helper's start, so only where precompiled code would keep the JIT idle. */
	if (has_precompiled_code(&analysis->selection))
		text_list_add(&analysis->environment, "DOTNET_ReadyToRun=0");
	return listed ? request_listing(analysis, listed, error) : 0;
}

const char *analysis_build(const struct analysis *analysis)
{
	size_t count;
	const struct recording_summary *summaries = capture_summaries(analysis->capture, &count);

	for (size_t i = 0; i < count; i++) {
		if (summaries[i].build[0])
			return summaries[i].build;
	}
	return NULL;
}

/* A process for each assembly gives it the versions of packages that it was built with. */
static int compile_assembly(struct analysis *analysis, struct own_assembly *own,
			    struct error *error)
{
	const struct helper_job job = {
		.helper = analysis->helper,
		.target = &own->target,
		.runtime = &analysis->runtime,
		.own_files = &analysis->own_files,
		.dependencies = &own->dependencies,
		.folders = &analysis->selection.folders,
		.environment = &analysis->environment,
		.patience = analysis->patience,
		.capture = analysis->capture,
		.db = analysis->invocation->client.db,
		.confinement = analysis->confinement,
	};
	int result = helper_compile(&job, &own->plan, error);

	if (result < 0)
		own->skipped = arena_strdup(&analysis->selection.arena, error->text);
	else if (own->target.assembly->debug)
		own->skipped = "it is a Debug build, in which the JIT inlines nothing";
	else if (analysis->only.count == 0 && analyze_plan_count(&own->plan, METHOD_COMPILED) == 0)
		own->skipped = "none of its methods could be compiled";
	return result == -ENOEXEC && !own->is_required ? 0 : result;
}

/* A gate reads this, also of a build whose analysis broke off. */
static int note_skipped(struct analysis *analysis, struct error *error)
{
	const char *build = analysis_build(analysis);
	struct arena *arena = &analysis->selection.arena;
	struct analyzed_assemblies assemblies = { 0 };

	for (size_t i = 0; i < analysis->selection.count; i++) {
		const struct own_assembly *own = analysis->selection.items[i];
		const char *cause = own->skipped ?: has_work(own) ? "the analysis broke off" : NULL;

		if (cause || analysis->only.count == 0)
			LIST_ADD(arena, assemblies, (struct analyzed_assembly){ own->name, cause });
	}
	MAP_FOREACH (const char *, cause, &analysis->selection.left_out)
		LIST_ADD(arena, assemblies,
			 (struct analyzed_assembly){ (const char *)map_key(cause).data, NULL });
	return build ? capture_note_analyzed(analysis->capture, build, assemblies, error) : 0;
}

static int compile(struct analysis *analysis, struct error *error)
{
	const struct capture_options options = {
		.invocation = analysis->invocation,
		.analyzed = &analysis->build_files,
		.own = &analysis->own_names,
		.service = analysis->selection.solution,
		.folders = &analysis->selection.folders,
		.source_roots = analysis->source_roots,
	};
	int result = capture_open(&options, &analysis->capture, error);

	if (result < 0)
		return result;
	for (size_t i = 0; result >= 0 && i < analysis->selection.count; i++) {
		if (has_work(analysis->selection.items[i]))
			result = compile_assembly(analysis, analysis->selection.items[i], error);
	}

	int stored = note_skipped(analysis, result < 0 ? NULL : error);
	return result < 0 ? result : stored;
}

int analysis_run(struct analysis *analysis, struct error *error)
{
	int result = prepare(analysis, error);

	return result < 0 ? result : compile(analysis, error);
}

size_t analysis_count(const struct analysis *analysis, enum method_state state)
{
	size_t count = 0;

	for (size_t i = 0; i < analysis->selection.count; i++)
		count += analyze_plan_count(&analysis->selection.items[i]->plan, state);
	return count;
}
