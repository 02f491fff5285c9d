/* /v1/hot: where the CPU samples fell, and which refused calls lead there. */
#include "analysis/hot_spots.h"
#include "api/printer.h"
#include "api/request.h"
#include "api/shared_fields.h"
#include "common/text.h"

#include <inttypes.h>

#define CALLS_PRINTED 3
#define NAME_COLUMN 17

#define ROW struct hot_call
static const struct field call_fields[] = {
	CALLSITE_FIELD(call.site),
	CALLER_FIELD(call.site.caller),
	TARGET_FIELD(call.site.target),
	FILE_FIELD(call.file),
	LINE_FIELD(call.statement.start.line),
	{ "reason", AS_NAME(reason, reason_text),
	  "This is the runtime's reason for not inlining the call. It is null if the call was inlined "
	  "behind a guard, and is still made when the guard fails." },
	CPU_FIELDS(cpu),
	REAL_REASON_FIELD(real_reason),
	PLACEMENT_FIELD(placement),
	ORIGIN_FIELD(origin),
	{ 0 },
};
#undef ROW

#define ROW struct hot_method
static const struct field method_fields[] = {
	{ "id", AS_ID(method), "This is the id of the method, for /v1/methods/{id}." },
	{ "name", AS_NAME(method, method_name), "This is the name of the method." },
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "cpu_share", AS_NUMBER(cpu.share),
	  "This is the share of the build's CPU samples, from 0 to 1, that fell in the method's code, "
	  "with all that was inlined into it." },
	{ "cpu_samples", AS_INTEGER(cpu.samples),
	  "This is the number of samples behind that share." },
	{ "called_from", AS_OBJECTS(called_from, call_fields),
	  "These are the ten hottest calls to the method that were not inlined." },
	{ "refused_calls", AS_OBJECTS(refused_calls, call_fields),
	  "These are the ten hottest calls that are left in the method's final code." },
	{ "tier_at_attach", AS_CHOICE(tier_at_attach, listed_tier_names),
	  "This is how far the method had got when we attached, by the runtime's rundown. The decisions in "
	  "that code were not seen. It is null if it was not listed, or has been seen to get final code." },
	{ 0 },
};
#undef ROW

static const char *const other_kinds[] = { "precompiled", "native", "unknown", NULL };

#define ROW struct hot_other
static const struct field other_fields[] = {
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "kind", AS_CHOICE(kind, other_kinds),
	  "This says what kind of code it is. Unknown code is a stub of the runtime, or was compiled by the "
	  "JIT before recording began and not named by a rundown." },
	{ "module", AS_TEXT(module), "This is the name of the file that holds the code." },
	{ "cpu_share", AS_NUMBER(cpu.share),
	  "This is the share of the build's CPU samples, from 0 to 1, that fell in that code." },
	{ "cpu_samples", AS_INTEGER(cpu.samples),
	  "This is the number of samples behind that share." },
	{ "detail", AS_TEXT(detail),
	  "If much of the build's time is in unknown code, this says why and what to do." },
	{ 0 },
};
#undef ROW

#define ROW struct hot_spots
static const struct field extra_fields[] = {
	{ "samples", AS_INTEGER(samples),
	  "This is the number of CPU samples that were taken of these builds in the period." },
	{ "other", AS_OBJECTS(others, other_fields),
	  "These are the twenty largest shares of code that was not seen to be compiled." },
	{ 0 },
};
#undef ROW

static int run(struct request *request)
{
	struct hot_spots spots =
		find_hot_spots(request->reader, &request->filter, request->page.descending);

	reply_describe(request, &spots);
	for (size_t i = (size_t)request->page.after[0];
	     i < spots.methods.count && reply_has_room(request); i++) {
		find_hot_calls(request->reader, &spots.methods.items[i]);
		reply_add_at(request, &spots.methods.items[i], (int64_t)i + 1);
	}
	return 0;
}

static double percent_of(const json_t *row)
{
	return 100 * json_number_value(json_object_get(row, "cpu_share"));
}

static void print_call(struct printer *printer, const json_t *call, const char *verb,
		       const char *other_end, const char *root)
{
	int64_t shared_by = member_integer(call, "cpu_shared_by", 1);
	const char *reason = member_text(call, "real_reason", NULL);

	print(printer, STYLE_PLAIN, "%*s%5.1f%% %s ", NAME_COLUMN, "", percent_of(call), verb);
	print(printer, STYLE_RED, "%s", member_text(call, other_end, "?"));
	print(printer, STYLE_PLAIN, ": %s", reason ?: "guarded, but for another target");
	print_doubt(printer, call);
	legend_add_verdict(&printer->legend, reason ? NULL : "guarded");
	legend_add_reason(&printer->legend, reason);
	if (member_integer(call, "line", 0) > 0)
		print(printer, STYLE_DIM, "  %s:%" PRId64,
		      path_file_name(member_text(call, "file", "?")),
		      member_integer(call, "line", 0));
	if (shared_by > 1)
		print(printer, STYLE_DIM, "  (%" PRId64 " calls share these samples)", shared_by);
	if (root && !text_equal(member_text(call, "caller", NULL), root))
		print(printer, STYLE_DIM, "  (from %s, wherever that is inlined)",
		      member_text(call, "caller", "?"));
	print_line_end(printer);
}

/* Calls on one line that share their samples would print the same. */
static bool prints_alike(const json_t *a, const json_t *b)
{
	static const char *const shown[] = { "caller", "callee", "line", "cpu_samples" };

	for (size_t i = 0; i < ARRAY_LENGTH(shown); i++) {
		if (!json_equal(json_object_get(a, shown[i]), json_object_get(b, shown[i])))
			return false;
	}
	return true;
}

/* `root` is NULL for the calls to a method. Its recursive calls are printed among those. */
static void print_calls(struct printer *printer, const json_t *calls, const char *verb,
			const char *other_end, const char *root)
{
	const json_t *previous = NULL;
	size_t printed = 0;

	for (size_t i = 0; i < json_array_size(calls) && printed < CALLS_PRINTED; i++) {
		const json_t *call = json_array_get(calls, i);

		if (member_integer(call, "cpu_samples", 0) == 0 || prints_alike(call, previous) ||
		    text_equal(member_text(call, other_end, "?"), root))
			continue;
		print_call(printer, call, verb, other_end, root);
		previous = call;
		printed++;
	}
}

static void print_share(struct printer *printer, const json_t *row)
{
	print(printer, STYLE_BOLD, "%5.1f%%", percent_of(row));
	print(printer, STYLE_PLAIN, " %8" PRId64 "  ", member_integer(row, "cpu_samples", 0));
}

static bool has_several_services(const json_t *rows)
{
	const json_t *first = json_object_get(json_array_get(rows, 0), "service");

	for (size_t i = 1; i < json_array_size(rows); i++) {
		if (!json_equal(first, json_object_get(json_array_get(rows, i), "service")))
			return true;
	}
	return false;
}

static void print_methods(struct printer *printer, const json_t *methods)
{
	bool name_services = has_several_services(methods);

	JSON_FOREACH (method, methods) {
		const char *name = member_text(method, "name", "?");
		const char *tier = member_text(method, "tier_at_attach", NULL);

		print_share(printer, method);
		if (name_services)
			print(printer, STYLE_DIM, "%s: ", member_text(method, "service", "?"));
		print(printer, STYLE_PLAIN, "%s", name);
		if (tier)
			print(printer, STYLE_DIM, "  (%s before we attached)", tier);
		print_line_end(printer);
		print_calls(printer, json_object_get(method, "called_from"), "from", "caller",
			    NULL);
		print_calls(printer, json_object_get(method, "refused_calls"), "calls", "callee",
			    name);
	}
}

static void print_others(struct printer *printer, const json_t *others)
{
	bool name_services = has_several_services(others);

	for (size_t i = 0;
	     i < json_array_size(others) && percent_of(json_array_get(others, i)) >= 1; i++) {
		const json_t *other = json_array_get(others, i);
		const char *module = member_text(other, "module", NULL);
		const char *detail = member_text(other, "detail", NULL);

		print_share(printer, other);
		if (name_services)
			print(printer, STYLE_DIM, "%s: ", member_text(other, "service", "?"));
		if (module)
			print_line(printer, STYLE_DIM, "%s code in %s",
				   member_text(other, "kind", "?"), module);
		else
			print_line(printer, STYLE_DIM,
				   "stubs, and earlier code that no rundown named");
		if (detail)
			print_paragraph(printer, STYLE_YELLOW, NAME_COLUMN, detail);
	}
}

static void print_text(struct printer *printer, const json_t *reply)
{
	if (member_integer(reply, "samples", 0) == 0) {
		print_paragraph(printer, STYLE_PLAIN, 0,
				"No CPU samples. The daemon takes them once sample_hz is set; "
				"`inlinewatch status` says whether it can.");
		return;
	}
	print_line(
		printer, STYLE_BOLD,
		"%6s %8s  METHOD, then the calls to it (from) and in it (calls) that were not inlined",
		"CPU", "SAMPLES");
	print_methods(printer, json_object_get(reply, "items"));
	print_others(printer, json_object_get(reply, "other"));
}

const struct route hot_route = {
	.path = "/v1/hot",
	.name = "hot",
	.summary = "The hottest methods, with their refused calls",
	.description = "Ranked by samples of user-space CPU time, in each service's latest build "
		       "unless a build is named. since and until are rounded out to whole hours.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_TIME | FILTER_SCOPE,
	.fields = method_fields,
	.extra_fields = extra_fields,
	.run = run,
	.print_text = print_text,
};
