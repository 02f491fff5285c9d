/* /v1/why and /v1/methods/{id}: the calls in a method, and the calls to it. */
#include "analysis/explain/why.h"
#include "api/routes/explanation.h"
#include "api/routes/precompiled_fields.h"

#include <inttypes.h>

#define ROW struct stored_method
static const struct field related_fields[] = {
	{ "id", AS_ID(id), "/v1/methods/{id} describes the method by this id." },
	{ "name", AS_NAME(id, method_name), "The method is named as in C#." },
	{ 0 },
};
#undef ROW

#define ROW struct method_version
static const struct field version_fields[] = {
	{ "id", AS_TEXT(build.hash), "The parameter build takes this id." },
	SERVICE_FIELD(build.service),
	{ "label", AS_TEXT(build.label), "The build gives itself this version." },
	{ "il_size", AS_INTEGER(il_size), "In that build, the method's IL has this many bytes." },
	BUILD_ORIGIN_FIELD(build.id),
	{ 0 },
};
#undef ROW

#define ROW struct explained_method
static const struct field method_fields[] = {
	SUBJECT_FIELDS,
	{ "tier", AS_CHOICE(tier, tier_names),
	  "The method's final code has this tier, or else its last compilation had it." },
	{ "attributes", AS_TEXTS(attributes),
	  "The method has these attributes that bear on inlining, such as NoInlining." },
	{ "calls", AS_OBJECTS(calls, explained_call_fields),
	  "These are all the calls in the method's IL, in that order." },
	{ "no_calls", AS_TEXT(no_calls), "If the method's calls are not known, this says why." },
	{ "unplaced", AS_OBJECTS(unplaced, explained_call_fields),
	  "These decisions in the method's final code could not be tied to a call." },
	{ "callers", AS_OBJECTS(callers, explained_call_fields),
	  "These are up to 100 calls that inlined or refused the method, own code and refusals "
	  "first, and then calls that did so with an override. If there are none, they are the "
	  "calls to it in own code." },
	{ "caller_count", AS_INTEGER(caller_count), "There are this many such calls in all." },
	{ "related", AS_OBJECTS(related, related_fields),
	  "These are its lambdas, local functions and state machine, or the method that holds "
	  "it." },
	{ "builds", AS_OBJECTS(versions, version_fields),
	  "These builds have the method. The newest comes first." },
	{ "jit_added", AS_OBJECTS(jit_added, explained_call_fields),
	  "The JIT added these calls to the method's final code. They are not in its IL." },
	{ "warning", AS_TEXT(warning),
	  "If the runtime is newer than any that inlinewatch was tested with, this says so." },
	{ "no_tree", AS_TEXT(no_tree),
	  "If the method has no final code of its own, this says why." },
	BUILD_ORIGIN_FIELD(subject.build.id),
	{ "state_machine_id", AS_ID(state_machine),
	  "In this build, the code of an async method or an iterator is in the method with this id." },
	{ "precompiled", AS_OBJECT(precompiled, precompiled_fields),
	  "If the build runs precompiled code of the method's assembly, this is what the image "
	  "says of the method. For code that is not own, it is given only with no_data." },
	{ 0 },
};
#undef ROW

struct why {
	struct explained_methods methods;
};

#define ROW struct why
static const struct field why_fields[] = {
	{ "methods", AS_OBJECTS(methods, method_fields),
	  "These methods match the name. Each is followed by its lambdas and its state machine." },
	{ 0 },
};
#undef ROW

static int show_method(struct request *request)
{
	AUTO_EXPLAINER struct explainer explainer = { .reader = request->reader };
	AUTO_REREADER struct rereader rereader = request_rereader(request);
	struct subject subject;

	if (request_subject(request, &subject) < 0)
		return -EINVAL;

	struct explained_method method =
		explain_method(&explainer, &subject, request->filter.service);
	method.precompiled = explain_precompiled(&rereader, &subject);
	reply_describe(request, &method);
	return 0;
}

static int show_why(struct request *request)
{
	const struct method_argument name = request_method_argument(request, "q");
	AUTO_REREADER struct rereader rereader = request_rereader(request);
	struct why why = { 0 };

	if (explain_name(request->reader, &name, &why.methods) < 0)
		return -EINVAL;
	LIST_FOREACH (method, why.methods)
		method->precompiled = explain_precompiled(&rereader, &method->subject);
	reply_describe(request, &why);
	return 0;
}

static void print_callers(struct printer *printer, const json_t *method, struct map *given)
{
	const json_t *callers = json_object_get(method, "callers");
	int64_t omitted =
		member_integer(method, "caller_count", 0) - (int64_t)json_array_size(callers);

	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Calls to it");
	if (json_array_size(callers) == 0)
		print_line(printer, STYLE_DIM, "  None has been inlined or refused in final code.");
	print_call_list(printer, callers, true, given);
	if (omitted > 0)
		print_line(printer, STYLE_DIM,
			   "  And %" PRId64 " more: see `inlinewatch callsites --callee METHOD`.",
			   omitted);
}

static void print_method(struct printer *printer, const json_t *reply)
{
	static const char *const lists[] = { "calls", "jit_added", "unplaced" };
	const json_t *calls = json_object_get(reply, "calls");
	AUTO_JSON json_t *rows = json_array();
	const char *no_calls = member_text(reply, "no_calls", NULL);
	AUTO_MAP struct map given = { 0 };

	print_subject(printer, reply);
	print_precompiled(printer, reply);
	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Calls in it");
	if (json_array_size(calls) == 0)
		print_paragraph(printer, STYLE_DIM, 2, no_calls ? no_calls : "None.");
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		json_array_extend(rows, json_object_get(reply, lists[i]));
	print_call_list(printer, rows, false, &given);
	print_callers(printer, reply, &given);
}

static void print_why(struct printer *printer, const json_t *reply)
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

const struct route method_route = {
	.path = "/v1/methods/{id}",
	.name = "method",
	.summary = "Show every call in one method, and where the method was inlined or refused",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = method_fields,
	.run = show_method,
	.print_text = print_method,
};

const struct route why_route = {
	.path = "/v1/why",
	.name = "why",
	.summary = "Explain each call in a method and to it, with its verdict, reason and advice",
	.description = "A name that matches more than 12 methods is ambiguous, and gives the "
		       "candidates. One that matches none gives the nearest names.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = subject_parameters,
	.fields = why_fields,
	.run = show_why,
	.print_text = print_why,
};
