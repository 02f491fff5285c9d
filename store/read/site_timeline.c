#include "store/read/site_timeline.h"

#include "store/read/code.h"
#include "store/read/internal.h"
#include "store/site_rows.h"

static struct past_deploys past_deploys(struct reader *reader, int64_t service,
					enum verdict_origin origin)
{
	static const char statement[] =
		"SELECT d.time, d.build, coalesce(b.hash, k.hash), coalesce(b.label, k.label),"
		" d.rollback, d.after_unknown, b.id IS NULL,"
		" k.kept_through IS NULL AND k.compilations = coalesce(b.compilations, k.compilations),"
		" coalesce(b.origin, k.origin, ?2) = ?2 FROM deploy d LEFT JOIN build b ON b.id = d.build"
		" LEFT JOIN kept_build k ON k.id = d.build WHERE d.service = ?1 ORDER BY d.time";
	const int64_t key[] = { service, origin };
	bool added;
	struct past_deploys *deploys = map_ensure(&reader->caches[CACHED_DEPLOYS], key, sizeof(key),
						  sizeof(*deploys), &added);

	if (added) {
		AUTO_SQL struct sql *rows = reader_query(reader, statement, service, origin);
		struct past_deploy row;
		bool has_origin;
		bool follows_hole = false;

		while (sql_read(rows, &row.time, &row.build, &row.hash, &row.label, &row.rollback,
				&row.after_unknown, &row.is_removed, &row.is_kept, &has_origin)) {
			row.after_unknown |= follows_hole;
			follows_hole = row.after_unknown && !has_origin;
			if (has_origin)
				LIST_ADD(reader_arena(reader), *deploys, row);
		}
	}
	return *deploys;
}

#define OF_SITE " caller = ?2 AND target = ?3 AND nth = ?4"

struct site_timeline site_timeline(struct reader *reader, int64_t service,
				   enum verdict_origin origin, const struct site_key *site)
{
	struct site_timeline timeline = { reader, service, origin, *site,
					  .deploys = past_deploys(reader, service, origin) };
	AUTO_SQL struct sql *row = reader_query(
		reader, "SELECT changes FROM site_history WHERE service = ?1 AND" OF_SITE, service,
		site->caller, site->target, site->nth);
	struct span packed;

	if (sql_read(row, &packed))
		timeline.kept = state_changes_unpack(reader_arena(reader), packed);
	return timeline;
}

struct site_state site_state_of(struct reader *reader, const struct site_row *site)
{
	if (!site->own)
		return NO_SITE_STATE;
	return (struct site_state){
		.verdict = site_verdict(&site->tally),
		.is_inferred = site_placement(&site->tally) == PLACEMENT_INFERRED,
		.reason = site->tally.reason,
		.like_calls = (uint32_t)count_calls(reader, stored_body(reader, site->body),
						    site->key.target),
	};
}

struct site_state site_state_at(const struct site_timeline *timeline, size_t index)
{
	const struct past_deploy *deploy = &timeline->deploys.items[index];

	if (deploy->is_kept)
		return state_in_build(timeline->kept, deploy->build);

	struct site_row row = site_row_find(&timeline->reader->sql, deploy->build, &timeline->site);
	return site_state_of(timeline->reader, &row);
}

struct run_conditions run_conditions(struct reader *reader, int64_t build)
{
	static const char statement[] =
		"SELECT modes, had_gaps FROM kept_build k WHERE id = ?1"
		" AND NOT EXISTS (SELECT 1 FROM build WHERE id = ?1 AND compilations != k.compilations)"
		" UNION ALL SELECT " BUILD_MODES ", " BUILD_HAD_GAPS " FROM build b WHERE id = ?1";
	bool added;
	struct run_conditions *conditions = map_ensure_id(&reader->caches[CACHED_RUN_CONDITIONS],
							  build, sizeof(*conditions), &added);

	if (added) {
		AUTO_SQL struct sql *row = reader_query(reader, statement, build);

		sql_read(row, &conditions->modes, &conditions->had_gaps);
	}
	return *conditions;
}

struct ids services_with_site(struct reader *reader, int64_t service, const struct site_key *site)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT id FROM service s WHERE ?1 IN (0, id)"
		" AND (EXISTS (SELECT 1 FROM site_history WHERE service = s.id AND" OF_SITE ")"
		"  OR EXISTS (SELECT 1 FROM build b CROSS JOIN build_caller c"
		"   ON c.build = b.id AND c.caller = ?2 WHERE b.service = s.id)) ORDER BY id",
		service, site->caller, site->target, site->nth);

	return reader_collect_ids(reader, rows);
}

bool site_has_history(struct reader *reader, const struct site_key *site)
{
	return reader_select(reader,
			     "SELECT 1 FROM service s CROSS JOIN site_history ON service = s.id"
			     " WHERE" OF_SITE,
			     0, site->caller, site->target, site->nth);
}
