/* What the recorder and its recordings know of each other. */
#pragma once

#include "collector/recorder/method_scan.h"
#include "collector/recorder/observations.h"
#include "collector/recorder/process_entry.h"
#include "collector/recorder/tree_rows.h"

struct recorder {
	struct store *store;
	struct assembly_cache *assemblies;
	struct recorder_options options;
	struct text_list own;

	struct recording **recordings;
	size_t recording_count;
	size_t recording_capacity;
	size_t next_to_scan;
	struct map scanned_modules;

	/* Processes without a recording, whose last change is not committed yet; oldest first. */
	struct process_entry **unsaved;
	size_t unsaved_count;
	size_t unsaved_capacity;
	bool must_forget_live;

	bool batch_open;
	int64_t batch_age; /* at which it is committed */
	int64_t lag;	   /* of the slowest recording in the batch */
	int failure;	   /* the first since recorder_flush */
	struct error failure_text;
	int64_t next_heartbeat;
	bool holds_memory;
};

struct recording {
	struct recorder *recorder;
	struct file_source *files;
	struct process_entry *entry;
	bool begun; /* the process is identified */

	struct nettrace_reader *reader;
	struct nettrace_reader *preview;
	struct trace_survey survey;
	struct mapped_files mapped;
	struct application application;
	struct map problems; /* a path to the cause, until it is committed */

	struct placer *placer;
	struct module_rows modules;
	struct method_rows methods;
	struct tree_rows trees;
	struct method_scan scan;
	struct observations observations;

	uint64_t generation; /* of the store, when the row ids in memory were read */
	int64_t active_at;   /* by clock_monotonic; 0 while it holds no caches */
	uint64_t already_stored;
	uint64_t inlining_events;
	char build_hash[BUILD_HASH_LENGTH + 1];
};

/* Opens a transaction, unless one is open. False while the database cannot be written. */
bool recorder_begin(struct recorder *recorder);
/* None of these three may run inside a placer. */
void recorder_limit_memory(struct recorder *recorder);
void recorder_commit(struct recorder *recorder);
void recorder_commit_if_due(struct recorder *recorder);
void recorder_add(struct recorder *recorder, struct recording *recording);
/* Takes its entry over. */
void recorder_remove(struct recorder *recorder, struct recording *recording);

/* Identifies the application and its build. `header` is NULL for a live process. */
void recording_begin(struct recording *recording, const struct nettrace_header *header);
/* Notes a module that was loaded while we listened. */
void recording_see_module(struct recording *recording, const struct module_event *event);
struct placer_hooks recording_file_hooks(struct recording *recording);

/* The placer's `compiled` hook. */
void recording_store_compilation(void *context, const struct placed_compilation *compilation);
/* Does one step of the scan. False if there is none, or it cannot be stored. */
bool recording_scan_step(struct recording *recording);
/* Before and after a commit. */
void recording_write(struct recording *recording);
void recording_committed(struct recording *recording);
void recording_rolled_back(struct recording *recording);

/* Call it before using the placer. It drops row ids that may no longer hold. */
void recording_wake(struct recording *recording);
void recording_trim(struct recording *recording);
