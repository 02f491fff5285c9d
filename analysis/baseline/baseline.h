/*
 * A build's verdicts on its own call sites, as a text that a team commits. Each line is
 *
 *   ASSEMBLY: CALLER -> TARGET #NTH | VERDICT [CALLEE][: REASON] [{FACTS}] | in ROOT | ...
 *
 * docs/pull-requests.md describes the format.
 */
#pragma once

#include "common/buffer.h"
#include "common/map.h"
#include "store/read/code.h"

#define BASELINE_FILE_MAX ((size_t)512 << 20)
#define BASELINE_VERDICTS_MAX 4096 /* on one line */

/* What a baseline keeps of BODY_* and CALL_*: all that can be the cause of a change. */
#define BASELINE_BODY_FLAGS                                                                        \
	((unsigned)(BODY_NO_INLINING | BODY_AGGRESSIVE_INLINING | BODY_HAS_CATCH |                 \
		    BODY_ONLY_FILTERS | BODY_HAS_FINALLY | BODY_SYNCHRONIZED | BODY_HAS_LOCALLOC | \
		    BODY_ASYNC))
#define BASELINE_CALL_FLAGS ((unsigned)CALL_VIRTUAL)

enum {
	MARK_GUARDED = 1 << 0,
	MARK_INFERRED = 1 << 1,
	MARK_OSR = 1 << 2,
	MARK_ELSEWHERE = 1 << 3, /* it holds under every root that the line does not name */
};

/* All names and reasons here are as baseline_escape gives them. */
struct baseline_verdict {
	bool inlined;
	const char *callee; /* the site's target, or an override of it */
	const char *reason; /* the real one; NULL if inlined, or if an editor gave none */
	unsigned marks;
	struct texts
		roots;	/* under which it holds, sorted; none if it is the site's only verdict */
	bool has_facts; /* the rest; a line that was edited may lack them */
	int64_t callee_il_size; /* 0 or less if unknown */
	int64_t caller_il_size;
	unsigned callee_flags;
	unsigned call_flags;
};

struct baseline_site {
	const char *assembly; /* the caller's */
	const char *caller;
	const char *target;
	int64_t nth;
	bool is_optimized; /* the caller is. Without verdicts, the JIT reported nothing of the call
			    */
	struct LIST_OF(struct baseline_verdict) verdicts;
	unsigned line; /* in the file that it was read from */
};

/* A zeroed one is empty. */
struct baseline {
	struct arena arena;
	const char *path; /* of the file that it was read from */
	uint64_t hash;	  /* of that file */
	const char *runtime;
	enum process_mode mode;
	struct texts assemblies; /* the own ones */
	struct map sites;	 /* of struct baseline_site */
};

#define AUTO_BASELINE CLEANUP(baseline_free)
void baseline_free(struct baseline *baseline);

/* Writes as \xNN whatever could be taken for the syntax, or be lost in an editor. */
const char *baseline_escape(struct arena *arena, const char *name);

/* Both go by the four names in `key`. A site that is added is a copy of that. */
struct baseline_site *baseline_find(const struct baseline *baseline,
				    const struct baseline_site *key);
struct baseline_site *baseline_ensure(struct baseline *baseline, const struct baseline_site *key,
				      bool *added);

/* The build's final code, in the mode that has most of it. */
void baseline_of_build(struct reader *reader, int64_t build, struct baseline *baseline);

/* The lines of the file, in the order of their bytes. They go into `arena`. */
struct texts baseline_lines(const struct baseline *baseline, struct arena *arena);

/* A mistake is -EINVAL, with "PATH:LINE: cause" in error. */
int baseline_parse(const char *path, struct span content, struct baseline *baseline,
		   struct error *error);
/* The path "-" is standard input. */
int baseline_read(const char *path, struct baseline *baseline, struct error *error);

/* Whether the site may have had that verdict of its own in the code of that root. */
bool baseline_verdict_holds_in(const struct baseline_site *site,
			       const struct baseline_verdict *verdict, const char *root);
/* Sorts them, and drops repeats. */
void baseline_sort_names(struct texts *names);

/* Leaves aside sizes and attributes. */
bool baseline_verdicts_agree(const struct baseline_site *one, const struct baseline_site *other);
/* Takes over each site of `earlier` that has the same verdicts, and borrows from it. */
void baseline_keep_unchanged(struct baseline *baseline, const struct baseline *earlier);
