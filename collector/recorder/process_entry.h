/*
 * One process's row. The entry keeps each change until it is committed, so that after a failed
 * write the row still comes to tell the truth, the loss included.
 */
#pragma once

#include "collector/recorder/overflow_watch.h"
#include "collector/recorder/recorder.h"
#include "common/arena.h"
#include "store/write/compilations.h"
#include "store/write/gaps.h"
#include "store/write/limits.h"

struct pending_gap {
	bool is_set;
	int64_t started;
	int64_t ended; /* 0 if it goes on */
};

struct stored_counts {
	uint64_t compilations;
	uint64_t inlined;
	uint64_t refused;
	uint64_t unplaced;
	uint64_t dynamic;
};

/* What limits have kept from being stored. */
struct withheld {
	int64_t compilations[LIMIT_KINDS];
	int64_t dynamic_decisions;
};

/* What the open transaction holds of the process. */
struct entry_batch {
	bool touched;
	struct stored_counts counts;
	uint64_t events;
	uint64_t lost_events;
	struct withheld withheld; /* the part of the entry's that it has written */
	int64_t first_time;
	int64_t last_time;
};

struct process_entry {
	struct store *store;
	struct arena arena; /* for the texts and the build's assemblies */
	struct process_record record;
	struct build_record build; /* its hash is NULL if the process is only noted */
	int64_t attached;
	bool from_file;
	const struct text_list *analyzed; /* as in struct process_facts */
	bool only_if_never_recorded;	  /* a row that has a build is left as it is */

	struct process_status status;
	struct pending_gap gaps[STORED_GAP_KINDS];
	struct withheld withheld;	/* since the last commit */
	int64_t whole_until;		/* what it compiled before is stored, or lies in a gap */
	struct overflow_watch overflow; /* holds `whole_until` back */
	bool changed;			/* since it was last written */
	bool attach_committed;

	struct process_ids ids; /* 0 until process_entry_open, and after a failed commit */
	char stored_build[BUILD_HASH_LENGTH + 1]; /* the hash of ids.build */
	bool files_are_its_build;
	struct compilation_writer *writer;
	struct entry_batch batch;

	/* What an earlier import of the same trace has stored. */
	uint64_t compilations_to_skip;
	uint64_t losses_to_skip;

	struct stored_counts committed;
	uint64_t lost_events;
};

/* Copies the facts, as valid UTF-8 of bounded length. */
struct process_entry *process_entry_new(struct store *store,
					const struct process_facts *facts) NEVER_NULL;
void process_entry_free(struct process_entry *entry);
/* A copy like those. NULL and empty text give NULL. */
const char *process_entry_text(struct process_entry *entry, const char *text);

void process_entry_set_state(struct process_entry *entry, enum process_state state,
			     const char *detail, int64_t time);
void process_entry_see(struct process_entry *entry, int64_t time);
void process_entry_add_gap(struct process_entry *entry, enum gap_kind kind, int64_t started,
			   int64_t ended);
void process_entry_lose(struct process_entry *entry, enum gap_kind kind, uint64_t events,
			int64_t time);
/* Its stream has ended; `is_whole` if with the end marker. */
void process_entry_end(struct process_entry *entry, enum recording_end end, const char *detail,
		       bool is_whole);

/* These two need an open transaction. The first sets `ids`, `writer` and who is charged. */
void process_entry_open(struct process_entry *entry);
void process_entry_write(struct process_entry *entry);
/* One of these follows each commit that it is part of. */
void process_entry_committed(struct process_entry *entry);
void process_entry_rolled_back(struct process_entry *entry);
