#include "analysis/cpu_share.h"
#include "api/method_parameters.h"
#include "api/shared_fields.h"
#include "store/read/summaries.h"

/* In the order of enum naming_preference. */
static const char *const preferences[] = { "method", "code", NULL };

static const struct parameter parameters[] = {
	{ "q", PARAMETER_METHOD, .description = "Keep only the methods that this name matches." },
	{ "one", PARAMETER_CHOICE, .choices = preferences,
	  .description = "Fail unless q means one method. For an async method or an iterator, "
			 "code gives its state machine." },
	{ 0 },
};

struct method_row {
	struct method_summary method;
	struct cpu_share cpu;
};

#define ROW struct method_row
static const struct field fields[] = {
	{ "id", AS_ID(method.body.method), "The method has this id in every build.",
	  .in_table = true },
	{ "name", AS_NAME(method.body.method, method_name), "The name is written as in C#.",
	  .in_table = true },
	{ "assembly", AS_TEXT(method.assembly),
	  "This assembly defines the method. It is null if that could not be found.",
	  .in_table = true },
	{ "il_size", AS_INTEGER(method.body.il_size),
	  "Its newest version in the chosen builds has this many bytes of IL.", .in_table = true },
	FILE_FIELD(method.body.file),
	{ "line", AS_POSITIVE(method.body.line), "Its first statement is on this line." },
	{ "own", AS_FLAG(method.body.flags, BODY_OWN), "It is the application's own code." },
	{ "cpu_share", AS_NUMBER(cpu.share),
	  "It took this share, from 0 to 1, of the samples of the newest chosen build with any." },
	{ "cpu_samples", AS_INTEGER(cpu.samples),
	  "This many of that build's CPU samples fell in its code, including what it inlined." },
	{ 0 },
};
#undef ROW

static int list_methods(struct request *request)
{
	int64_t preference = request_number(request, "one", NO_VALUE);
	int64_t only;
	const struct method_set *named = &(struct method_set){ &only, 1 };
	int result = preference == NO_VALUE ? request_methods(request, "q", &named)
					    : request_one_method(request, "q", preference, &only);

	if (result < 0)
		return result;

	struct method_summaries methods =
		summarize_methods(request->reader, &request->filter, &request->page, named);
	LIST_FOREACH (method, methods) {
		struct site_samples own = { .samples = method->samples };
		struct method_row row = { *method, cpu_share_of(own, method->build_samples) };

		reply_add_at(request, &row, method->body.method);
	}
	return 0;
}

const struct route methods_route = {
	.path = "/v1/methods",
	.name = "methods",
	.summary = "The methods that are known, or those that a name matches",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_SCOPE,
	.parameters = parameters,
	.fields = fields,
	.run = list_methods,
};
