/* The routes from which `inlinewatch ship` reads builds, CPU samples and verdicts. */
#include "analysis/export.h"

#include "api/request.h"
#include "api/shared_fields.h"
#include "store/read/profile.h"

#define ROWS_MAX 10000

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no parentheses around a member */
#define FLEET_SERVICE_FIELD(m) { "service", AS_TEXT(m), "This is the service's name, without its owner." }
#define FLEET_BUILD_FIELD(m) { "build", AS_ID(m), "The build has this id on every host that runs it." }
#define SITE_FIELDS(m) CALLER_FIELD(m.caller), \
	{ "target", AS_NAME(m.target, method_name), "The caller's IL names this method." }, \
	{ "nth", AS_INTEGER(m.nth), "This numbers the caller's calls to that method, from 1." }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#define ROW struct exported_build
static const struct field build_fields[] = {
	{ "host_build", AS_ID(stored.hash), "The build has this id on this host." },
	FLEET_SERVICE_FIELD(service),
	OWNER_FIELD(owner),
	{ "label", AS_TEXT(stored.label), "This is the build's label, usually its version." },
	{ "runtime", AS_TEXT(stored.runtime), "The build runs on this version of .NET." },
	{ "first_seen", AS_KNOWN_TIME(stored.first_seen), "This host first saw the build then." },
	{ "last_seen", AS_KNOWN_TIME(stored.last_seen), "This host last saw the build then." },
	{ "samples", AS_INTEGER(stored.samples), "This many CPU samples were taken of it." },
	{ "revision", AS_INTEGER(stored.revision), "This grows with each write to the build." },
	FLEET_BUILD_FIELD(id),
	{ 0 },
};
#undef ROW

#define ROW struct sampled_site
static const struct field cpu_fields[] = {
	SITE_FIELDS(site),
	{ "samples", AS_INTEGER(samples.samples),
	  "This many samples fell in the callee when it was called from here." },
	{ "shared_by", AS_INTEGER(samples.shared_by),
	  "This many call sites could have led to the samples, and each shows all of them." },
	{ 0 },
};
#undef ROW

#define ROW struct exported_verdict
static const struct field verdict_fields[] = {
	FLEET_SERVICE_FIELD(service),
	FLEET_BUILD_FIELD(build),
	{ "process", AS_TEXT(compilation.process),
	  "This holds the process's boot, pid and start." },
	{ "pid", AS_INTEGER(compilation.pid), "The host knows the process by this id." },
	{ "mode", AS_CHOICE(compilation.mode, mode_names), "The process runs in this mode." },
	{ "compilation", AS_ID(compilation.id), "The decision belongs to this compilation." },
	{ "position", AS_INTEGER(position),
	  "With process and compilation, this is the row's key." },
	{ "time", AS_KNOWN_TIME(compilation.time), "The root was compiled at this time." },
	{ "osr", AS_BOOLEAN(compilation.osr), "The code was made to take over a running loop." },
	{ "replaced", AS_BOOLEAN(compilation.replaced),
	  "Later code has replaced this, so the row cancels the earlier one with its key." },
	{ "context", AS_ID(context),
	  "This is a hash of the mode, the root and the chain of calls." },
	{ "root", AS_NAME(root.method, method_name), "The JIT was compiling this method." },
	SITE_FIELDS(call.site),
	{ "calls", AS_INTEGER(calls), "The caller has this many calls to that method." },
	{ "callee", AS_NAME(callee.method, method_name),
	  "The JIT inlined or refused this method." },
	{ "callee_key", AS_ID(callee_key),
	  "This is a hash of the callee that outlasts a change of its signature." },
	FILE_FIELD(call.file),
	LINE_FIELD(call.statement.start.line),
	{ "inlined", AS_BOOLEAN(inlined), "The JIT inlined the call." },
	{ "guarded", AS_FLAG(flags, NODE_GUARDED), "It did so behind a check of the target." },
	{ "own", AS_FLAG(flags, NODE_OWN), "The caller or the callee is the service's own code." },
	{ "caller_own", AS_FLAG(caller.flags, BODY_OWN), "The caller is the service's own code." },
	{ "reason", AS_TEXT(reason), "The runtime gave this reason for refusing." },
	{ "resolved_reason", AS_TEXT(resolved_reason),
	  "This is the same, but a cached reason is replaced by the real one." },
	{ "root_il_size", AS_POSITIVE(root.il_size), "The root has this many bytes of IL." },
	{ "caller_il_size", AS_POSITIVE(caller.il_size), "The caller has this many bytes of IL." },
	CALLEE_SIZE_FIELD(callee.il_size),
	{ "callee_flags", AS_INTEGER(callee.flags),
	  "These bits tell `inlinewatch fleet` the callee's attributes and handlers." },
	{ "call_flags", AS_INTEGER(call.flags), "These bits tell it what kind of call this is." },
	{ "inferred", AS_FLAG(flags, NODE_INFERRED), "The decision may belong to another call." },
	{ "namespace", AS_TEXT(compilation.namespace),
	  "The process runs in this Kubernetes namespace." },
	{ "pod", AS_TEXT(compilation.pod), "It runs in the pod of this name." },
	{ "node", AS_TEXT(compilation.node), "It runs on this Kubernetes node." },
	BUILD_ORIGIN_FIELD(compilation.build),
	{ 0 },
};
#undef ROW

#define ROW struct verdict_page
static const struct field page_fields[] = {
	{ "database", AS_ID(database),
	  "This changes when the database is replaced, which voids all cursors." },
	{ "cursor", AS_FIELD(FIELD_ID, cursor), "Pass this as cursor to get the next page." },
	{ "newest", AS_FIELD(FIELD_ID, newest), "This is the cursor of the newest compilation." },
	{ "waiting", AS_INTEGER(waiting), "This many compilations follow the cursor." },
	{ "waiting_since", AS_KNOWN_TIME(waiting_since), "The first of those was compiled then." },
	{ "removed", AS_INTEGER(removed), "Retention took this many compilations from the page." },
	{ "verdicts", AS_OBJECTS(verdicts, verdict_fields),
	  "These are the decisions in final code whose call is known." },
	{ 0 },
};
#undef ROW

static const struct parameter page_parameters[] = {
	{ "cursor", PARAMETER_INTEGER, "Go on from the cursor of an earlier page.",
	  .fallback = "0" },
	{ "rows", PARAMETER_INTEGER,
	  "The page ends with the compilation that brings it to this many.", .fallback = "100",
	  .maximum = ROWS_MAX },
	{ 0 },
};

static int list_builds(struct request *request)
{
	struct ids builds = builds_from(request->reader, &request->page);

	for (size_t i = 0; i < builds.count && reply_has_room(request); i++) {
		struct exported_build build = exported_build(request->reader, builds.items[i]);

		reply_add_at(request, &build, build.stored.id);
	}
	return 0;
}

static int list_cpu(struct request *request)
{
	const struct filter *filter = &request->filter;
	int64_t build = filter->build;

	if (!build && find_build(request->reader, "build", "latest", filter->service, &build) < 0)
		return -EINVAL;

	struct profile profile = read_profile(request->reader, build, filter);
	reply_add_list(request, profile.sites);
	return 0;
}

static int show_verdicts(struct request *request)
{
	struct verdict_page page =
		verdicts_after(request->reader, request_number(request, "cursor", 0),
			       request_number(request, "rows", 0), request->filter.own);

	reply_describe(request, &page);
	return 0;
}

const struct route export_builds_route = {
	.path = "/v1/export/builds",
	.name = "export_builds",
	.summary = "The builds, as `inlinewatch ship` sends them",
	.kind = ROUTE_LIST,
	.fields = build_fields,
	.run = list_builds,
};

const struct route export_cpu_route = {
	.path = "/v1/export/cpu",
	.name = "export_cpu",
	.summary = "One build's CPU samples by call site, as `inlinewatch ship` sends them",
	.description = "The build is by default the latest.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = cpu_fields,
	.run = list_cpu,
};

const struct route export_verdicts_route = {
	.path = "/v1/export/verdicts",
	.name = "export_verdicts",
	.summary = "Each process's verdicts in commit order, as `inlinewatch ship` sends them",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SCOPE,
	.parameters = page_parameters,
	.fields = page_fields,
	.run = show_verdicts,
};
