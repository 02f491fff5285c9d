#include "cli/analyze/report.h"

#include "cli/command.h"
#include "common/io.h"
#include "common/map.h"

#include <inttypes.h>

struct report {
	struct client *client;
	struct arguments arguments;
	bool whole_files;
	bool has_lines;
	struct map files; /* those printed */
	struct buffer output;
	struct printer printer; /* gathers one legend for all listings */
};

static void report_clear(struct report *report)
{
	arguments_free(&report->arguments);
	map_free(&report->files);
	buffer_free(&report->output);
}

static int flush(struct report *report)
{
	print_line_end(&report->printer);

	int status = client_write(&report->output);
	buffer_clear(&report->output);
	return status;
}

static int print_document(struct report *report, const char *route, int64_t id)
{
	AUTO_FREE char *id_text = xasprintf("%" PRId64, id);
	AUTO_JSON json_t *reply = NULL;
	int status = client_fetch(report->client, route, id_text, &report->arguments, &reply);

	if (status != EXIT_OK)
		return status;
	route_named(route)->print_text(&report->printer, reply);
	return flush(report);
}

static int print_file_once(struct report *report, int64_t file)
{
	bool added;

	map_ensure_id(&report->files, (uint64_t)file, 0, &added);
	return added ? print_document(report, "file", file) : EXIT_OK;
}

static int compare_by_name(const void *left, const void *right)
{
	return strcmp((*(const struct planned_method *const *)left)->printed_name,
		      (*(const struct planned_method *const *)right)->printed_name);
}

/*
 * Whether a method needs a listing of its own. That of an owner with lines shows the calls of its
 * lambdas and state machines too. Of a whole assembly, code that stands in no source is left out.
 */
static bool is_listed(const struct report *report, const struct planned_method *method,
		      const struct planned_method *owner)
{
	bool has_verdicts = method->compiled.inlined + method->compiled.refused > 0;

	if (!report->has_lines)
		return has_verdicts || (!report->whole_files && !owner);
	if (!report->whole_files)
		return !owner;
	return has_verdicts && method->name.file && !(owner && owner->name.file);
}

static int print_methods(struct report *report, const struct planned_method **methods, size_t count)
{
	const struct planned_method *outermost = NULL;
	int status = EXIT_OK;

	for (size_t i = 0; i < count && status == EXIT_OK; i++) {
		const struct planned_method *method = methods[i];
		bool is_part = outermost && planned_method_is_within(method, outermost);

		if (report->whole_files && method->compiled.file)
			status = print_file_once(report, method->compiled.file);
		else if (is_listed(report, method, is_part ? outermost : NULL))
			status = print_document(report, "method_source", method->compiled.method);
		if (!is_part)
			outermost = method;
	}
	return status;
}

static int print_plan(struct report *report, const struct analyze_plan *plan)
{
	AUTO_FREE const struct planned_method **methods = xcalloc(plan->count + 1, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < plan->count; i++) {
		if (plan->methods[i].state == METHOD_COMPILED)
			methods[count++] = &plan->methods[i];
	}
	qsort(methods, count, sizeof(void *), compare_by_name);
	report->has_lines = plan->has_lines;
	return print_methods(report, methods, count);
}

int analyze_print_calls(const struct selection *selection, bool whole_files, const char *build,
			struct client *client)
{
	CLEANUP(report_clear)
	struct report report = { .client = client, .whole_files = whole_files };
	int status = EXIT_OK;

	arguments_set(&report.arguments, "build", build);
	if (client->format != FORMAT_TEXT) {
		arguments_set(&report.arguments, "scope", "own");
		arguments_set(&report.arguments, "limit", "all");
		return client_print(client, "callsites", NULL, &report.arguments);
	}

	report.printer = (struct printer){ .output = &report.output, .color = client->color };
	for (size_t i = 0; i < selection->count && status == EXIT_OK; i++)
		status = print_plan(&report, &selection->items[i]->plan);
	if (status != EXIT_OK || legend_is_empty(&report.printer.legend))
		return status;
	print_legend(&report.printer);
	return flush(&report);
}

/* The lines above it have said what was skipped, and the user knows what --only left out. */
static void print_judged_share(struct printer *printer, const char *build, struct client *client)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;

	arguments_set(&arguments, "build", build);
	if (build && client_fetch(client, "coverage", NULL, &arguments, &reply) == EXIT_OK)
		print_paragraph(printer, STYLE_PLAIN, 0,
				member_text(json_array_get(json_object_get(reply, "items"), 0),
					    "summary", ""));
}

static void print_totals(struct printer *printer, const struct own_assembly *own,
			 const char *runtime)
{
	const struct analyze_plan *plan = &own->plan;
	size_t n_compiled = analyze_plan_count(plan, METHOD_COMPILED);
	size_t n_skipped = analyze_plan_count(plan, METHOD_SKIPPED);
	uint64_t inlined = 0;
	uint64_t refused = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const struct planned_method *method = &plan->methods[i];

		if (method->state == METHOD_SKIPPED)
			print_line(printer, STYLE_YELLOW, "Skipped %s: %s", method->printed_name,
				   method->cause);
		inlined += method->compiled.inlined;
		refused += method->compiled.refused;
	}
	if (n_compiled + n_skipped > 0)
		print_line(printer, STYLE_BOLD,
			   "Compiled %zu of %zu methods of %s on .NET %s: %" PRIu64
			   " calls inlined, %" PRIu64 " refused.",
			   n_compiled, n_compiled + n_skipped, own->name, runtime, inlined,
			   refused);
}

static void print_assemblies(struct printer *printer, const struct selection *selection,
			     const char *runtime)
{
	for (size_t i = 0; i < selection->count; i++)
		print_totals(printer, selection->items[i], runtime);
	MAP_FOREACH (const char *, cause, &selection->left_out)
		print_line(printer, STYLE_PLAIN, "Left out %s: %s.",
			   (const char *)map_key(cause).data, *cause);
	for (size_t i = 0; i < selection->count; i++) {
		const struct own_assembly *own = selection->items[i];

		if (own->skipped)
			print_line(printer, STYLE_YELLOW, "Skipped the assembly %s: %s.", own->name,
				   own->skipped);
	}
}

int analyze_print_summary(const struct selection *selection, const char *runtime, const char *build,
			  struct client *client)
{
	bool is_text = client->format == FORMAT_TEXT;
	AUTO_BUFFER struct buffer text = { 0 };
	struct printer printer = { .output = &text, .color = is_text && client->color };

	print_assemblies(&printer, selection, runtime);
	print_judged_share(&printer, build, client);
	print_paragraph(
		&printer, STYLE_DIM, 0,
		"Module initialisers were run; Main and static constructors were not. "
		"Verdicts in production differ, since there the JIT has profile data and the "
		"values of static readonly fields: `inlinewatch run` records those.");
	if (is_text)
		return client_write(&text);
	io_write_all(STDERR_FILENO, buffer_span(&text));
	return EXIT_OK;
}
