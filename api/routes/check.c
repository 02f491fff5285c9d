/* /v1/check, the route behind `inlinewatch check`. */
#include "analysis/gate.h"
#include "analysis/naming/naming_find.h"
#include "api/request.h"
#include "api/shared_fields.h"

struct checked_build {
	int64_t build;
	const char *problem;
	struct no_data unknown_callers;
};

/* A name that matches nothing is no error here: the reply's `problem` says so. */
static int find_methods(struct request *request, const char *parameter,
			struct checked_build *subject, struct method_set *methods)
{
	const struct method_argument name = {
		.parameter = parameter,
		.text = request_text(request, parameter),
		.scope.build = subject->build,
	};

	if (naming_find(request->reader, &name, methods) < 0)
		return -EINVAL;
	if (methods->count == 0)
		subject->problem = arena_printf(request->arena, "%s: %s", parameter,
						naming_absence(request->reader, &name));
	return 0;
}

static int list_calls(struct request *request)
{
	struct checked_build subject = { .build = request->filter.build };
	struct method_set callers;
	struct method_set callees;
	struct gate_calls calls;

	if (!subject.build && find_build(request->reader, "build", "latest",
					 request->filter.service, &subject.build) < 0)
		return -EINVAL;
	if (find_methods(request, "callee", &subject, &callees) < 0 ||
	    find_methods(request, "caller", &subject, &callers) < 0)
		return -EINVAL;
	calls = gate_calls(request->reader, subject.build, &callers, &callees);
	subject.unknown_callers = gate_unknown_callers(request->reader, subject.build,
						       request_text(request, "caller"), &callers);
	reply_describe(request, &subject);
	reply_add_list(request, calls);
	return 0;
}

#define ROW struct gate_call
static const struct field call_fields[] = {
	CALLSITE_FIELD(site),
	CALLER_FIELD(caller, .in_table = true),
	TARGET_FIELD(callee, .in_table = true),
	FILE_FIELD(file),
	LINE_FIELD(line, .in_table = true),
	{ "verdict", AS_CHOICE(verdict, gate_verdict_names),
	  "This says what all of the build's final code did with the call. The JIT reports nothing on an "
	  "intrinsic or in a dead branch, so such a call is unreported. An unplaced decision could "
	  "not be tied to a call, and may be about this one.",
	  .in_table = true },
	{ "inlined_count", AS_INTEGER(inlined),
	  "This is the number of decisions that inlined the call, behind a guard or not." },
	{ "refused_count", AS_INTEGER(refused),
	  "This is the number of decisions that refused it." },
	{ "reason", AS_TEXT(reason),
	  "This is the most telling reason for refusing. If the runtime only repeated an earlier verdict, "
	  "this is the reason for that one, where it is known.",
	  .in_table = true },
	{ "root", AS_NAME(root, method_name),
	  "This is the name of the method that the JIT was compiling when it made that refusal." },
	{ "real_reason", AS_TEXT(reason),
	  "This repeats the reason, under the name that it has in every list of call sites." },
	PLACEMENT_FIELD(placement),
	{ "inferred_inlined_count", AS_INTEGER(inferred_inlined),
	  "Of the decisions that inlined the call, this many are inferred." },
	{ "inferred_refused_count", AS_INTEGER(inferred_refused),
	  "Of those that refused it, this many are inferred." },
	{ "no_data", AS_CHOICE(no_data.cause, no_data_causes),
	  "If the verdict is not_optimized, this names the cause." },
	{ "no_data_detail", AS_TEXT(no_data.detail),
	  "This explains that cause, and says what to do." },
	{ "gap", AS_CHOICE(gap.cause, no_data_causes),
	  "If a gap in the recording could hide another verdict on the call, this names its kind." },
	{ "gap_detail", AS_TEXT(gap.detail), "This describes that gap, and says what to do." },
	ORIGIN_FIELD(origin, .in_table = true),
	{ 0 },
};
#undef ROW

#define ROW struct checked_build
static const struct field subject_fields[] = {
	BUILD_FIELD(build),
	{ "problem", AS_TEXT(problem),
	  "If a name matched no method, this says which, and suggests the nearest names.",
	  .optional = true },
	{ "unknown_callers", AS_TEXT(unknown_callers.detail),
	  "If the caller's name may match methods of which nothing was recorded, this says why.",
	  .optional = true },
	BUILD_ORIGIN_FIELD(build),
	{ 0 },
};
#undef ROW

static const struct parameter parameters[] = {
	{ "caller", PARAMETER_METHOD, "The calls must be written in a method of this name.",
	  .required = true },
	{ "callee", PARAMETER_METHOD, "The calls must go to a method of this name.",
	  .required = true },
	{ 0 },
};

const struct route check_route = {
	.path = "/v1/check",
	.name = "check",
	.summary = "The calls that one rule of `inlinewatch check` is about",
	.description = "Unlike /v1/callsites, it also lists the calls that have no verdict yet. "
		       "The build is by default the latest.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = parameters,
	.fields = call_fields,
	.extra_fields = subject_fields,
	.run = list_calls,
};
