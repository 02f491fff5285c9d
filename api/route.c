#include "api/route.h"

#include "api/parameters.h"

#include <assert.h>

#define ID_MARK "{id}"

static const char *const scopes[] = { "all", "own", NULL };
static const char *const orders[] = { "asc", "desc", NULL };

static const struct parameter service_parameter = {
	.name = "service",
	.description = "A service's name, or name@owner.",
};
static const struct parameter build_parameter = {
	.name = "build",
	.description = "A build's id or label, or latest or previous.",
};
static const struct parameter pid_parameter = {
	.name = "pid",
	.type = PARAMETER_INTEGER,
	.maximum = UINT32_MAX,
	.description = "A process id, as the host sees it.",
};
static const struct parameter since_parameter = {
	.name = "since",
	.type = PARAMETER_TIME,
	.description = "From this time: RFC 3339, a date, epoch seconds or milliseconds, or an age "
		       "such as 15m.",
};
static const struct parameter until_parameter = {
	.name = "until",
	.type = PARAMETER_TIME,
	.description = "Before this time, in the same forms.",
};
static const struct parameter scope_parameter = {
	.name = "scope",
	.type = PARAMETER_CHOICE,
	.choices = scopes,
	.fallback = "all",
	.description = "Everything, or the application's own code.",
};
static const struct parameter own_scope_parameter = {
	.name = "scope",
	.type = PARAMETER_CHOICE,
	.choices = scopes,
	.fallback = "own",
	.description = "Everything, or the application's own code.",
};
static const struct parameter limit_parameter = {
	.name = "limit",
	.fallback = "100",
	.description = "Rows in a page, 1 to 10000, or all.",
};
static const struct parameter after_parameter = {
	.name = "after",
	.description = "Continue from an earlier reply's next or cursor.",
};
static const struct parameter order_parameter = {
	.name = "order",
	.type = PARAMETER_CHOICE,
	.choices = orders,
	.fallback = "asc",
	.description = "desc reverses the list.",
};
static const struct parameter format_parameter = {
	.name = "format",
	.type = PARAMETER_CHOICE,
	.choices = format_names,
	.description = "json by default. Only lists have csv. limit=all needs ndjson or csv.",
};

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

size_t route_parameters(const struct route *route,
			const struct parameter *parameters[ROUTE_PARAMETERS_MAX])
{
	const struct {
		bool taken;
		const struct parameter *parameter;
	} common[] = {
		{ route->filters & FILTER_SERVICE, &service_parameter },
		{ route->filters & FILTER_BUILD, &build_parameter },
		{ route->filters & FILTER_PID, &pid_parameter },
		{ route->filters & FILTER_TIME, &since_parameter },
		{ route->filters & FILTER_TIME, &until_parameter },
		{ route->filters & (FILTER_SCOPE | FILTER_SCOPE_OWN),
		  route->filters & FILTER_SCOPE_OWN ? &own_scope_parameter : &scope_parameter },
		{ route->kind == ROUTE_LIST, &limit_parameter },
		{ route->kind == ROUTE_LIST, &after_parameter },
		{ route->kind == ROUTE_LIST, &order_parameter },
		{ route->kind != ROUTE_RAW, &format_parameter },
	};
	size_t count = 0;

	for (const struct parameter *own = route->parameters; own && own->name; own++) {
		assert(count < ROUTE_PARAMETERS_MAX - ARRAY_LENGTH(common));
		parameters[count++] = own;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(common); i++) {
		if (common[i].taken)
			parameters[count++] = common[i].parameter;
	}
	return count;
}
