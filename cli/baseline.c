/* `inlinewatch baseline`: writes a build's verdicts as a file to commit. */
#include "analysis/baseline/baseline.h"
#include "api/routes/coverage.h"
#include "cli/command.h"
#include "common/io.h"

#include <sys/stat.h>

/* A gate would pass over whatever the file lacks, for as long as it is kept. */
static int check_coverage(const json_t *coverage)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (!member_text(coverage, "gap", NULL) &&
	    member_integer(coverage, "judged_sites", 0) > 0 &&
	    !text_equal(member_text(coverage, "cause", NULL), "files_unreadable"))
		return EXIT_OK;
	add_coverage_text(&text, coverage);
	return command_error("no baseline was written, since it would lack verdicts. %s",
			     buffer_text(&text));
}

static int read_reply(const json_t *reply, struct baseline *baseline)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct error error;

	JSON_FOREACH (line, json_object_get(reply, "lines"))
		buffer_printf(&text, "%s\n", json_string_value(line) ?: "");
	if (baseline_parse("the reply", buffer_span(&text), baseline, &error) < 0)
		return command_error("%s", error.text);
	return EXIT_OK;
}

static int write_file(const char *path, struct baseline *baseline)
{
	AUTO_BASELINE struct baseline earlier = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	struct error error;
	struct stat status;

	/* A file that is no baseline, as after a merge conflict, is replaced whole. */
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    baseline_read(path, &earlier, NULL) == 0)
		baseline_keep_unchanged(baseline, &earlier);

	struct texts lines = baseline_lines(baseline, &baseline->arena);
	LIST_FOREACH (line, lines)
		buffer_printf(&text, "%s\n", *line);
	if (io_replace_file(path, buffer_span(&text), 0666, &error) < 0)
		return command_error("%s", error.text);
	command_note("wrote %zu call sites to %s (.NET %s, mode %s)", map_count(&baseline->sites),
		     path, baseline->runtime, mode_names[baseline->mode]);
	return EXIT_OK;
}

static int run_baseline(struct invocation *invocation)
{
	struct client *client = &invocation->client;
	const char *path = invocation_option(invocation, "output");
	AUTO_BASELINE struct baseline baseline = { 0 };
	AUTO_JSON json_t *reply = NULL;

	if (path && client->format != FORMAT_TEXT)
		return command_usage_error(invocation,
					   "--output takes no other --format than text");

	int status = client_fetch(client, "baseline", NULL, &invocation->arguments, &reply);
	if (status == EXIT_OK)
		status = check_coverage(json_object_get(reply, "coverage"));
	if (status != EXIT_OK)
		return status;
	if (!path || text_equal(path, "-"))
		return client_print_reply(client, "baseline", reply);
	status = read_reply(reply, &baseline);
	return status == EXIT_OK ? write_file(path, &baseline) : status;
}

const struct command baseline_command = {
	.name = "baseline",
	.summary = "Write a build's verdicts as a file to commit, for diff --baseline",
	.description =
		"It has a line for each call site in own code. In a file that exists, a line\n"
		"changes only if its verdict does.",
	.route = "baseline",
	.options =
		(const struct command_option[]){
			{ "output", "FILE", .help = "Write this file instead of standard output" },
			{ 0 },
		},
	.run = run_baseline,
};
