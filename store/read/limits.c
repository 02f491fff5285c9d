#include "store/read/limits.h"

#include "common/clock.h"
#include "store/read/internal.h"

#define LIMIT_HITS_AGE (7 * DAY)
#define LIMIT_HITS_MAX 20

struct limit_hits recent_limit_hits(struct reader *reader)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT kind, service, owner, hits, last FROM limit_hit WHERE service != ''"
		" AND last >= ?1 AND kind BETWEEN 0 AND ?2 ORDER BY last DESC LIMIT ?3",
		clock_now() - LIMIT_HITS_AGE, LIMIT_KINDS - 1, LIMIT_HITS_MAX);
	struct limit_hits hits = { 0 };
	struct limit_hit hit;
	unsigned kind;

	while (sql_read(rows, &kind, &hit.service, &hit.owner, &hit.hits, &hit.last)) {
		hit.limit = limit_names[kind];
		hit.detail = limit_texts[kind];
		LIST_ADD(reader_arena(reader), hits, hit);
	}
	return hits;
}

int64_t limit_hits_ever(struct reader *reader, enum limit limit)
{
	return reader_select(reader, "SELECT hits FROM limit_hit WHERE kind = ?1 AND service = ''",
			     limit);
}
