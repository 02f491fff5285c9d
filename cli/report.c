/* `inlinewatch report`: gathers the replies that web/ui/report.js shows. */
#include "api/routes/compared_builds.h"
#include "api/routes/upgrade.h"
#include "cli/diff.h"
#include "cli/review/report_page.h"
#include "cli/review/repository.h"
#include "common/io.h"

#define CHANGES_MAX 500
#define SITES_MAX 200 /* of each change */
#define FINDINGS_MAX "10000"
/* What a browser unpacks and parses in a few seconds. */
#define REPLIES_SIZE_MAX ((size_t)128 << 20)

struct gatherer {
	struct client *client;
	struct repository repository;
	bool with_source;
	json_t *replies; /* by path, and for a build with ?build=ID */
	size_t size;
};

static void gatherer_free(struct gatherer *gatherer)
{
	repository_free(&gatherer->repository);
	json_decref(gatherer->replies);
}

static void leave_out_source(json_t *reply)
{
	if (!json_object_get(reply, "lines"))
		return;
	json_object_set_new(reply, "lines", json_array());
	json_object_set_new(reply, "link", json_null());
	json_object_set_new(reply, "no_source", json_string("this report was written without it"));
}

/* `reply` gets a borrowed value, or NULL once the report is full. */
static int gather(struct gatherer *gatherer, const char *route, const char *id, const char *build,
		  json_t **reply)
{
	const char *path = route_named(route)->path + 1;
	const char *slot = strstr(path, "{id}");
	AUTO_FREE char *key = xasprintf("%.*s%s%s%s%s", (int)(slot - path), path, id,
					slot + strlen("{id}"), build ? "?build=" : "", build ?: "");
	AUTO_ARGUMENTS struct arguments arguments = { 0 };

	*reply = json_object_get(gatherer->replies, key);
	if (*reply || gatherer->size > REPLIES_SIZE_MAX)
		return EXIT_OK;
	arguments_set(&arguments, "build", build);

	int status = client_fetch(gatherer->client, route, id, &arguments, reply);
	if (status != EXIT_OK)
		return status;
	if (!gatherer->with_source)
		leave_out_source(*reply);
	gatherer->size += json_dumpb(*reply, NULL, 0, JSON_COMPACT);
	return json_object_set_new(gatherer->replies, key, *reply) == 0
		       ? EXIT_OK
		       : command_error("the reply has an id that is not text");
}

static int gather_sides(struct gatherer *gatherer, const json_t *comparison, const char *method)
{
	static const char *const sides[] = { "from", "to" };
	int status = EXIT_OK;
	json_t *source;

	for (size_t i = 0; method && status == EXIT_OK && i < ARRAY_LENGTH(sides); i++) {
		const char *build = member_text(comparison, sides[i], "");

		if (!text_equal(build, BASELINE_BUILD))
			status = gather(gatherer, "method_source", method, build, &source);
	}
	return status;
}

static int gather_change(struct gatherer *gatherer, const json_t *comparison, const json_t *change)
{
	json_t *detail = NULL;
	int status = gather(gatherer, "change", member_text(change, "id", ""), NULL, &detail);

	if (status == EXIT_OK)
		status = gather_sides(gatherer, comparison, member_text(change, "callee_id", NULL));
	JSON_FOREACH (site, json_object_get(detail, "evidence")) {
		if (status == EXIT_OK && site_index < SITES_MAX)
			status = gather_sides(gatherer, comparison,
					      member_text(site, "caller_id", NULL));
	}
	return status;
}

/* Leaves in the comparison only the changes that are shown. */
static int gather_changes(struct gatherer *gatherer, json_t *comparison)
{
	AUTO_JSON json_t *shown = json_array();
	int status = EXIT_OK;

	JSON_FOREACH (change, json_object_get(comparison, "items")) {
		if (status != EXIT_OK || is_unasked_drift(comparison, change))
			continue;
		if (json_array_size(shown) == CHANGES_MAX) {
			json_object_set_new(comparison, "next", json_string("more"));
			break;
		}
		json_array_append(shown, change);
		status = gather_change(gatherer, comparison, change);
	}
	json_object_set(comparison, "items", shown);
	return status;
}

static int fetch_list(struct client *client, const char *route, const char *build,
		      const char *limit, json_t **reply)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };

	arguments_set(&arguments, "build", build);
	arguments_set(&arguments, "scope", "own");
	arguments_set(&arguments, "limit", limit);
	return client_fetch(client, route, NULL, &arguments, reply);
}

static int gather_files(struct gatherer *gatherer, const char *build, json_t *files)
{
	int status = EXIT_OK;
	json_t *text;

	JSON_FOREACH (file, json_object_get(files, "items")) {
		if (status == EXIT_OK)
			status =
				gather(gatherer, "file", member_text(file, "id", ""), build, &text);
		json_object_del(file, "link");
		if (!gatherer->with_source)
			json_object_set_new(file, "has_source", json_false());
	}
	return status;
}

/* The build machine's folders mean nothing to a reviewer. */
/* NOLINTNEXTLINE(misc-no-recursion): Jansson's parser has bounded the depth */
static void shorten_paths(const struct repository *repository, json_t *value)
{
	const char *name;
	json_t *member;

	JSON_FOREACH (item, value)
		shorten_paths(repository, item);
	json_object_foreach(value, name, member)
	{
		const char *path = json_string_value(member);

		if (path && (text_equal(name, "file") || text_ends_with(name, "_file")))
			json_string_set(member,
					repository_path(repository, path) ?: path_file_name(path));
		else
			shorten_paths(repository, member);
	}
}

static int gather_report(struct gatherer *gatherer, json_t *comparison, json_t **report)
{
	struct client *client = gatherer->client;
	const char *build = member_text(comparison, "to", "");
	const char *old = member_text(comparison, "from", "");
	AUTO_JSON json_t *findings = NULL;
	AUTO_JSON json_t *files = NULL;
	int status = repository_add_build(&gatherer->repository, client, build);

	if (status == EXIT_OK && !text_equal(old, BASELINE_BUILD))
		status = repository_add_build(&gatherer->repository, client, old);
	if (status == EXIT_OK)
		status = fetch_list(client, "findings", build, FINDINGS_MAX, &findings);
	if (status == EXIT_OK)
		status = fetch_list(client, "files", build, "all", &files);
	if (status == EXIT_OK)
		status = gather_changes(gatherer, comparison);
	if (status == EXIT_OK)
		status = gather_files(gatherer, build, files);
	if (status != EXIT_OK)
		return status;
	*report = json_pack("{s:O, s:O, s:O, s:O}", "comparison", comparison, "findings", findings,
			    "files", files, "replies", gatherer->replies);
	shorten_paths(&gatherer->repository, *report);
	return EXIT_OK;
}

static int write_report(const char *path, const json_t *report)
{
	AUTO_BUFFER struct buffer page = { 0 };
	struct error error;

	write_report_page(report, &page);
	if (text_equal(path, "-"))
		return client_write(&page);
	if (io_replace_file(path, buffer_span(&page), 0666, &error) < 0)
		return command_error("%s", error.text);
	command_note("wrote %s (%zu KiB)", path, page.size >> 10);
	return EXIT_OK;
}

static int run_report(struct invocation *invocation)
{
	static const char *const parameters[] = { "service", "from", "to", "kind" };
	const char *path = invocation_option(invocation, "output");
	CLEANUP(gatherer_free)
	struct gatherer gatherer = {
		.client = &invocation->client,
		.with_source = !invocation_option(invocation, "no-source"),
		.replies = json_object(),
	};
	AUTO_BASELINE struct baseline baseline = { 0 };
	AUTO_JSON json_t *comparison = NULL;
	AUTO_JSON json_t *report = NULL;

	if (!path)
		return command_usage_error(invocation, "report needs --output FILE");
	for (size_t i = 0; i < ARRAY_LENGTH(parameters); i++)
		arguments_set(&invocation->arguments, parameters[i],
			      invocation_option(invocation, parameters[i]));
	arguments_set(&invocation->arguments, "allow_first", "true");
	arguments_set(&invocation->arguments, "fresh", "true");
	arguments_set(&invocation->arguments, "limit", "all");

	int status = repository_open(&gatherer.repository, invocation->client.repository);
	if (status == EXIT_OK)
		status = diff_fetch(invocation, &baseline, &comparison);
	if (status == EXIT_OK && !json_object_get(comparison, "totals"))
		status = command_error("the daemon is too old to give a report; upgrade it");
	if (status == EXIT_OK)
		status = gather_report(&gatherer, comparison, &report);
	if (gatherer.size > REPLIES_SIZE_MAX)
		command_note("the report is full, so it lacks the source of some files");
	return status == EXIT_OK ? write_report(path, report) : status;
}

const struct command report_command = {
	.name = "report",
	.summary = "Write a build's changes, findings and marked source as one HTML file",
	.description = "The file opens in a browser with no daemon and no network.",
	.takes = TAKES_URL | TAKES_DB | TAKES_REPOSITORY,
	.options =
		(const struct command_option[]){
			{ "output", "FILE", .help = "Write this file; - is standard output" },
			{ "no-source", .help = "Leave the text of the source out" },
			{ "service", "NAME", .help = "The service, if there are several" },
			{ "to", "BUILD", .help = "The build to report on (latest)" },
			{ "from", "BUILD", .help = "The build to compare it with (previous)" },
			{ "baseline", "FILE", .help = "Compare it with this baseline instead" },
			{ "kind", "KIND,...",
			  .help = "Show changes of these kinds (all but drift)" },
			{ "accept", "RULES", .help = "A file of changes to mark as accepted",
			  .repeats = true },
			{ 0 },
		},
	.run = run_report,
};
