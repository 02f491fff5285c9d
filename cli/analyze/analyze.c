/* `inlinewatch analyze`: has the JIT optimise an assembly's methods without running them. */
#include "cli/analyze/asm.h"
#include "cli/analyze/dependencies.h"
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
	struct text_list folders;
	int64_t patience;
	char *helper;
	struct analyze_target target;
	struct text_list dependencies;
	struct dotnet_runtime runtime;
	struct analyze_plan plan;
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
	analyze_plan_clear(&analysis->plan);
	dotnet_runtime_clear(&analysis->runtime);
	text_list_free(&analysis->dependencies);
	analyze_target_clear(&analysis->target);
	free(analysis->helper);
	text_list_free(&analysis->folders);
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
	invocation_option_values(invocation, "only", &analysis->only);
	invocation_option_values(invocation, "assemblies", &analysis->folders);

	int status = check_name(invocation, "--asm", listed);
	for (size_t i = 0; status == EXIT_OK && i < analysis->only.count; i++)
		status = check_name(invocation, "--only", analysis->only.items[i]);
	if (listed)
		text_list_add(&analysis->only, listed);
	return status;
}

static int select_methods(struct analysis *analysis, struct error *error)
{
	int result = 0;

	analyze_plan_init(&analysis->plan, &analysis->target);
	if (analysis->only.count == 0)
		return analyze_plan_select(&analysis->plan, NULL, error);
	for (size_t i = 0; result >= 0 && i < analysis->only.count; i++)
		result = analyze_plan_select(&analysis->plan, analysis->only.items[i], error);
	return result;
}

static int request_listing(struct analysis *analysis, const char *name, struct error *error)
{
	const struct planned_method *method;

	if (analysis->runtime.major < FIRST_MAJOR_WITH_LISTINGS)
		return error_set(error, -ENOTSUP, "--asm needs .NET %d or later, and this is %s",
				 FIRST_MAJOR_WITH_LISTINGS, analysis->runtime.version);
	int result = analyze_plan_find_one(&analysis->plan, name, &method, error);
	if (result < 0)
		return result;
	return asm_prepare(method ? method->printed_name : name, &analysis->environment,
			   &analysis->listing, error);
}

static int prepare(struct analysis *analysis, struct error *error)
{
	const struct invocation *invocation = analysis->invocation;
	const char *listed = invocation_option(invocation, "asm");
	struct analyze_target *target = &analysis->target;

	if (helper_find(&analysis->helper, error) < 0 ||
	    analyze_target_open(invocation->operands.items[0],
				invocation_option(invocation, "framework"), target, error) < 0 ||
	    select_methods(analysis, error) < 0)
		return -EINVAL;
	analyze_list_dependencies(target, &analysis->dependencies);
	if (analyze_runtime_choose(target, &analysis->dependencies, &analysis->runtime, error) < 0)
		return -EINVAL;

	text_list_add(&analysis->environment, "DOTNET_TieredCompilation=0");
	text_list_add(&analysis->environment, "DOTNET_EnableDiagnostics=1");
	/* It slows the helper's start, so only where precompiled code would keep the JIT idle. */
	if (target->assembly->ready_to_run)
		text_list_add(&analysis->environment, "DOTNET_ReadyToRun=0");
	return listed ? request_listing(analysis, listed, error) : 0;
}

static int compile(struct analysis *analysis, struct error *error)
{
	const struct capture_options options = {
		.invocation = analysis->invocation,
		.analyzed = analysis->target.path,
		.analyzed_name = analysis->target.assembly->name,
		.folders = &analysis->folders,
	};
	int result = capture_open(&options, &analysis->capture, error);

	if (result < 0)
		return result;

	const struct helper_job job = {
		.helper = analysis->helper,
		.target = &analysis->target,
		.runtime = &analysis->runtime,
		.dependencies = &analysis->dependencies,
		.folders = &analysis->folders,
		.environment = &analysis->environment,
		.patience = analysis->patience,
		.capture = analysis->capture,
		.db = analysis->invocation->client.db,
	};
	return helper_compile(&job, &analysis->plan, error);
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

static int report(struct analysis *analysis)
{
	struct client *client = &analysis->invocation->client;
	const struct assembly *assembly = analysis->target.assembly;
	bool has_compiled = analyze_plan_count(&analysis->plan, METHOD_COMPILED) > 0;
	int status = EXIT_OK;

	if (has_compiled && !invocation_option(analysis->invocation, "quiet"))
		status = analyze_print_calls(&analysis->plan, analysis->only.count == 0,
					     recorded_build(analysis->capture), client);
	if (status == EXIT_OK && has_compiled && analysis->listing)
		status = asm_print(analysis->listing, client);
	if (status == EXIT_OK)
		status = analyze_print_summary(&analysis->plan, assembly->name,
					       analysis->runtime.version,
					       recorded_build(analysis->capture), client);
	if (assembly->debug)
		command_note(
			"warning: %s is a Debug build, in which the JIT inlines nothing; build "
			"with `-c Release`",
			assembly->name);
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
	{ "assemblies", "DIR", "Look for dependencies and source files here too", 0, true },
	{ "timeout", "SECONDS", "Skip a method that takes longer to compile (default 30)", 0,
	  false },
	{ "quiet", NULL, "Leave the source out of the report", 'q', false },
	CAPTURE_COMMAND_OPTIONS,
	{ 0 },
};

const struct command analyze_command = {
	.name = "analyze",
	.summary = "Compile an assembly's methods in a separate process, and report",
	.description =
		"A project is built in Release first. Main is not run, but module initialisers are.\n"
		"Without --db, nothing is kept.",
	.operands = "ASSEMBLY|PROJECT",
	.min_operands = 1,
	.max_operands = 1,
	.takes = TAKES_DB | TAKES_FORMAT,
	.options = options,
	.run = analyze,
};
