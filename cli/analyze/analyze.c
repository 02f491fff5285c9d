/* `inlinewatch analyze`: has the JIT optimise the methods of assemblies without running them. */
#include "cli/analyze/analysis.h"
#include "cli/analyze/report.h"
#include "cli/command.h"
#include "common/clock.h"

#define TIMEOUT_SECONDS_MAX 86400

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
	uint64_t seconds = ANALYSIS_TIMEOUT_SECONDS;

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

static int report(struct analysis *analysis)
{
	struct client *client = &analysis->invocation->client;
	const struct selection *selection = &analysis->selection;
	const char *build = analysis_build(analysis);
	bool has_compiled = analysis_count(analysis, METHOD_COMPILED) > 0;
	int status = EXIT_OK;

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
	if (analysis_run(&analysis, &error) < 0)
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
