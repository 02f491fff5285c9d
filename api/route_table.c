/* Every route. Parameter checks, command options and OpenAPI all come from here. */
#include "api/routes/openapi.h"

#define ID_MARK "{id}"

extern const struct route status_route;
extern const struct route doctor_route;
extern const struct route processes_route;
extern const struct route services_route;
extern const struct route builds_route;
extern const struct route deploys_route;
extern const struct route why_route;
extern const struct route methods_route;
extern const struct route method_route;
extern const struct route method_source_route;
extern const struct route method_il_route;
extern const struct route source_route;
extern const struct route il_route;
extern const struct route files_route;
extern const struct route file_route;
extern const struct route find_file_route;
extern const struct route compilations_route;
extern const struct route compilation_route;
extern const struct route decisions_route;
extern const struct route callsites_route;
extern const struct route callsite_history_route;
extern const struct route changes_route;
extern const struct route change_route;
extern const struct route baseline_route;
extern const struct route check_route;
extern const struct route coverage_route;
extern const struct route findings_route;
extern const struct route hot_route;
extern const struct route basis_route;
extern const struct route reasons_route;
extern const struct route timeseries_route;
extern const struct route export_builds_route;
extern const struct route export_verdicts_route;
extern const struct route export_cpu_route;
extern const struct route metrics_route;
extern const struct route health_route;
extern const struct route liveness_route;
extern const struct route readiness_route;

static int show_openapi(struct request *request)
{
	openapi_write(request, route_table);
	return 0;
}

static const struct route openapi_route = {
	.path = "/openapi.json",
	.name = "openapi",
	.summary = "This reference",
	.kind = ROUTE_RAW,
	.content_type = "application/json",
	.run = show_openapi,
};

/* clang-format off */
const struct route *const route_table[] = {
	&status_route,
	&doctor_route,
	&processes_route,
	&services_route,
	&builds_route,
	&deploys_route,
	&why_route,
	&methods_route,
	&method_route,
	&method_source_route,
	&method_il_route,
	&source_route,
	&il_route,
	&files_route,
	&file_route,
	&find_file_route,
	&compilations_route,
	&compilation_route,
	&decisions_route,
	&callsites_route,
	&callsite_history_route,
	&changes_route,
	&change_route,
	&baseline_route,
	&check_route,
	&coverage_route,
	&findings_route,
	&hot_route,
	&basis_route,
	&reasons_route,
	&timeseries_route,
	&export_builds_route,
	&export_verdicts_route,
	&export_cpu_route,
	&metrics_route,
	&health_route,
	&liveness_route,
	&readiness_route,
	&openapi_route,
	NULL,
};
/* clang-format on */

const struct route *route_named(const char *name)
{
	for (const struct route *const *route = route_table; *route; route++) {
		if (strcmp((*route)->name, name) == 0)
			return *route;
	}
	return NULL;
}

static bool match_path(const char *pattern, const char *path, char **id)
{
	const char *mark = strstr(pattern, ID_MARK);

	if (!mark)
		return strcmp(pattern, path) == 0;

	size_t start = (size_t)(mark - pattern);
	if (strncmp(pattern, path, start) != 0)
		return false;

	size_t length = strcspn(path + start, "/");
	if (length == 0 || strcmp(mark + strlen(ID_MARK), path + start + length) != 0)
		return false;
	*id = xstrndup(path + start, length);
	return true;
}

const struct route *route_at(const char *path, char **id)
{
	*id = NULL;
	for (const struct route *const *route = route_table; *route; route++) {
		if (match_path((*route)->path, path, id))
			return *route;
	}
	return NULL;
}
