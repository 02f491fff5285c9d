/* Writes services, builds and processes. */
#pragma once

#include "common/list.h"
#include "process/facts.h"
#include "store/verdict.h"
#include "store/write/transaction.h"

#define MODULE_ID_SIZE 16
#define CONTENT_DIGEST_SIZE 16
#define BUILD_HASH_LENGTH 16

struct build_assembly {
	const char *name;
	uint8_t module_id[MODULE_ID_SIZE];
	/* These tell it from a rewritten copy, which has the same module id. */
	int64_t metadata_size; /* 0 if unknown */
	uint8_t content[CONTENT_DIGEST_SIZE];
	bool has_content;
	/* Of its first methods, by row. Format 1 has nothing else to compare. */
	struct LIST_OF(uint32_t) il_sizes;
};

struct build_assemblies LIST_OF(struct build_assembly);

struct build_record {
	const char *hash; /* by the assemblies' module ids */
	const char *label;
	struct build_assemblies assemblies; /* ordered by name */
	const char *content_hash;	    /* its id if a build with other contents has `hash` */
	/* "/A/B/": files that the process may not read and has not loaded; or NULL. */
	const char *denied;
	bool is_unidentified; /* files that it runs could not be read, so `hash` is its alone */
	enum verdict_origin origin;
	const char *twin_hash; /* its id if a build of another origin has one of the two above */
};

struct process_record {
	const char *identity;
	const char *service;
	const char *owner;
	const char *runtime;
	const char *program;
	const char *unit;
	const char *container;
	const char *namespace;
	const char *pod;
	const char *node;
	struct process_access access;
	int64_t pid;
	int64_t started;
};

struct process_ids {
	int64_t process;
	int64_t build; /* 0, like service, until the process is attached */
	int64_t service;
};

struct process_status {
	enum process_state state;
	const char *detail;
	int64_t seen;	      /* when it was last known to run; its end, if it has exited */
	int64_t imported;     /* retention counts from this time, if it is later */
	uint64_t lost_events; /* added to those stored */
	bool saw_start;	      /* clears attached_late */
	bool saw_end;	      /* of a file: clears the gap that a cut copy left */
	unsigned flags;	      /* PROCESS_* */
};

/* After an exec, the pid and start time are the same but the history is not. */
void store_end_earlier_program(struct store *store, const struct process_record *process);
/* Finds the process or adds it. */
struct process_ids store_process(struct store *store, const struct process_record *process);
/*
 * Gives a process its service and build, at its first attach. It keeps them ever after, as its
 * files may have been replaced by the time of the next.
 */
void store_first_attach(struct store *store, struct process_ids *ids,
			const struct process_record *process, const struct build_record *build,
			int64_t time);
void store_process_status(struct store *store, const struct process_ids *ids,
			  const struct process_status *status);

void store_build_problem(struct store *store, int64_t build, const char *path, const char *cause);
int64_t store_lost_events(struct store *store, int64_t process);
/* Copies the build's public id. */
void store_build_hash(struct store *store, int64_t build, char hash[BUILD_HASH_LENGTH + 1]);

/* Marks every live process as exited, and opens a gap for those that were attached. */
void store_forget_live_processes(struct store *store);
