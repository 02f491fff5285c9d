#include "store/read/samples.h"

#include "store/read/internal.h"

struct site_samples site_samples(struct reader *reader, int64_t build, const struct site_key *site)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT samples, shared_by FROM cpu_site"
		" WHERE build = ?1 AND bucket = 0 AND caller = ?2 AND target = ?3 AND nth = ?4",
		build, site->caller, site->target, site->nth);
	struct site_samples found = { 0 };

	sql_read(row, &found.samples, &found.shared_by);
	return found;
}
