#include "store/read/profile.h"

#include "common/clock.h"
#include "store/read/internal.h"

struct site_samples site_samples(struct reader *reader, int64_t build, const struct site_key *site)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT samples, shared_by, in_body, at_entry, at_exit, around FROM cpu_site"
		" WHERE build = ?1 AND bucket = 0 AND caller = ?2 AND target = ?3 AND nth = ?4",
		build, site->caller, site->target, site->nth);
	struct site_samples found = { 0 };

	sql_read(row, &found.samples, &found.shared_by, &found.in_body, &found.at_entry,
		 &found.at_exit, &found.around);
	return found;
}

struct cpu_time build_cpu_time(struct reader *reader, int64_t build)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT timed_samples, cpu_nanoseconds, startup_samples, warm_samples,"
		" (SELECT coalesce(sum(samples), 0) FROM cpu_other"
		"  WHERE build = ?1 AND bucket = 0 AND kind = 'unknown') FROM build WHERE id = ?1",
		build);
	struct cpu_time time = { 0 };

	sql_read(row, &time.samples, &time.nanoseconds, &time.startup_samples, &time.warm_samples,
		 &time.unknown_samples);
	return time;
}

bool samples_lack_names(struct reader *reader, int64_t build)
{
	return reader_select(
		reader,
		"SELECT 1 FROM build b CROSS JOIN cpu_other o ON o.build = b.id AND o.bucket = 0"
		" AND o.kind = 'unknown' WHERE b.id = ?1 AND o.samples > b.warm_samples"
		" AND NOT EXISTS (SELECT 1 FROM listed_method WHERE build = ?1)",
		build);
}

int64_t method_samples(struct reader *reader, int64_t build, int64_t method)
{
	AUTO_SQL struct sql *row = reader_query(
		reader,
		"SELECT samples FROM cpu_method WHERE build = ?1 AND bucket = 0 AND method = ?2",
		build, method);
	int64_t samples = 0;

	sql_read(row, &samples);
	return samples;
}

struct sampled_methods read_sampled_methods(struct reader *reader, int64_t build, int64_t limit)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT method, samples FROM cpu_method WHERE build = ?1 AND bucket = 0"
		" ORDER BY samples DESC LIMIT ?2",
		build, limit);
	struct sampled_methods methods = { 0 };
	struct sampled_method row = { 0 };

	while (sql_read(rows, &row.method, &row.samples))
		LIST_ADD(reader_arena(reader), methods, row);
	return methods;
}

struct sampled_calls read_sampled_calls(struct reader *reader, int64_t build, int64_t limit)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT callee, caller, stack_caller, in_body, at_entry, at_exit, around"
		" FROM cpu_call WHERE build = ?1"
		" ORDER BY in_body + at_entry + at_exit + around DESC LIMIT ?2",
		build, limit);
	struct sampled_calls calls = { 0 };
	struct sampled_call row = { 0 };

	while (sql_read(rows, &row.callee, &row.caller, &row.stack_caller, &row.samples.in_body,
			&row.samples.at_entry, &row.samples.at_exit, &row.samples.around))
		LIST_ADD(reader_arena(reader), calls, row);
	return calls;
}

#define IN_PERIOD " WHERE build = ?1 AND bucket BETWEEN ?2 AND ?3"

/* The buckets to read, both included. Bucket 0 holds the build's whole life. */
struct period {
	int64_t build;
	int64_t first;
	int64_t last;
};

static struct period period_of(int64_t build, const struct filter *filter)
{
	int64_t first = filter->since / SECOND / CPU_BUCKET_SECONDS * CPU_BUCKET_SECONDS;

	if (filter->since == 0 && filter->until == INT64_MAX)
		return (struct period){ build, 0, 0 };
	return (struct period){ build, first > 0 ? first : 1, (filter->until - 1) / SECOND };
}

static void read_methods(struct reader *reader, struct period period, struct profile *profile)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT method, sum(samples), EXISTS (SELECT 1 FROM body y CROSS JOIN build_module u"
		"  ON u.build = ?1 AND u.module = y.module WHERE y.method = m.method AND y.flags & ?4)"
		" FROM cpu_method m" IN_PERIOD " GROUP BY method",
		period.build, period.first, period.last, BODY_OWN);
	struct sampled_method row;

	while (sql_read(rows, &row.method, &row.samples, &row.own)) {
		LIST_ADD(reader_arena(reader), profile->methods, row);
		profile->samples += row.samples;
	}
}

static void read_sites(struct reader *reader, struct period period, struct profile *profile)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT caller, target, nth, sum(samples), max(shared_by) FROM cpu_site" IN_PERIOD
		" GROUP BY caller, target, nth",
		period.build, period.first, period.last);
	struct sampled_site row = { 0 };

	while (sql_read(rows, &row.site.caller, &row.site.target, &row.site.nth,
			&row.samples.samples, &row.samples.shared_by))
		LIST_ADD(reader_arena(reader), profile->sites, row);
}

static void read_others(struct reader *reader, struct period period, struct profile *profile)
{
	AUTO_SQL struct sql *rows = reader_query(
		reader,
		"SELECT kind, nullif(module, ''), sum(samples) FROM cpu_other" IN_PERIOD
		" GROUP BY kind, module",
		period.build, period.first, period.last);
	struct sampled_other row;

	while (sql_read(rows, &row.kind, &row.module, &row.samples)) {
		LIST_ADD(reader_arena(reader), profile->others, row);
		profile->samples += row.samples;
	}
}

struct profile read_profile(struct reader *reader, int64_t build, const struct filter *filter)
{
	struct period period = period_of(build, filter);
	struct profile profile = { 0 };

	read_methods(reader, period, &profile);
	read_sites(reader, period, &profile);
	read_others(reader, period, &profile);
	return profile;
}

struct site_samples profile_site(const struct profile *profile, const struct site_key *site)
{
	LIST_FOREACH (sampled, profile->sites) {
		if (memcmp(&sampled->site, site, sizeof(*site)) == 0)
			return sampled->samples;
	}
	return (struct site_samples){ 0 };
}
