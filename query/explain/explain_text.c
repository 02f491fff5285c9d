#include "query/explain/explain_text.h"

#include "common/map.h"
#include "common/text.h"

#include <inttypes.h>

#define PLACE_COLUMNS 9
#define ADVICE_INDENT (2 + PLACE_COLUMNS + 1 + 11)
#define BUILD_ID_SHOWN 12

static void print_build(struct printer *printer, const json_t *method)
{
	const char *label = member_text(method, "label", NULL);
	const char *runtime = member_text(method, "runtime", NULL);

	if (!member_text(method, "build", NULL))
		return;
	print(printer, STYLE_DIM, "%s, build %.*s", member_text(method, "service", "?"),
	      BUILD_ID_SHOWN, member_text(method, "build", ""));
	if (label)
		print(printer, STYLE_DIM, " (%s)", label);
	if (runtime)
		print(printer, STYLE_DIM, ", .NET %s", runtime);
	print_line_end(printer);
}

void print_subject(struct printer *printer, const json_t *method)
{
	const char *file = member_text(method, "file", NULL);
	const char *tier = member_text(method, "tier", NULL);
	const char *no_lines = member_text(method, "no_lines", NULL);
	int64_t size = member_integer(method, "il_size", 0);

	print_line(printer, STYLE_BOLD, "%s", member_text(method, "name", "?"));
	if (file)
		print(printer, STYLE_DIM, "%s:%" PRId64, file, member_integer(method, "line", 0));
	else
		print(printer, STYLE_DIM, "%s",
		      member_text(method, "assembly", "no known assembly"));
	if (size > 0)
		print(printer, STYLE_DIM, ", %" PRId64 " IL bytes", size);
	if (tier)
		print(printer, STYLE_DIM, ", %s", tier);
	print_line_end(printer);
	print_build(printer, method);
	if (no_lines)
		print_line(printer, STYLE_DIM, "No source lines: %s", no_lines);
	if (member_text(method, "no_data", NULL)) {
		AUTO_FREE char *text = xasprintf("No verdicts for its calls. %s",
						 member_text(method, "no_data_detail", ""));

		print_paragraph(printer, STYLE_YELLOW, 0, text);
	}
}

static void print_cause(struct printer *printer, const json_t *call)
{
	const char *reason = member_text(call, "real_reason", NULL);
	const json_t *share = json_object_get(call, "cpu_share");
	const json_t *targets = json_object_get(call, "targets");
	int64_t size = member_integer(call, "callee_il_size", 0);

	if (size > 0)
		print(printer, STYLE_DIM, "  %" PRId64 " B", size);
	if (reason)
		print(printer, verdict_style(member_text(call, "verdict", NULL)), "  %s%s", reason,
		      member_is_true(call, "cached") && !strstr(reason, "cached") ? " (cached)"
										  : "");
	for (size_t i = 0; i < json_array_size(targets); i++)
		print(printer, STYLE_PLAIN, "%s%s", i == 0 ? "  as " : ", ",
		      json_string_value(json_array_get(targets, i)) ?: "?");
	if (json_number_value(share) > 0)
		print(printer, STYLE_BOLD, "  %s%.1f%% of CPU",
		      member_integer(call, "cpu_shared_by", 1) > 1 ? "up to " : "",
		      100 * json_number_value(share));
}

static void print_verdict_word(struct printer *printer, const json_t *call, int width)
{
	const char *verdict = member_text(call, "verdict", NULL);

	print(printer, verdict ? verdict_style(verdict) : STYLE_DIM, "%-*s", width,
	      verdict ? verdict : "no data");
}

void print_verdict(struct printer *printer, const json_t *call)
{
	print_verdict_word(printer, call, 0);
	print(printer, STYLE_PLAIN, "  %s", member_text(call, "callee", "?"));
	print_cause(printer, call);
}

void print_outcome(struct printer *printer, const json_t *call)
{
	print_verdict_word(printer, call, 0);
	print_cause(printer, call);
}

/* A column is given only if it is the call's own; else the lines of its statement. */
static void print_place(struct printer *printer, const json_t *call)
{
	int64_t line = member_integer(call, "line", 0);
	int64_t end_line = member_integer(call, "end_line", 0);
	int64_t offset = member_integer(call, "il_offset", -1);
	AUTO_FREE char *place = NULL;

	if (text_equal(member_text(call, "mark", NULL), "call"))
		place = xasprintf("%" PRId64 ":%" PRId64, line, member_integer(call, "column", 0));
	else if (end_line > line)
		place = xasprintf("%" PRId64 "-%" PRId64, line, end_line);
	else if (line > 0)
		place = xasprintf("%" PRId64, line);
	else if (offset >= 0)
		place = xasprintf("IL_%04" PRIx64, (uint64_t)offset);
	print(printer, STYLE_DIM, "  %-*s ", PLACE_COLUMNS, place ? place : "unplaced");
}

/* The same advice is given once, and none for calls on which the JIT decided nothing. */
static void print_advice(struct printer *printer, const json_t *call, struct map *given)
{
	const char *advice = member_text(call, "advice", NULL);
	bool added;

	if (!advice ||
	    member_integer(call, "inlined_count", 0) + member_integer(call, "refused_count", 0) ==
		    0)
		return;
	map_ensure_text(given, advice, 1, &added);
	if (added)
		print_paragraph(printer, STYLE_DIM, ADVICE_INDENT, advice);
}

static void print_call_list(struct printer *printer, const json_t *calls, struct map *given)
{
	for (size_t i = 0; i < json_array_size(calls); i++) {
		const json_t *call = json_array_get(calls, i);

		print_place(printer, call);
		print_verdict_word(printer, call, 11);
		print(printer, STYLE_PLAIN, "%s", member_text(call, "callee", "?"));
		print_cause(printer, call);
		print_line_end(printer);
		print_advice(printer, call, given);
	}
}

void print_calls(struct printer *printer, const json_t *calls)
{
	AUTO_MAP struct map given = { 0 };

	print_call_list(printer, calls, &given);
}

static void print_callers(struct printer *printer, const json_t *method, struct map *given)
{
	const json_t *callers = json_object_get(method, "callers");
	int64_t omitted =
		member_integer(method, "caller_count", 0) - (int64_t)json_array_size(callers);
	bool undecided = false;

	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Calls to it");
	if (json_array_size(callers) == 0)
		print_line(printer, STYLE_DIM, "  None has been inlined or refused in final code.");
	for (size_t i = 0; i < json_array_size(callers); i++) {
		const json_t *call = json_array_get(callers, i);
		const char *file = member_text(call, "file", NULL);

		print_place(printer, call);
		print_verdict_word(printer, call, 11);
		print(printer, STYLE_PLAIN, "in %s",
		      member_text(call, "caller", "an unknown caller"));
		if (file)
			print(printer, STYLE_DIM, " (%s)", path_file_name(file));
		print_cause(printer, call);
		print_line_end(printer);
		print_advice(printer, call, given);
		undecided |= !member_text(call, "verdict", NULL);
	}
	if (undecided)
		print_line(
			printer, STYLE_DIM,
			"  No data: that caller has no optimised code. `why` on it gives the cause.");
	if (omitted > 0)
		print_line(printer, STYLE_DIM,
			   "  And %" PRId64 " more: see `inlinewatch callsites --callee METHOD`.",
			   omitted);
}

void print_method(struct printer *printer, const json_t *reply)
{
	const json_t *calls = json_object_get(reply, "calls");
	const json_t *unplaced = json_object_get(reply, "unplaced");
	const char *no_calls = member_text(reply, "no_calls", NULL);
	AUTO_MAP struct map given = { 0 };

	print_subject(printer, reply);
	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Calls in it");
	if (json_array_size(calls) == 0)
		print_paragraph(printer, STYLE_DIM, 2, no_calls ? no_calls : "None.");
	print_call_list(printer, calls, &given);
	print_call_list(printer, unplaced, &given);
	print_callers(printer, reply, &given);
}

void print_why(struct printer *printer, const json_t *reply)
{
	const json_t *methods = json_object_get(reply, "methods");

	for (size_t i = 0; i < json_array_size(methods); i++) {
		if (i > 0) {
			print_line_end(printer);
			print_line_end(printer);
		}
		print_method(printer, json_array_get(methods, i));
	}
}
