#include "store/site_rows.h"

#include "store/tree_index.h"

/* Those that are mostly 0 come last, where they take no room in the layout. */
enum site_column {
	SITE_TARGET,
	SITE_IL_OFFSET,
	SITE_NTH,
	SITE_INLINED,
	SITE_REFUSED,
	SITE_REASON,
	SITE_OWN,
	SITE_GUARDED,
	SITE_INFERRED_INLINED,
	SITE_INFERRED_REFUSED,
	SITE_INFERRED_GUARDED,
	SITE_BODY, /* 0 if it is the row's. A build may load two versions of an assembly */
};

_Static_assert(SITE_TARGET == 0, "caller_site_target is out of step");

bool caller_sites_read(struct sql_connection *sql, struct sql *rows, struct caller_sites *sites)
{
	struct span layout, bits;
	uint64_t count;

	if (!sql_peek(rows, &sites->caller, &sites->body, &count, &layout, &bits))
		return false;
	if (packed_open(&sites->sites, layout, bits, count))
		return true;
	sql_report_damage(sql);
	return false;
}

struct site_row caller_site(const struct caller_sites *sites, size_t index)
{
	int64_t columns[PACKED_COLUMNS_MAX];

	for (size_t column = 0; column < PACKED_COLUMNS_MAX; column++)
		columns[column] = (int64_t)packed_get(&sites->sites, index, column);
	return (struct site_row){
		.key = { sites->caller, columns[SITE_TARGET], columns[SITE_NTH] },
		.body = columns[SITE_BODY] ?: sites->body,
		.il_offset = (int)columns[SITE_IL_OFFSET],
		.tally = {
			.inlined = columns[SITE_INLINED],
			.guarded = columns[SITE_GUARDED],
			.refused = columns[SITE_REFUSED],
			.reason = columns[SITE_REASON],
			.inferred_inlined = columns[SITE_INFERRED_INLINED],
			.inferred_guarded = columns[SITE_INFERRED_GUARDED],
			.inferred_refused = columns[SITE_INFERRED_REFUSED],
		},
		.own = columns[SITE_OWN] != 0,
	};
}

static uint64_t counted(int64_t count)
{
	return count > 0 ? (uint64_t)count : 0;
}

static struct packed_row columns_of(const struct site_row *site, int64_t body)
{
	return (struct packed_row){ {
		[SITE_TARGET] = (uint64_t)site->key.target,
		[SITE_IL_OFFSET] = (uint32_t)site->il_offset,
		[SITE_NTH] = (uint64_t)site->key.nth,
		[SITE_INLINED] = counted(site->tally.inlined),
		[SITE_REFUSED] = counted(site->tally.refused),
		[SITE_REASON] = (uint64_t)site->tally.reason,
		[SITE_OWN] = site->own,
		[SITE_GUARDED] = counted(site->tally.guarded),
		[SITE_INFERRED_INLINED] = counted(site->tally.inferred_inlined),
		[SITE_INFERRED_REFUSED] = counted(site->tally.inferred_refused),
		[SITE_INFERRED_GUARDED] = counted(site->tally.inferred_guarded),
		[SITE_BODY] = site->body == body ? 0 : (uint64_t)site->body,
	} };
}

static struct sql *select_caller(struct sql_connection *sql, int64_t build, int64_t caller)
{
	return sql_query(sql,
			 "SELECT " CALLER_SITES_COLUMNS
			 " FROM build_caller WHERE build = ? AND caller = ?",
			 build, caller);
}

struct site_row site_row_find(struct sql_connection *sql, int64_t build, const struct site_key *key)
{
	AUTO_SQL struct sql *row = select_caller(sql, build, key->caller);
	struct caller_sites sites = { 0 };

	caller_sites_read(sql, row, &sites);
	for (size_t i = 0; i < sites.sites.count; i++) {
		if (caller_site_target(&sites, i) == key->target &&
		    (int64_t)packed_get(&sites.sites, i, SITE_NTH) == key->nth)
			return caller_site(&sites, i);
	}
	return (struct site_row){ .key = *key };
}

struct site_rows site_rows_load(struct sql_connection *sql, int64_t build, int64_t caller,
				struct arena *arena)
{
	AUTO_SQL struct sql *row = select_caller(sql, build, caller);
	struct caller_sites sites = { 0 };
	struct site_rows list = { 0 };

	caller_sites_read(sql, row, &sites);
	for (size_t i = 0; i < sites.sites.count; i++)
		LIST_ADD(arena, list, caller_site(&sites, i));
	return list;
}

int compare_site_keys(const void *a, const void *b)
{
	const struct site_key *left = a;
	const struct site_key *right = b;

	if (left->caller != right->caller)
		return COMPARE(left->caller, right->caller);
	return COMPARE(left->target, right->target) ?: COMPARE(left->nth, right->nth);
}

void site_rows_save(struct sql_connection *sql, int64_t build, int64_t caller,
		    struct site_rows sites)
{
	AUTO_FREE struct packed_row *rows = xcalloc(sites.count + 1, sizeof(*rows));
	AUTO_PACKED_OUTPUT struct packed_output packed = { 0 };
	size_t count = 0;
	int64_t body = 0;
	bool own = false;

	LIST_SORT(sites, compare_site_keys);
	LIST_FOREACH (site, sites) {
		if (site_verdict(&site->tally) == VERDICT_NONE)
			continue;
		body = body ?: site->body;
		own |= site->own;
		rows[count++] = columns_of(site, body);
	}
	packed_write(rows, count, &packed);
	sql_run(sql,
		count > 0 ? "REPLACE INTO build_caller VALUES (?, ?, ?, ?, ?, ?, ?)"
			  : "DELETE FROM build_caller WHERE build = ? AND caller = ?",
		SQL_VALUES(build, caller, body, own, count, buffer_text(&packed.layout),
			   buffer_span(&packed.bits)));
}

void visit_build_sites(struct sql_connection *sql, int64_t build, bool only_own,
		       void (*visit)(const struct site_row *site, void *context), void *context)
{
	AUTO_SQL struct sql *rows = sql_query(sql,
					      "SELECT " CALLER_SITES_COLUMNS " FROM build_caller"
					      " WHERE build = ? AND own >= ? ORDER BY caller",
					      build, only_own);

	for (struct caller_sites sites; caller_sites_read(sql, rows, &sites);) {
		for (size_t i = 0; i < sites.sites.count; i++) {
			const struct site_row site = caller_site(&sites, i);

			if (site.own || !only_own)
				visit(&site, context);
		}
	}
}

void site_row_index(struct sql_connection *sql, int64_t build, const struct site_row *site,
		    const struct site_tally *before)
{
	static const char statement[] = "INSERT OR IGNORE INTO rare_site VALUES (?, ?, ?)";
	enum verdict verdict = site_verdict(&site->tally);

	if (site->tally.reason > COMMON_REASONS && site->tally.reason != before->reason)
		sql_run(sql, statement, SQL_VALUES(build, site->tally.reason, site->key.caller));
	if ((verdict == VERDICT_MIXED || verdict == VERDICT_GUARDED) &&
	    verdict != site_verdict(before))
		sql_run(sql, statement,
			SQL_VALUES(build, rare_verdict_kind(verdict), site->key.caller));
}

char *build_site_view_sql(void)
{
	static const struct packed_view_column columns[] = {
		{ SITE_TARGET, "", " AS target" },
		{ SITE_NTH, "", " AS nth" },
		{ SITE_BODY, "ifnull(nullif(", ", 0), c.body) AS body" },
		{ SITE_IL_OFFSET, "", " AS il_offset" },
		{ SITE_INLINED, "", " AS inlined" },
		{ SITE_GUARDED, "", " AS guarded" },
		{ SITE_REFUSED, "", " AS refused" },
		{ SITE_REASON, "nullif(", ", 0) AS reason" },
		{ SITE_OWN, "", " AS own" },
		{ SITE_INFERRED_INLINED, "", " AS inferred_inlined" },
		{ SITE_INFERRED_GUARDED, "", " AS inferred_guarded" },
		{ SITE_INFERRED_REFUSED, "", " AS inferred_refused" },
	};
	AUTO_FREE char *rows = packed_rows_sql("c.count");
	AUTO_FREE char *unpacked =
		packed_columns_sql("c.layout", "c.sites", "n.key", columns, ARRAY_LENGTH(columns));

	return xasprintf("CREATE VIEW build_site AS SELECT c.build AS build, c.caller AS caller%s"
			 "\nFROM build_caller c JOIN %s n",
			 unpacked, rows);
}
