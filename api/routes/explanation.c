#include "api/routes/explanation.h"

#include "api/routes/advice_fields.h"
#include "api/routes/stretch_fields.h"
#include "common/text.h"
#include "store/read/files.h"

#include <inttypes.h>

#define PLACE_COLUMNS 9
#define VERDICT_COLUMNS 11
#define ADVICE_INDENT (2 + PLACE_COLUMNS + 1 + VERDICT_COLUMNS)
#define UNDECIDED_ROWS_MAX 3
#define BUILD_ID_SHOWN 12

const struct parameter subject_parameters[] = {
	{ "q", PARAMETER_METHOD, "Name the method, as in Cart.Total or Cart.cs:7.",
	  .required = true },
	{ 0 },
};

int request_subject(struct request *request, struct subject *subject)
{
	const struct search_scope scope = { request->filter.service, request->filter.build };
	int64_t method;
	int result =
		request_text(request, "q")
			? request_one_method(request, "q", NAMING_PREFER_STATE_MACHINE, &method)
			: request_row_id(request, "method", &method);

	return result < 0 ? result : subject_find(request->reader, scope, method, subject);
}

struct rereader request_rereader(const struct request *request)
{
	return (struct rereader){ .reader = request->reader,
				  .open = request->environment->open_assembly };
}

#define ROW struct explained_call
const struct field explained_call_fields[] = {
	CALLSITE_FIELD(site),
	CALLER_FIELD(site.caller, .is_detail = true),
	CALLER_ID_FIELD(site.caller),
	TARGET_FIELD(callee),
	CALLEE_ID_FIELD(callee),
	IL_OFFSET_FIELD(il_offset),
	FILE_FIELD(file, .is_detail = true),
	{ "line", AS_POSITIVE(extent.start.line),
	  "The call or its statement starts on this line." },
	{ "column", AS_POSITIVE(extent.start.column),
	  "It starts at this column, counted from 1 in UTF-16 units." },
	{ "end_line", AS_POSITIVE(extent.end.line), "It ends on this line." },
	{ "end_column", AS_POSITIVE(extent.end.column), "It ends just before this column." },
	{ "mark", AS_CHOICE(mark, call_marks),
	  "This says whether that position is the call's own, or its whole statement's." },
	{ "verdict", AS_CHOICE(verdict, call_verdicts),
	  "This is what final code did with the call. It is null if the caller has none." },
	{ "inlined_count", AS_INTEGER(tally.inlined),
	  "Final code inlined the call this many times, behind a type check or not." },
	{ "refused_count", AS_INTEGER(tally.refused),
	  "The JIT refused to inline the call in final code this many times." },
	{ "targets", AS_TEXTS(targets),
	  "These overrides or delegate targets were inlined in the callee's place." },
	CALLEE_SIZE_FIELD(callee_il_size),
	{ "reason", AS_NAME(tally.reason, reason_text),
	  "The runtime gave this reason for refusing, word for word.", .is_detail = true },
	{ "real_reason", AS_TEXT(real_reason),
	  "This is the same reason or, for a cached refusal, the one behind it if known." },
	{ "cached", AS_BOOLEAN(cached),
	  "This is true if the refusal repeats an earlier one. It is false for NoInlining." },
	{ "actionable", AS_BOOLEAN(actionable),
	  "This is true if a change to your code could lift the refusal." },
	{ "advice", AS_TEXT(advice.text),
	  "This says what the verdict means here, and what to do." },
	CPU_FIELDS(cpu),
	JIT_ADDED_FIELD(AS_BOOLEAN(jit_added)),
	PLACEMENT_FIELD(placement),
	REMEDY_FIELDS(advice),
	{ "since", AS_OBJECT(since, stretch_fields),
	  "This says since which deploy an own call has had its verdict, up to the last deploy of "
	  "this build. Only /v1/why and /v1/methods/{id} give it.",
	  .optional = true },
	ORIGIN_FIELD(origin, .is_detail = true),
	TRUST_FIELD(trust, .is_detail = true),
	{ "file_id", AS_ID(file), "/v1/files/{id} gives the source file by this id.",
	  .is_detail = true },
	{ "file_checksum", AS_NAME(file, missing_text_checksum),
	  "If the file is own code whose text is not stored, a copy of it has this checksum.",
	  .is_detail = true, .optional = true },
	{ 0 },
};
#undef ROW

void print_build(struct printer *printer, const json_t *method)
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
	if (member_text(method, "origin", NULL) && !member_text(method, "no_data", NULL))
		print(printer, STYLE_DIM, ", %s", member_text(method, "origin", ""));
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
	if (member_text(method, "warning", NULL))
		print_paragraph(printer, STYLE_YELLOW, 0, member_text(method, "warning", ""));
	if (no_lines)
		print_line(printer, STYLE_DIM, "No source lines: %s", no_lines);
	if (member_text(method, "no_data", NULL)) {
		AUTO_FREE char *text = xasprintf("No verdicts for its calls. %s",
						 member_text(method, "no_data_detail", ""));

		print_paragraph(printer, STYLE_YELLOW, 0, text);
	}
}

static void print_reason(struct printer *printer, const json_t *call, const char *reason)
{
	print(printer, verdict_style(member_text(call, "verdict", NULL)), "  %s", reason);
	if (member_is_true(call, "cached") && !strstr(reason, "cached"))
		print_term(printer, STYLE_DIM, LEGEND_CACHED, " (cached)");
}

static void print_cpu_share(struct printer *printer, const json_t *call)
{
	double share = json_number_value(json_object_get(call, "cpu_share"));

	if (share <= 0)
		return;
	print(printer, STYLE_PLAIN, "  ");
	if (member_integer(call, "cpu_shared_by", 1) > 1)
		print_term(printer, STYLE_BOLD, LEGEND_SHARED_SAMPLES, "up to ");
	print(printer, STYLE_BOLD, "%.1f%% of CPU", 100 * share);
}

static void print_cause(struct printer *printer, const json_t *call)
{
	const char *reason = member_text(call, "real_reason", NULL);
	int64_t size = member_integer(call, "callee_il_size", 0);

	if (member_is_true(call, "jit_added"))
		print(printer, STYLE_DIM, "  added by the JIT");
	if (size > 0)
		print_term(printer, STYLE_DIM, LEGEND_SIZE, "  %" PRId64 " B", size);
	if (reason)
		print_reason(printer, call, reason);
	JSON_FOREACH (target, json_object_get(call, "targets"))
		print_term(printer, STYLE_PLAIN, LEGEND_TARGET, "%s%s",
			   target_index == 0 ? "  as " : ", ", json_string_value(target) ?: "?");
	print_cpu_share(printer, call);
	print_doubt(printer, call);
}

static void print_verdict_word(struct printer *printer, const json_t *call, int width)
{
	const char *verdict = member_text(call, "verdict", NULL);
	const char *word = verdict ?: "no data";

	print(printer, verdict ? verdict_style(verdict) : STYLE_DIM, "%-*s", width, word);
	legend_add_verdict(&printer->legend, word);
}

/* No advice follows, so the legend has to explain the reason. */
static void print_bare_cause(struct printer *printer, const json_t *call)
{
	print_cause(printer, call);
	legend_add_reason(&printer->legend, member_text(call, "real_reason", NULL));
}

void print_verdict(struct printer *printer, const json_t *call)
{
	print_verdict_word(printer, call, 0);
	print(printer, STYLE_PLAIN, "  %s", member_text(call, "callee", "?"));
	print_bare_cause(printer, call);
}

void print_outcome(struct printer *printer, const json_t *call)
{
	print_verdict_word(printer, call, 0);
	print_bare_cause(printer, call);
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
	else if (member_is_true(call, "jit_added"))
		place = xstrdup("-");
	if (!place)
		legend_add(&printer->legend, LEGEND_UNPLACED);
	else if (line == 0 && offset >= 0)
		legend_add(&printer->legend, LEGEND_IL_OFFSET);
	print(printer, STYLE_DIM, "  %-*s ", PLACE_COLUMNS, place ? place : "unplaced");
}

static bool was_decided(const json_t *call)
{
	return member_integer(call, "inlined_count", 0) + member_integer(call, "refused_count", 0) >
	       0;
}

static void print_call_row(struct printer *printer, const json_t *call, bool by_caller)
{
	const char *file = member_text(call, "file", NULL);

	print_place(printer, call);
	print_verdict_word(printer, call, VERDICT_COLUMNS);
	if (by_caller)
		print(printer, STYLE_PLAIN, "in %s",
		      member_text(call, "caller", "an unknown caller"));
	else
		print(printer, STYLE_PLAIN, "%s", member_text(call, "callee", "?"));
	if (by_caller && file)
		print(printer, STYLE_DIM, " (%s)", path_file_name(file));
	print_cause(printer, call);
	print_line_end(printer);
}

static size_t count_undecided(const json_t *calls)
{
	size_t count = 0;

	JSON_FOREACH (call, calls)
		count += !member_text(call, "verdict", NULL);
	return count;
}

void print_call_list(struct printer *printer, const json_t *calls, bool by_caller,
		     struct map *given)
{
	size_t undecided = count_undecided(calls);
	size_t folded = undecided > UNDECIDED_ROWS_MAX ? undecided : 0;

	if (json_array_size(calls) > folded)
		print_line(printer, STYLE_DIM, "  %-*s %-*s%s, SIZE AND REASON", PLACE_COLUMNS,
			   "LINE:COL", VERDICT_COLUMNS, "VERDICT", by_caller ? "CALLER" : "CALLEE");
	JSON_FOREACH (call, calls) {
		if (folded > 0 && !member_text(call, "verdict", NULL))
			continue;
		print_call_row(printer, call, by_caller);
		print_since(printer, json_object_get(call, "since"), ADVICE_INDENT);
		if (was_decided(call))
			print_advice(printer, call, ADVICE_INDENT, given);
	}
	if (folded > 0)
		print_line(printer, STYLE_DIM, "  %zu calls %s. --format json lists them.", folded,
			   by_caller ? "are in callers that have no verdicts" : "have no verdict");
}

void print_calls(struct printer *printer, const json_t *calls)
{
	AUTO_MAP struct map given = { 0 };

	print_call_list(printer, calls, false, &given);
}
