#include "analysis/cache.h"

#include "common/buffer.h"
#include "common/clock.h"
#include "common/text.h"
#include "store/read/builds.h"
#include "store/read/code.h"

#include "common/system.h"
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/param.h>

#define CACHED_BYTES_MAX ((size_t)16 << 20)

/*
 * A build that is warming up changes with every commit. So that polling it cannot keep a core busy,
 * a costly result is reused for some multiple of the CPU time that it took.
 */
#define COSTLY (50 * MILLISECOND)
#define REUSE_FACTOR 10
#define REUSE_MAX (5 * SECOND)

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct analysis *newest;

/*
 * One analysis runs at a time. That bounds their memory, and those who poll for the same result
 * wait for it instead of repeating the work.
 */
static pthread_mutex_t work_lock = PTHREAD_MUTEX_INITIALIZER;

static void drop_user(struct analysis *analysis)
{
	if (--analysis->users > 0)
		return;
	arena_free(&analysis->arena);
	free(analysis->subject);
	free(analysis->version);
	free(analysis);
}

void analysis_release(const struct analysis *analysis)
{
	if (!analysis)
		return;
	HOLD_LOCK(&list_lock);
	drop_user((struct analysis *)analysis);
}

static bool serves(const struct analysis *analysis, const char *subject, const char *version,
		   bool fresh)
{
	return text_equal(analysis->subject, subject) &&
	       (text_equal(analysis->version, version) ||
		(!fresh && clock_monotonic() < analysis->reuse_until));
}

static struct analysis *find(const char *subject, const char *version, bool fresh)
{
	struct analysis **link = &newest;
	struct analysis *found;

	HOLD_LOCK(&list_lock);
	while (*link && !serves(*link, subject, version, fresh))
		link = &(*link)->next;
	found = *link;
	if (found) {
		*link = found->next;
		found->next = newest;
		newest = found;
		found->users++;
	}
	return found;
}

/* Older versions leave the cache, and so do the results least recently used. */
static void keep(struct analysis *analysis)
{
	size_t bytes = analysis->arena.size;

	HOLD_LOCK(&list_lock);
	analysis->users++;
	analysis->next = newest;
	newest = analysis;
	for (struct analysis **link = &analysis->next; *link;) {
		struct analysis *older = *link;
		size_t size = sizeof(*older) + older->arena.size;

		if (text_equal(older->subject, analysis->subject) ||
		    bytes + size > CACHED_BYTES_MAX) {
			*link = older->next;
			drop_user(older);
		} else {
			bytes += size;
			link = &older->next;
		}
	}
}

/* Not build.revision, which CPU samples raise too: they are joined in for each request. */
static void add_version(struct reader *reader, int64_t id, struct buffer *version)
{
	const struct stored_build *build = stored_build(reader, id);

	buffer_printf(version, "%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %zu;",
		      build->hash ?: "", build->first_seen, build->compilations, build->inlined,
		      build->refused, build_modules(reader, id).count);
}

static struct analysis *compute(struct reader *reader, const struct analysis_job *job,
				const char *subject, const char *version)
{
	struct analysis *analysis = xcalloc(1, job->size);
	int64_t cost = -clock_read(CLOCK_THREAD_CPUTIME_ID);

	analysis->subject = xstrdup(subject);
	analysis->version = xstrdup(version);
	analysis->users = 1;
	job->run(reader, job, analysis);
	/* Its working memory can be several times all else that an idle daemon holds. */
	malloc_trim(0);
	if (reader_stopped(reader)) {
		drop_user(analysis);
		return NULL;
	}
	cost += clock_read(CLOCK_THREAD_CPUTIME_ID);
	if (cost > COSTLY)
		analysis->reuse_until = clock_monotonic() + MIN(REUSE_FACTOR * cost, REUSE_MAX);
	keep(analysis);
	return analysis;
}

const struct analysis *analysis_get(struct reader *reader, const struct analysis_job *job)
{
	AUTO_FREE char *subject = xasprintf("%s %lld %lld %d", job->name, (long long)job->builds[0],
					    (long long)job->builds[1], job->own);
	AUTO_BUFFER struct buffer version = { 0 };
	struct analysis *analysis;

	for (size_t i = 0; i < ARRAY_LENGTH(job->builds); i++)
		add_version(reader, job->builds[i], &version);
	buffer_printf(&version, "%" PRIx64, job->stamp);
	analysis = find(subject, buffer_text(&version), job->fresh);
	if (analysis)
		return analysis;
	HOLD_LOCK(&work_lock);
	analysis = find(subject, buffer_text(&version), job->fresh);
	if (!analysis)
		analysis = compute(reader, job, subject, buffer_text(&version));
	return analysis;
}
