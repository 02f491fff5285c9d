#include "store/read/deploys.h"
#include "api/request.h"
#include "api/shared_fields.h"

#define ROW struct stored_deploy
static const struct field deploy_fields[] = {
	{ "id", AS_ID(id), "This identifies the deploy within the database." },
	{ "time", AS_KNOWN_TIME(time), "The build became the service's latest at this time.",
	  .in_table = true },
	SERVICE_FIELD(build.service, .in_table = true),
	{ "build", AS_ID(build.hash), "This is the id of the build that was deployed.",
	  .in_table = true },
	{ "label", AS_TEXT(build.label), "That build has this label.", .in_table = true },
	{ "runtime", AS_TEXT(build.runtime), "It runs on this version of .NET." },
	{ "previous_build", AS_ID(previous.hash),
	  "It replaced this build. That is null for a first deploy, or if it is no longer stored.",
	  .in_table = true },
	{ "previous_label", AS_TEXT(previous.label), "The replaced build has this label.",
	  .in_table = true },
	{ "rollback", AS_BOOLEAN(rollback),
	  "The build had its first deploy before the one that it replaced did.", .in_table = true },
	{ "replaced", AS_TIME(replaced),
	  "The service's next deploy came at this time. It is null for the latest." },
	{ "labels", AS_TEXTS(labels), "The build has had these labels, the newest last." },
	{ "running", AS_INTEGER(running), "This many of the build's processes are running now.",
	  .in_table = true },
	{ 0 },
};
#undef ROW

static int list(struct request *request)
{
	struct stored_deploys deploys =
		list_deploys(request->reader, &request->filter, &request->page);

	LIST_FOREACH (deploy, deploys)
		reply_add_at(request, deploy, deploy->time, deploy->id);
	return 0;
}

const struct route deploys_route = {
	.path = "/v1/deploys",
	.name = "deploys",
	.summary = "When each build of a service took over from another",
	.description = "The oldest deploy comes first. A service's last row has its latest build, "
		       "and the row before that its previous one.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_TIME,
	.fields = deploy_fields,
	.run = list,
};
