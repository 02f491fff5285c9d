/* Services and their builds. */
#include "api/request.h"
#include "api/shared_fields.h"
#include "store/read/summaries.h"

#define ROW struct service_summary
static const struct field service_fields[] = {
	{ "id", AS_ID(id), "This identifies the service within the database." },
	{ "name", AS_NAME(id, service_name),
	  "The name ends in @OWNER if several users run a service of that name.",
	  .in_table = true },
	OWNER_FIELD(owner),
	{ "latest_build", AS_ID(latest.hash), "This build was deployed last.", .in_table = true },
	{ "label", AS_TEXT(latest.label), "The latest build has this label.", .in_table = true },
	{ "runtime", AS_TEXT(latest.runtime), "The latest build runs on this version of .NET.",
	  .in_table = true },
	{ "first_seen", AS_KNOWN_TIME(first_seen), "Its oldest stored build was first seen then." },
	{ "last_seen", AS_KNOWN_TIME(last_seen), "It was last recorded then.", .in_table = true },
	{ "builds", AS_INTEGER(builds), "This many of its builds are stored.", .in_table = true },
	{ "attached_processes", AS_INTEGER(attached_processes),
	  "This many of its processes are being recorded now." },
	{ "compilations", AS_INTEGER(compilations), "The JIT ran this many times in its builds." },
	{ "inlined_count", AS_INTEGER(inlined), "The JIT inlined this many calls in its builds.",
	  .in_table = true },
	{ "refused_count", AS_INTEGER(refused), "The JIT refused this many calls in its builds.",
	  .in_table = true },
	{ 0 },
};
#undef ROW

static int list_services(struct request *request)
{
	struct service_summaries services =
		summarize_services(request->reader, &request->filter, &request->page);

	LIST_FOREACH (service, services)
		reply_add_at(request, service, service->id);
	return 0;
}

const struct route services_route = {
	.path = "/v1/services",
	.name = "services",
	.summary = "The services that have been recorded",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.fields = service_fields,
	.run = list_services,
};

#define ROW struct build_summary
static const struct field build_fields[] = {
	{ "id", AS_ID(build.hash),
	  "The id is a hash of the service, the runtime and the assemblies.", .in_table = true },
	SERVICE_FIELD(build.service, .in_table = true),
	{ "label", AS_TEXT(build.label),
	  "Its newest label is INLINEWATCH_BUILD, or else the entry assembly's version.",
	  .in_table = true },
	{ "runtime", AS_TEXT(build.runtime), "It runs on this version of .NET.", .in_table = true },
	{ "first_seen", AS_KNOWN_TIME(build.first_seen), "It was first recorded then.",
	  .in_table = true },
	{ "last_seen", AS_KNOWN_TIME(build.last_seen), "It was last recorded then." },
	{ "last_started", AS_KNOWN_TIME(build.last_started), "Its newest process started then." },
	{ "processes", AS_INTEGER(processes), "This many of its processes are stored.",
	  .in_table = true },
	{ "compilations", AS_INTEGER(build.compilations), "The JIT ran this many times in it." },
	{ "inlined_count", AS_INTEGER(build.inlined), "The JIT inlined this many calls in it.",
	  .in_table = true },
	{ "refused_count", AS_INTEGER(build.refused), "The JIT refused this many calls in it.",
	  .in_table = true },
	{ "cpu_samples", AS_POSITIVE(build.samples), "This many CPU samples were taken, if any." },
	{ "preceded_by", AS_NAMED_ID(preceded_by, build_hash),
	  "This build of the same service was first seen just before it." },
	{ "changed_assemblies", AS_TEXTS(changed_assemblies),
	  "These were added, removed or changed since that build. It is null for a first build.",
	  .in_table = true },
	{ "problems", AS_TEXTS(problems),
	  "This lists up to 20 assemblies that could not be read, each with the cause." },
	{ "labels", AS_TEXTS(labels), "It has had these labels, of which the newest comes last." },
	{ "earlier_labels", AS_TEXTS(earlier_labels), "These are its labels but for the newest.",
	  .in_table = true },
	{ "unidentified", AS_BOOLEAN(build.is_unidentified),
	  "Its one process had files that could not be read, so it may be the same as another "
	  "build. It is no deploy.",
	  .in_table = true },
	BUILD_ORIGIN_FIELD(build.id, .in_table = true),
	{ 0 },
};
#undef ROW

static int list_builds(struct request *request)
{
	struct build_summaries builds =
		summarize_builds(request->reader, &request->filter, &request->page);

	LIST_FOREACH (summary, builds)
		reply_add_at(request, summary, summary->build.id);
	return 0;
}

const struct route builds_route = {
	.path = "/v1/builds",
	.name = "builds",
	.summary = "The builds of each service, and which assemblies changed",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.fields = build_fields,
	.run = list_builds,
};
