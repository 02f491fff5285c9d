#include "store/read/builds.h"

#include "common/buffer.h"
#include "common/text.h"
#include "process/facts.h"
#include "store/read/internal.h"

#define BUILD_PREFIX_MIN "6"
#define CANDIDATE_ROWS " LIMIT 50"

const struct stored_build *stored_build(struct reader *reader, int64_t id)
{
	bool added;
	struct stored_build *build =
		map_ensure_id(&reader->caches[CACHED_BUILDS], id, sizeof(*build), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(
			reader,
			"SELECT id, service, hash, label, runtime, first_seen, last_seen, last_started,"
			" compilations, inlined, refused, samples, revision, unidentified, origin"
			" FROM build WHERE id = ?1",
			id);

		sql_read(row, &build->id, &build->service, &build->hash, &build->label,
			 &build->runtime, &build->first_seen, &build->last_seen,
			 &build->last_started, &build->compilations, &build->inlined,
			 &build->refused, &build->samples, &build->revision,
			 &build->is_unidentified, &build->origin);
	}
	return build;
}

const char *build_hash(struct reader *reader, int64_t build)
{
	return stored_build(reader, build)->hash;
}

const char *build_origin_name(struct reader *reader, int64_t build)
{
	const struct stored_build *stored = stored_build(reader, build);

	return stored->id ? origin_names[stored->origin] : NULL;
}

int64_t build_with_hash(struct reader *reader, const char *hash)
{
	return reader_select(reader, "SELECT id FROM build WHERE hash = ?1", hash);
}

struct texts build_labels(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT label FROM build_label WHERE build = ?1 ORDER BY last_started, label",
		build);
	struct texts labels = { 0 };

	for (const char *label; sql_read(rows, &label);)
		LIST_ADD(reader_arena(reader), labels, label);
	return labels;
}

bool label_has_name(const char *label, const char *name)
{
	size_t length = strlen(name);

	return text_starts_with(label, name) && (!label[length] || label[length] == '+');
}

int64_t count_processes_of(struct reader *reader, int64_t build)
{
	return reader_select(reader, "SELECT count(*) FROM process WHERE build = ?1", build);
}

const char *service_name(struct reader *reader, int64_t service)
{
	return reader_cached_text(
		reader, CACHED_SERVICE_NAMES,
		"SELECT iif(EXISTS (SELECT 1 FROM service o WHERE o.name = s.name AND o.id != s.id),"
		" s.name || '@' || s.owner, s.name) FROM service s WHERE s.id = ?1",
		service);
}

/* 0 if it has none. */
static int64_t twin_of(struct reader *reader, int64_t build)
{
	return reader_select(reader,
			     "SELECT t.id FROM build b CROSS JOIN build t ON t.service = b.service"
			     " WHERE b.id = ?1 AND (t.twin_of = b.hash OR t.hash = b.twin_of)",
			     build);
}

int64_t twin_with_origin(struct reader *reader, int64_t build, enum verdict_origin origin)
{
	if (!build || stored_build(reader, build)->origin == origin)
		return build;
	return twin_of(reader, build) ?: build;
}

int64_t recent_build(struct reader *reader, int64_t service, int64_t age)
{
	static const char statement[] =
		"SELECT b.id FROM service s CROSS JOIN build b ON b.service = s.id WHERE ?1 IN (0, s.id)"
		" AND (?2 = 0 OR NOT unidentified) AND ?3 IN (-1, origin) AND b.id <> ?4"
		" ORDER BY " LATEST_FIRST " LIMIT 1 OFFSET ?2";
	int64_t latest = reader_select(reader, statement, service, 0, ORIGIN_NONE, 0);

	if (age == 0 || !latest)
		return latest;

	enum verdict_origin origin = stored_build(reader, latest)->origin;
	return reader_select(reader, statement, service, age, origin, 0)
		       ?: reader_select(reader, statement, service, age, ORIGIN_NONE,
					twin_of(reader, latest));
}

struct ids latest_builds(struct reader *reader, int64_t service, int64_t build)
{
	AUTO_SQL struct sql *services =
		reader_query(reader, "SELECT id FROM service WHERE ?1 IN (0, id) ORDER BY id",
			     build ? stored_build(reader, build)->service : service);
	struct ids builds = { 0 };

	while (sql_next(services)) {
		int64_t latest = build ?: recent_build(reader, sql_integer(services, 0), 0);

		if (latest)
			LIST_ADD(reader_arena(reader), builds, latest);
	}
	return builds;
}

static struct ids search(struct reader *reader, const char *statement, int64_t service,
			 const char *name)
{
	AUTO_SQL struct sql *rows = reader_query(reader, statement, service, name);

	return reader_collect_ids(reader, rows);
}

/* Makes the matches the failure's candidates, and returns them as "a, b, c" for its message. */
static const char *offer(struct reader *reader, struct ids matches,
			 const char *(*name_of)(struct reader *reader, int64_t id))
{
	AUTO_BUFFER struct buffer list = { 0 };

	for (size_t i = 0; i < matches.count; i++) {
		const char *name = name_of(reader, matches.items[i]) ?: "";

		reader_offer(reader, name);
		buffer_printf(&list, "%s%s", i ? ", " : "", name);
	}
	return matches.count ? arena_strdup(reader_arena(reader), buffer_text(&list)) : "none yet";
}

#define SERVICES_WHERE(condition)                                                                  \
	"SELECT id FROM service s WHERE " condition " ORDER BY name, owner" CANDIDATE_ROWS

static struct ids services_named(struct reader *reader, const char *name)
{
	/* A service that was never recorded, such as an excluded one, is not "the only one". */
	if (!name)
		return search(reader,
			      SERVICES_WHERE("EXISTS (SELECT 1 FROM build WHERE service = s.id)"),
			      0, NULL);

	/* Anyone can call a service "shop@0", so the form with an owner comes first. */
	static const char *const statements[] = {
		SERVICES_WHERE("name || '@' || owner = ?2"),
		SERVICES_WHERE("name = ?2"),
		SERVICES_WHERE("owner GLOB '" NAMESPACE_OWNER_PREFIX
			       "*' AND " HAS_PARTS("name", "?2")),
	};
	struct ids matches = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(statements) && matches.count == 0; i++)
		matches = search(reader, statements[i], 0, name);
	return matches;
}

int find_service(struct reader *reader, const char *name, int64_t *service)
{
	struct ids matches = services_named(reader, name);

	if (matches.count > 1)
		return reader_fail(reader, FAILURE_AMBIGUOUS, "service: say which of these: %s",
				   offer(reader, matches, service_name));
	if (matches.count == 0 && !name)
		return reader_fail(reader, FAILURE_NOT_FOUND, "nothing has been recorded yet");
	if (matches.count == 0)
		return reader_fail(
			reader, FAILURE_NOT_FOUND, "service: none is named \"%.200s\"; known: %s",
			name,
			offer(reader, search(reader, SERVICES_WHERE("1"), 0, NULL), service_name));
	*service = matches.items[0];
	return 0;
}

static int find_recent_build(struct reader *reader, const char *parameter, int64_t age,
			     int64_t service, int64_t *build)
{
	if (!service && find_service(reader, NULL, &service) < 0)
		return -EINVAL;
	*build = recent_build(reader, service, age);
	if (*build)
		return 0;
	return reader_fail(reader, FAILURE_NOT_FOUND, "%s: %s has no %s yet", parameter,
			   service_name(reader, service),
			   age ? "previous build: no second one has been recorded" : "build");
}

#define BUILDS_WHERE(condition)                                                                    \
	"SELECT id FROM build b WHERE (?1 = 0 OR service = ?1) AND " condition                     \
	" ORDER BY " LATEST_FIRST CANDIDATE_ROWS
/* A label that is no longer a build's newest passes to the next build of the service to get it. */
#define BUILDS_LABELLED(condition)                                                                          \
	BUILDS_WHERE(                                                                                       \
		"EXISTS (SELECT 1 FROM build_label l WHERE l.build = b.id AND " condition                   \
		" AND (l.label = b.label OR NOT EXISTS (SELECT 1 FROM build o CROSS JOIN build_label later" \
		"  ON later.build = o.id AND later.label = l.label"                                         \
		"  WHERE o.service = b.service AND later.last_started > l.last_started)))")

/* Code that was both run and analysed is two builds with one label, which means the first. */
static struct ids prefer_observed(struct reader *reader, struct ids builds)
{
	struct ids observed = { 0 };

	LIST_FOREACH (id, builds) {
		const struct stored_build *build = stored_build(reader, *id);

		if (build->service != stored_build(reader, builds.items[0])->service)
			return builds;
		if (build->origin == ORIGIN_OBSERVED)
			LIST_ADD(reader_arena(reader), observed, *id);
	}
	return observed.count > 0 ? observed : builds;
}

int find_build(struct reader *reader, const char *parameter, const char *name, int64_t service,
	       int64_t *build)
{
	static const char *const searches[] = {
		BUILDS_WHERE("hash = ?2"),
		BUILDS_LABELLED("l.label = ?2"),
		/* The plus sign of 1.2.0+commit arrives as a space if a URL did not escape it. */
		BUILDS_LABELLED("l.label = replace(?2, ' ', '+')"),
		BUILDS_LABELLED("substr(l.label, 1, length(?2) + 1) = ?2 || '+'"),
		BUILDS_WHERE("length(?2) >= " BUILD_PREFIX_MIN
			     " AND substr(hash, 1, length(?2)) = lower(?2)"),
	};
	struct ids matches = { 0 };

	if (text_equal(name, "latest") || text_equal(name, "previous"))
		return find_recent_build(reader, parameter, text_equal(name, "previous"), service,
					 build);
	for (size_t i = 0; i < ARRAY_LENGTH(searches) && matches.count == 0; i++)
		matches = prefer_observed(reader, search(reader, searches[i], service, name));
	if (matches.count > 1)
		return reader_fail(reader, FAILURE_AMBIGUOUS,
				   "%s: \"%.200s\" names several builds; newest first: %s",
				   parameter, name, offer(reader, matches, build_hash));
	if (matches.count == 0)
		return reader_fail(reader, FAILURE_NOT_FOUND,
				   "%s: no build has the id or label \"%.200s\"; known: %s",
				   parameter, name,
				   offer(reader, search(reader, BUILDS_WHERE("1"), service, NULL),
					 build_hash));
	*build = matches.items[0];
	return 0;
}
