/* `inlinewatch analyze`: has the JIT optimise the methods of assemblies without running them. */
#include "cli/analyze/asm.h"
#include "cli/analyze/helper.h"
#include "cli/analyze/report.h"
#include "cli/command.h"
#include "common/clock.h"

#define DEFAULT_TIMEOUT_SECONDS 30
#define TIMEOUT_SECONDS_MAX 86400
#define FIRST_MAJOR_WITH_LISTINGS 8

struct analysis {
	struct invocation *invocation;
	struct text_list only;
	int64_t patience;
	char *helper;
	struct selection selection;
	struct text_list own_names;
	struct text_list own_files;
	struct text_list build_files; /* the own ones, then those that they need */
	struct dotnet_runtime runtime;
	struct text_list environment;
	struct asm_request *listing;
	struct capture *capture;
};

static void analysis_clear(struct analysis *analysis)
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

/* Before a project is built, which can take minutes. */
static int check_name(const struct invocation *invocation, const char *option, const char *name)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	struct error error;

	if (name && method_pattern_parse(name, &pattern, &error) < 0)
		return command_usage_error(invocation, "%s: %s", option, error.text);
	return EXIT_OK;
}

static int read_options(struct analysis *analysis)
{
	const struct invocation *invocation = analysis->invocation;
	const char *listed = invocation_option(invocation, "asm");
	uint64_t seconds = DEFAULT_TIMEOUT_SECONDS;

	if (invocation_number(invocation, "timeout", TIMEOUT_SECONDS_MAX, &seconds) != EXIT_OK)
		return EXIT_USAGE;
	if (listed && invocation->client.format != FORMAT_TEXT)
		return command_usage_error(invocation, "--asm prints only the text format");
	analysis->patience = (int64_t)seconds * SECOND;
	analysis->selection.build.framework = invocation_option(invocation, "framework");
	analysis->selection.build.is_built = invocation_option(invocation, "no-build") != NULL;
	invocation_option_values(invocation, "own", &analysis->selection.own);
	invocation_option_values(invocation, "exclude", &analysis->selection.excluded);
	invocation_option_values(invocation, "only", &analysis->only);
	invocation_option_values(invocation, "assemblies", &analysis->selection.folders);

	int status = check_name(invocation, "--asm", listed);
	for (size_t i = 0; status == EXIT_OK && i < analysis->only.count; i++)
		status = check_name(invocation, "--only", analysis->only.items[i]);
	if (listed)
		text_list_add(&analysis->only, listed);
	return status;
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

	if (helper_find(&analysis->helper, error) < 0 ||
	    selection_fill(&analysis->selection, &invocation->operands, error) < 0 ||
	    select_methods(analysis, error) < 0 ||
	    analyze_runtime_choose(&analysis->selection, &analysis->runtime, error) < 0)
		return -EINVAL;
	list_files(analysis);

	text_list_add(&analysis->environment, "DOTNET_TieredCompilation=0");
	text_list_add(&analysis->environment, "DOTNET_EnableDiagnostics=1");
	/* It slows the helper's start, so only where precompiled code would keep the JIT idle. */
	if (has_precompiled_code(&analysis->selection))
		text_list_add(&analysis->environment, "DOTNET_ReadyToRun=0");
	return listed ? request_listing(analysis, listed, error) : 0;
}

/* A helper that crashed at once may have stored nothing. */
static const char *recorded_build(const struct capture *capture)
{
	size_t count;
	const struct recording_summary *summaries = capture_summaries(capture, &count);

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
	const char *build = recorded_build(analysis->capture);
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

static int report(struct analysis *analysis)
{
	struct client *client = &analysis->invocation->client;
	const struct selection *selection = &analysis->selection;
	const char *build = recorded_build(analysis->capture);
	bool has_compiled = false;
	int status = EXIT_OK;

	for (size_t i = 0; i < selection->count; i++)
		has_compiled |= analyze_plan_count(&selection->items[i]->plan, METHOD_COMPILED) > 0;
	if (has_compiled && !invocation_option(analysis->invocation, "quiet"))
		status = analyze_print_calls(selection, analysis->only.count == 0, build, client);
	if (status == EXIT_OK && has_compiled && analysis->listing)
		status = asm_print(analysis->listing, client);
	if (status == EXIT_OK)
		status = analyze_print_summary(selection, analysis->runtime.version, build, client);
	for (size_t i = 0; i < selection->count; i++) {
		const struct own_assembly *own = selection->items[i];

		if (own->skipped && own->target.assembly && own->target.assembly->debug)
			command_note("warning: %s is a Debug build, in which the JIT inlines "
				     "nothing; build with `-c Release`",
				     own->name);
	}
	return has_compiled ? status : command_error("no method could be compiled");
}

static int analyze(struct invocation *invocation)
{
	CLEANUP(analysis_clear) struct analysis analysis = { .invocation = invocation };
	int status = read_options(&analysis);
	struct error error;

	if (status != EXIT_OK)
		return status;
	if (prepare(&analysis, &error) < 0 || compile(&analysis, &error) < 0)
		return command_error("%s", error.text);
	return report(&analysis);
}

static const struct command_option options[] = {
	{ "only", "METHOD", "Only this method or type; Cart.Map<long> also chooses type arguments",
	  0, true },
	{ "asm", "METHOD", "Print this method's native code; it implies --only METHOD", 0, false },
	{ "framework", "NAME", "Which of a project's target frameworks, such as net8.0", 0, false },
	{ "no-build", NULL, "Take projects as their last Release build has left them", 0, false },
	{ "exclude", "GLOB", "Leave out the assemblies of this name", 0, true },
	{ "assemblies", "DIR", "Look for dependencies and source files here too", 0, true },
	{ "timeout", "SECONDS", "Skip a method that takes longer to compile (default 30)", 0,
	  false },
	{ "quiet", NULL, "Leave the source out of the report", 'q', false },
	CAPTURE_COMMAND_OPTIONS,
	{ 0 },
};

const struct command analyze_command = {
	.name = "analyze",
	.summary = "Compile a solution's or an assembly's methods without running them",
	.description =
		"Projects are built in Release first. All own assemblies are compiled as one build,\n"
		"apart from tests. Main is not run, but module initialisers are.\n"
		"Without --db, nothing is kept.",
	.operands = "SOLUTION|PROJECT|ASSEMBLY|FOLDER...",
	.min_operands = 1,
	.max_operands = INT_MAX,
	.takes = TAKES_DB | TAKES_FORMAT,
	.options = options,
	.run = analyze,
};
