/* /v1/basis: what `--predict` needs to know of a build. */
#include "api/request.h"
#include "api/shared_fields.h"
#include "common/text.h"
#include "dotnet/names/method_name.h"
#include "store/read/assemblies.h"
#include "store/read/profile.h"

#define ROWS_MAX 20000

struct basis {
	struct stored_build build;
	struct stored_assemblies assemblies;
	struct cpu_time time;
	bool lacks_names;
	struct sampled_methods methods;
	struct sampled_calls calls;
};

/* What a virtual call must name to reach it. Generated methods are stored by their owners'. */
static const char *member_name(struct reader *reader, int64_t id)
{
	const struct stored_method *method = stored_method(reader, id);

	if (text_ends_with(method->part, STATE_MACHINE_PART))
		return "MoveNext";
	return *method->part ? NULL : method->name;
}

#define ROW struct stored_assembly
static const struct field assembly_fields[] = {
	{ "name", AS_TEXT(name), "This is the name of its file, less .dll." },
	{ "own", AS_BOOLEAN(own), "This is true for the application's own code." },
	{ "module_id", AS_TEXT(module_id),
	  "These are the bytes of its module id, in hex. It is null if the file was not read." },
	{ "metadata_size", AS_POSITIVE(metadata_size), "Its metadata has this many bytes." },
	{ "content", AS_TEXT(content),
	  "This digest covers its metadata and IL. Only the application's projects have one." },
	{ 0 },
};
#undef ROW

#define ROW struct sampled_method
static const struct field method_fields[] = {
	{ "name", AS_NAME(method, method_name), "This is the name of the method." },
	{ "samples", AS_INTEGER(samples), "This many samples fell in its code." },
	{ 0 },
};
#undef ROW

#define ROW struct sampled_call
static const struct field call_fields[] = {
	{ "callee", AS_NAME(callee, method_name), "This method was called." },
	{ "member", AS_NAME(callee, member_name),
	  "A virtual call reaches it by this name. It is null for a lambda or a local function." },
	{ "caller", AS_NAME(caller, method_name),
	  "The optimised code of this root called it, unless that of stack_caller did." },
	{ "stack_caller", AS_NAME(stack_caller, method_name),
	  "This root had a return address nearer on the stack, which may have been a stale one." },
	{ "in_body", AS_INTEGER(samples.in_body), "This many samples fell in the callee's body." },
	{ "at_entry", AS_INTEGER(samples.at_entry), "This many fell at its entry." },
	{ "at_exit", AS_INTEGER(samples.at_exit), "This many fell at its exit." },
	{ "around", AS_INTEGER(samples.around), "This many fell in the caller, next to the call." },
	{ 0 },
};
#undef ROW

#define ROW struct basis
static const struct field fields[] = {
	SERVICE_FIELD(build.service),
	{ "build", AS_TEXT(build.hash), "The reply describes this build." },
	{ "label", AS_TEXT(build.label), "The build gives itself this version." },
	{ "runtime", AS_TEXT(build.runtime), "It runs on this version of .NET." },
	{ "assemblies", AS_OBJECTS(assemblies, assembly_fields),
	  "These were in the application's folder when the build was first recorded." },
	{ "samples", AS_INTEGER(time.samples),
	  "This many CPU samples were taken, apart from those of release 1.0.0." },
	{ "cpu_nanoseconds", AS_INTEGER(time.nanoseconds), "They stand for this much CPU time." },
	{ "startup_samples", AS_INTEGER(time.startup_samples),
	  "This many of them fell in the JIT, the host and code at tier 0." },
	{ "warm_samples", AS_INTEGER(time.warm_samples),
	  "This many fell in other code that the JIT had compiled." },
	{ "unnamed", AS_BOOLEAN(lacks_names),
	  "This is true if the samples cannot rank, as the code from before the attach has no names." },
	{ "methods", AS_OBJECTS(methods, method_fields), "These are the hottest 20,000 methods." },
	{ "calls", AS_OBJECTS(calls, call_fields),
	  "These are the hottest 20,000 pairs of a method and the optimised code that called it." },
	{ 0 },
};
#undef ROW

static int choose_build(struct request *request, int64_t *build)
{
	int64_t service = request->filter.service;

	*build = request->filter.build;
	if (*build)
		return 0;
	if (!service && find_service(request->reader, NULL, &service) < 0)
		return -EINVAL;
	*build = recent_build(request->reader, service, 0);
	if (!*build)
		return request_fail(request, FAILURE_NOT_FOUND, "no build has been recorded");
	return 0;
}

static int show_basis(struct request *request)
{
	struct reader *reader = request->reader;
	int64_t build;

	if (choose_build(request, &build) < 0)
		return -EINVAL;

	const struct basis basis = {
		.build = *stored_build(reader, build),
		.assemblies = build_assemblies(reader, build),
		.time = build_cpu_time(reader, build),
		.lacks_names = samples_lack_names(reader, build),
		.methods = read_sampled_methods(reader, build, ROWS_MAX),
		.calls = read_sampled_calls(reader, build, ROWS_MAX),
	};
	reply_describe(request, &basis);
	return 0;
}

const struct route basis_route = {
	.path = "/v1/basis",
	.name = "basis",
	.summary = "The basis of a prediction: a build's assemblies, and its samples by caller",
	.description =
		"It describes the build named, or else the service's latest. The service may "
		"be left out if there is only one.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = fields,
	.run = show_basis,
};
