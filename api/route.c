#include "api/route.h"

#include "api/parameters.h"

#include <assert.h>

const char *const format_names[] = {
	[FORMAT_JSON] = "json",
	[FORMAT_NDJSON] = "ndjson",
	[FORMAT_CSV] = "csv",
	[FORMAT_TEXT] = "text",
	NULL,
};

static const char *const scopes[] = { "all", "own", NULL };
static const char *const orders[] = { "asc", "desc", NULL };

/* Beside the filters: what a route takes by its kind. */
enum {
	TAKES_PAGE = 1 << 8,
	TAKES_FORMAT = 1 << 9,
};

#define SCOPE_DESCRIPTION                                                                          \
	"With own, only the application's own code counts, and not that of .NET or of packages."

static const struct {
	unsigned taken_by;
	struct parameter parameter;
} common[] = {
	{ FILTER_SERVICE,
	  { "service", PARAMETER_TEXT,
	    .description =
		    "Only this service counts. If several users run a service of that "
		    "name, write NAME@OWNER. For one in Kubernetes, neighbouring parts of its name will do if no other has them." } },
	{ FILTER_BUILD,
	  { "build", PARAMETER_TEXT,
	    .description =
		    "Only this build counts. Give its id, its label, latest or previous." } },
	{ FILTER_PID,
	  { "pid", PARAMETER_INTEGER, "Only the process with this id on the host counts.",
	    .maximum = UINT32_MAX } },
	{ FILTER_PID,
	  { "namespace", PARAMETER_TEXT,
	    .description = "Only the processes in this Kubernetes namespace count." } },
	{ FILTER_PID,
	  { "pod", PARAMETER_TEXT,
	    .description = "Only the processes in the pod of this name count." } },
	{ FILTER_PID,
	  { "node", PARAMETER_TEXT,
	    .description = "Only the processes on this Kubernetes node count." } },
	{ FILTER_TIME,
	  { "since", PARAMETER_TIME,
	    .description = "Nothing before this time counts. Give it in RFC 3339, as a date, as "
			   "epoch seconds or milliseconds, or as an age such as 15m." } },
	{ FILTER_TIME,
	  { "until", PARAMETER_TIME,
	    .description = "Nothing from this time on counts. It is written as since is." } },
	{ FILTER_SCOPE,
	  { "scope", PARAMETER_CHOICE, SCOPE_DESCRIPTION, "all", .choices = scopes } },
	{ FILTER_SCOPE_OWN,
	  { "scope", PARAMETER_CHOICE, SCOPE_DESCRIPTION, "own", .choices = scopes } },
	{ TAKES_PAGE,
	  { "limit", PARAMETER_TEXT, "A page has at most this many rows: 1 to 10000, or all.",
	    .fallback = "100" } },
	{ TAKES_PAGE,
	  { "after", PARAMETER_TEXT,
	    .description = "The list goes on from this next or cursor of an earlier reply." } },
	{ TAKES_PAGE,
	  { "order", PARAMETER_CHOICE, "With desc, the list is reversed.", "asc",
	    .choices = orders } },
	{ TAKES_FORMAT,
	  { "format", PARAMETER_CHOICE,
	    "The reply is in this format, by default json. Only lists have csv, and limit=all "
	    "needs ndjson or csv.",
	    .choices = format_names } },
};

size_t route_parameters(const struct route *route,
			const struct parameter *parameters[ROUTE_PARAMETERS_MAX])
{
	unsigned taken = route->filters | (route->kind == ROUTE_LIST ? TAKES_PAGE : 0) |
			 (route->kind != ROUTE_RAW ? TAKES_FORMAT : 0);
	size_t count = 0;

	for (const struct parameter *own = route->parameters; own && own->name; own++) {
		assert(count < ROUTE_PARAMETERS_MAX - ARRAY_LENGTH(common));
		parameters[count++] = own;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(common); i++) {
		if (common[i].taken_by & taken)
			parameters[count++] = &common[i].parameter;
	}
	return count;
}
