#include "cli/capture/capture_report.h"

#include "api/routes/coverage.h"
#include "cli/command.h"
#include "common/map.h"

#include <inttypes.h>

#define ROWS_SHOWN "10"

struct build_total {
	struct recording_summary sum;
	unsigned processes;
};

static void total_by_build(const struct capture *capture, struct map *builds)
{
	size_t count;
	const struct recording_summary *summaries = capture_summaries(capture, &count);

	for (const struct recording_summary *one = summaries; one < summaries + count; one++) {
		struct build_total *total;

		if (one->build[0] == '\0')
			continue;
		total = map_ensure_text(builds, one->build, sizeof(*total), NULL);
		if (total->processes++ == 0) {
			total->sum = *one;
			continue;
		}
		total->sum.compilations += one->compilations;
		total->sum.inlined += one->inlined;
		total->sum.refused += one->refused;
		total->sum.unplaced += one->unplaced;
		total->sum.dynamic += one->dynamic;
		total->sum.already_stored += one->already_stored;
		total->sum.inlining_events += one->inlining_events;
		total->sum.lost_events += one->lost_events;
	}
}

static void describe_total(const struct build_total *total, struct buffer *line)
{
	const struct recording_summary *sum = &total->sum;

	buffer_printf(line, "%s, build %s", sum->service, sum->build);
	if (total->processes > 1)
		buffer_printf(line, ", %u processes", total->processes);
	buffer_printf(line,
		      ": %" PRIu64 " compilations, %" PRIu64 " calls inlined, %" PRIu64 " refused",
		      sum->compilations, sum->inlined, sum->refused);
	if (sum->unplaced > 0)
		buffer_printf(line, "; %" PRIu64 " decisions unplaced", sum->unplaced);
	if (sum->lost_events > 0)
		buffer_printf(line, "; %" PRIu64 " events lost", sum->lost_events);
	if (sum->already_stored > 0)
		buffer_printf(line, "; %" PRIu64 " compilations were stored already",
			      sum->already_stored);
}

int capture_print_summary(struct capture *capture, const struct client *client)
{
	AUTO_BUFFER struct buffer output = { 0 };
	struct printer printer = { .output = &output, .color = client->color };
	AUTO_MAP struct map builds = { 0 };

	total_by_build(capture, &builds);
	MAP_FOREACH (struct build_total, total, &builds) {
		AUTO_BUFFER struct buffer line = { 0 };

		describe_total(total, &line);
		if (client->format == FORMAT_TEXT)
			print_line(&printer, STYLE_BOLD, "%s", buffer_text(&line));
		else
			command_note("%s", buffer_text(&line));
	}
	return client_write(&output);
}

static int print_heading(const struct client *client, const char *what, const char *service)
{
	AUTO_BUFFER struct buffer output = { 0 };
	struct printer printer = { .output = &output, .color = client->color };

	print_line_end(&printer);
	print_line(&printer, STYLE_BOLD, "%s of %s", what, service);
	return client_write(&output);
}

static int fetch_top(struct client *client, const char *route, const char *build, json_t **reply)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };

	arguments_add(&arguments, "build", build);
	arguments_add(&arguments, "limit", ROWS_SHOWN);
	return client_fetch(client, route, NULL, &arguments, reply);
}

static int print_section(struct client *client, const char *route, const char *heading,
			 const struct recording_summary *build)
{
	AUTO_JSON json_t *reply = NULL;
	int status = fetch_top(client, route, build->build, &reply);

	if (status != EXIT_OK)
		return status;
	if (text_equal(route, "hot") && json_array_size(json_object_get(reply, "items")) == 0)
		return EXIT_OK;
	/* Its cursor would be of no use once a database in memory has gone. */
	json_object_set_new(reply, "next", json_null());
	status = print_heading(client, heading, build->service);
	return status == EXIT_OK ? client_print_reply(client, route, reply) : status;
}

static int print_as_text(struct client *client, const struct map *builds)
{
	MAP_FOREACH (struct build_total, total, builds) {
		int status = print_section(client, "findings", "Top findings", &total->sum);

		if (status == EXIT_OK)
			status = print_section(client, "hot", "Hottest methods", &total->sum);
		if (status != EXIT_OK)
			return status;
	}
	return EXIT_OK;
}

static void append_findings(json_t *all, const json_t *reply)
{
	static const char *const lists[] = { "items", "coverage", "sampling" };
	static const char *const counts[] = { "total", "cold_omitted" };

	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		json_array_extend(json_object_get(all, lists[i]), json_object_get(reply, lists[i]));
	for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
		json_object_set_new(all, counts[i],
				    json_integer(member_integer(all, counts[i], 0) +
						 member_integer(reply, counts[i], 0)));
}

/* One list, so that the output is one document. */
static int print_as_data(struct client *client, const struct map *builds)
{
	AUTO_JSON json_t *all =
		json_pack("{s:[], s:n, s:[], s:[]}", "items", "next", "coverage", "sampling");

	MAP_FOREACH (struct build_total, total, builds) {
		AUTO_JSON json_t *reply = NULL;
		int status = fetch_top(client, "findings", total->sum.build, &reply);

		if (status != EXIT_OK)
			return status;
		append_findings(all, reply);
		json_object_update_missing(all, reply);
	}
	return client_print_reply(client, "findings", all);
}

int capture_print_findings(struct capture *capture, struct client *client)
{
	AUTO_MAP struct map builds = { 0 };

	total_by_build(capture, &builds);
	if (client->format == FORMAT_TEXT)
		return print_as_text(client, &builds);

	int status = capture_note_coverage(capture, client);
	return status == EXIT_OK ? print_as_data(client, &builds) : status;
}

int capture_note_coverage(struct capture *capture, struct client *client)
{
	AUTO_MAP struct map builds = { 0 };

	total_by_build(capture, &builds);
	MAP_FOREACH (struct build_total, total, &builds) {
		AUTO_JSON json_t *reply = NULL;
		AUTO_BUFFER struct buffer text = { 0 };
		int status = fetch_top(client, "coverage", total->sum.build, &reply);
		const json_t *coverage = json_array_get(json_object_get(reply, "items"), 0);

		if (status != EXIT_OK)
			return status;
		add_coverage_text(&text, coverage);
		if (coverage && coverage_is_poor(coverage))
			command_note("%s: %s", total->sum.service, buffer_text(&text));
	}
	return EXIT_OK;
}
