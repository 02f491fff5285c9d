/* What the files behind recorder.h share. Nothing outside this folder includes it. */
#pragma once

#include "collector/cpu/sampler.h"
#include "collector/placing/recall.h"
#include "collector/recorder/batch.h"
#include "collector/recorder/compilation_rows.h"
#include "collector/recorder/dynamic_code.h"
#include "collector/recorder/observations.h"
#include "collector/recorder/origin.h"
#include "collector/recorder/recorder.h"
#include "collector/recorder/rundown.h"

#define HEARTBEAT_INTERVAL (10 * MINUTE)

struct recorder {
	struct store *store;
	struct batch *batch;
	struct assembly_cache *assemblies;
	struct recall *recall; /* of struct compilation_outline */
	struct recorder_options options;
	struct text_list own;

	struct recording **recordings;
	size_t recording_count;
	size_t recording_capacity;
	size_t next_to_scan;
	struct map scanned_modules;

	int64_t next_heartbeat;
	int64_t next_drain;
	int64_t drain_interval; /* short after a sampler has started */
	int64_t next_settle;
	int64_t first_exit; /* since the assemblies of exited processes were dropped; or 0 */
	bool holds_memory;
};

struct recording {
	struct origin origin; /* first, as the placer's hooks have one context */
	struct recorder *recorder;
	struct process_entry *entry;
	bool begun; /* the process is identified */

	struct nettrace_reader *reader;
	struct nettrace_reader *preview;
	struct placer *placer;
	struct module_rows modules;
	struct method_rows methods;
	struct compilation_rows compilations;
	struct dynamic_code dynamic;
	struct method_scan scan;
	struct rundown rundown;
	struct sampler *sampler; /* or NULL */
	struct observations observations;

	uint64_t generation; /* of the store, when the row ids in memory were read */
	int64_t active_at;   /* by clock_monotonic; 0 while it holds no caches */
	bool is_aside;	     /* another thread is in the middle of it, and waits for a file */
	uint64_t already_stored;
	uint64_t inlining_events;
	uint64_t repeats; /* compilations that were stored without being placed */
};

/* recorder.c */

void recording_write(struct recording *recording);
bool recorder_has_changes(const struct recorder *recorder);
/* Neither these two nor recording_wake may run inside a placer. */
void recorder_commit(struct recorder *recorder);
void recorder_commit_if_due(struct recorder *recorder);
/* Takes the entry over, and writes it with the next commit that succeeds. */
void recorder_keep_unsaved(struct recorder *recorder, struct process_entry *entry);

/* memory.c */

void recording_trim(struct recording *recording);
/* Call it before using the placer. It drops row ids that may no longer hold. */
void recording_wake(struct recording *recording);

/* storing.c */

/* An import that went on after a failed write could not be taken up again where it failed. */
bool recording_import_has_failed(const struct recording *recording);
/* The placer's hooks; `context` is the recording. */
bool recording_store_repeat(void *context, const struct placed_compilation *compilation);
void recording_store_compilation(void *context, const struct placed_compilation *compilation);
/* A method of a rundown. */
void recording_store_listed(struct recording *recording, const struct method_event *event);
/* False if there is no step left, or it cannot be stored. */
bool recording_scan_step(struct recording *recording);

/* recording.c */

void recording_settle_samples(struct recording *recording);
