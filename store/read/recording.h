/* How a build's processes ran, what their recordings lack, and what they showed of one method. */
#pragma once

#include "store/flags.h"
#include "store/read/code.h"

/* All gaps of one kind in one process. */
struct recording_gap {
	enum gap_kind kind;
	int64_t process; /* 0, like pid, if retention has removed it */
	int64_t pid;
	unsigned flags; /* PROCESS_* */
	int64_t started;
	int64_t ended;	 /* INT64_MAX if nothing bounds it */
	bool uses_tier0; /* the process has been seen to compile at tier 0 */
};

struct recording_gaps LIST_OF(struct recording_gap);

struct unread_file {
	const char *path;
	const char *cause;
};

struct build_recording {
	struct recording_gaps gaps; /* the newest process first */
	int64_t processes;
	int64_t seen_from_start; /* these five count processes too */
	int64_t untiered;
	int64_t may_run_precompiled;
	int64_t imported;
	int64_t analyzed;
	unsigned flags;	  /* the PROCESS_* that any of them has */
	bool has_expired; /* retention has removed some of their compilations */
	bool has_counted; /* dynamic code beyond its share */
	struct LIST_OF(struct unread_file) unread;
};

const struct build_recording *build_recording(struct reader *reader, int64_t build) NEVER_NULL;
struct recording_gaps process_gaps(struct reader *reader, int64_t id);

/* Gives the build's live processes a gap, for this read: the writer cannot store one at present. */
void reader_note_failing_writer(struct reader *reader);

/* The compilations of a body as a root that one process made at one tier. */
struct sighting {
	int64_t process;
	enum tier tier;
	bool is_incomplete;
	bool is_generic;
	int64_t time; /* of the latest */
};

struct sightings LIST_OF(struct sighting);

/* By process. */
struct sightings body_sightings(struct reader *reader, int64_t build, int64_t body);

enum root_code {
	ROOT_HAS_NONE,
	ROOT_HAS_OSR,
	ROOT_HAS_WHOLE,
};

/* The best final code that has the body as its root. */
enum root_code body_root_code(struct reader *reader, int64_t build, int64_t body);
/* Whether it is inlined in the final code of a process whose recording has no gap. */
bool is_inlined_in_whole_process(struct reader *reader, int64_t build, int64_t body);
/* The bodies into which it was inlined by a compilation that lacks events. */
struct ids incomplete_roots_with(struct reader *reader, int64_t build, int64_t body);

struct calling_body {
	int64_t body;
	int64_t calls;
};

struct calling_bodies LIST_OF(struct calling_body);

/* The stored bodies of the build's own code that make calls. */
struct calling_bodies own_calling_bodies(struct reader *reader, int64_t build);
/* The same with those that make none. */
struct ids own_bodies(struct reader *reader, int64_t build);
