#include "query/catalog.h"

#include "common/text.h"
#include "query/reader.h"
#include "query/sql.h"
#include "store/flags.h"

#define BUILD_PREFIX_MIN "6"
#define CANDIDATE_ROWS "50"

const char *const tier_names[] = {
	[TIER_UNKNOWN] = "unknown",
	[TIER_MINOPTS] = "minopts",
	[TIER_OPTIMIZED] = "optimized",
	[TIER_0] = "tier0",
	[TIER_1] = "tier1",
	[TIER_OSR] = "osr",
	[TIER_0_INSTRUMENTED] = "tier0-instrumented",
	[TIER_1_INSTRUMENTED] = "tier1-instrumented",
	NULL,
};

const char *const mode_names[] = {
	[MODE_TIERED] = "tiered",
	[MODE_UNTIERED] = "untiered",
	[MODE_ANALYZE] = "analyze",
	NULL,
};

const char *tier_name(int64_t tier)
{
	return tier_names[tier >= 0 && tier <= TIER_1_INSTRUMENTED ? tier : TIER_UNKNOWN];
}

static const char *look_up_name(struct request *request, struct map *known, const char *text,
				int64_t id)
{
	bool added;
	const char **name = map_ensure_id(known, (uint64_t)id, sizeof(*name), &added);

	if (added) {
		AUTO_SQL struct sql *row = sql_select(request, text, id);

		if (sql_next(row))
			*name = arena_strdup(&request->arena, sql_text(row, 0));
	}
	return *name;
}

const char *catalog_method_name(struct request *request, int64_t method)
{
	return look_up_name(request, &request->reader->method_names,
			    "SELECT name FROM method_name WHERE id = ?1", method);
}

const char *catalog_service_name(struct request *request, int64_t service)
{
	return look_up_name(
		request, &request->reader->service_names,
		"SELECT iif(EXISTS (SELECT 1 FROM service o WHERE o.name = s.name AND o.id != s.id),"
		" s.name || '@' || s.owner, s.name) FROM service s WHERE s.id = ?1",
		service);
}

int64_t catalog_build_service(struct request *request, int64_t build)
{
	return sql_scalar(request, "SELECT service FROM build WHERE id = ?1", build);
}

/* Rows of an id and a name to offer the user. */
struct matches {
	size_t count;
	int64_t first;
	struct text_list names;
};

static void matches_free(struct matches *matches)
{
	text_list_free(&matches->names);
}

#define AUTO_MATCHES CLEANUP(matches_free)

static struct matches find_matches(struct request *request, const char *text, int64_t service,
				   const char *name)
{
	AUTO_SQL struct sql *rows = sql_select(request, text, service);
	struct matches matches = { 0 };

	sql_bind_text(rows, 2, name);
	while (sql_next(rows) && !sql_is_null(rows, 1)) {
		if (matches.count++ == 0)
			matches.first = sql_integer(rows, 0);
		text_list_add(&matches.names, sql_text(rows, 1));
	}
	return matches;
}

/* Makes the matches the error's candidates, and returns them as "a, b, c" for its message. */
static const char *offer(struct request *request, const struct matches *matches)
{
	AUTO_BUFFER struct buffer list = { 0 };

	for (size_t i = 0; i < matches->count; i++) {
		request_add_candidate(request, matches->names.items[i]);
		buffer_printf(&list, "%s%s", i ? ", " : "", matches->names.items[i]);
	}
	return matches->count ? arena_strdup(&request->arena, list.data) : "none yet";
}

static int fail_unknown_service(struct request *request, const char *name)
{
	AUTO_MATCHES struct matches known = find_matches(
		request,
		"SELECT id, service_name(id) FROM service ORDER BY name LIMIT " CANDIDATE_ROWS, 0,
		NULL);

	if (!name)
		return request_fail(request, FAILURE_NOT_FOUND, "nothing has been recorded yet");
	return request_fail(request, FAILURE_NOT_FOUND,
			    "service: none is named \"%.200s\"; known: %s", name,
			    offer(request, &known));
}

int catalog_find_service(struct request *request, const char *name, int64_t *service)
{
	/* A service that was never recorded, such as an excluded one, is not "the only one". */
	static const char recorded[] = "SELECT id, service_name(id) FROM service s"
				       " WHERE EXISTS (SELECT 1 FROM build WHERE service = s.id)"
				       " ORDER BY name LIMIT " CANDIDATE_ROWS;
	/* Anyone can call a service "shop@0", so the form with an owner comes first. */
	static const char qualified[] =
		"SELECT id, service_name(id) FROM service WHERE name || '@' || owner = ?2";
	static const char plain[] = "SELECT id, service_name(id) FROM service WHERE name = ?2"
				    " LIMIT " CANDIDATE_ROWS;
	AUTO_MATCHES struct matches matches = { 0 };

	if (!name)
		matches = find_matches(request, recorded, 0, NULL);
	else if (strchr(name, '@'))
		matches = find_matches(request, qualified, 0, name);
	if (name && matches.count == 0)
		matches = find_matches(request, plain, 0, name);
	if (matches.count == 0)
		return fail_unknown_service(request, name);
	if (matches.count > 1)
		return request_fail(request, FAILURE_AMBIGUOUS, "service: say which of these: %s",
				    offer(request, &matches));
	*service = matches.first;
	return 0;
}

static int find_recent_build(struct request *request, const char *parameter, int64_t age,
			     int64_t service, int64_t *build)
{
	if (!service && catalog_find_service(request, NULL, &service) < 0)
		return -EINVAL;
	*build = sql_scalar(request,
			    "SELECT id FROM build WHERE service = ?1"
			    " ORDER BY last_started DESC, id DESC LIMIT 1 OFFSET ?2",
			    service, age);
	if (*build)
		return 0;
	return request_fail(request, FAILURE_NOT_FOUND, "%s: %s has no %s yet", parameter,
			    catalog_service_name(request, service),
			    age ? "previous build: no second one has been recorded" : "build");
}

#define BUILDS_WHERE(condition)                                                                    \
	"SELECT id, hash FROM build WHERE (?1 = 0 OR service = ?1) AND " condition                 \
	" ORDER BY last_started DESC LIMIT " CANDIDATE_ROWS

int catalog_find_build(struct request *request, const char *parameter, const char *name,
		       int64_t service, int64_t *build)
{
	static const char *const searches[] = {
		BUILDS_WHERE("hash = ?2"),
		BUILDS_WHERE("label = ?2"),
		/* The plus sign of 1.2.0+commit arrives as a space if a URL did not escape it. */
		BUILDS_WHERE("label = replace(?2, ' ', '+')"),
		BUILDS_WHERE("substr(label, 1, length(?2) + 1) = ?2 || '+'"),
		BUILDS_WHERE("length(?2) >= " BUILD_PREFIX_MIN
			     " AND substr(hash, 1, length(?2)) = lower(?2)"),
	};

	if (strcmp(name, "latest") == 0 || strcmp(name, "previous") == 0)
		return find_recent_build(request, parameter, strcmp(name, "previous") == 0, service,
					 build);
	for (size_t i = 0; i < ARRAY_LENGTH(searches); i++) {
		AUTO_MATCHES struct matches matches =
			find_matches(request, searches[i], service, name);

		if (matches.count > 1)
			return request_fail(request, FAILURE_AMBIGUOUS,
					    "%s: \"%.200s\" names several builds; newest first: %s",
					    parameter, name, offer(request, &matches));
		if (matches.count == 1) {
			*build = matches.first;
			return 0;
		}
	}

	AUTO_MATCHES struct matches known = find_matches(request, BUILDS_WHERE("1"), service, NULL);
	return request_fail(request, FAILURE_NOT_FOUND,
			    "%s: no build has the id or label \"%.200s\"; known: %s", parameter,
			    name, offer(request, &known));
}

int64_t catalog_database_size(struct request *request)
{
	return sql_scalar(request, "PRAGMA page_count") * sql_scalar(request, "PRAGMA page_size");
}
