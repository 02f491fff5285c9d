/*
 * Turns the trace streams of any number of processes into rows. A recorder, its recordings and its
 * store belong to one thread at a time. Any call may block on files and on the database.
 *
 * A failing database ends no live recording: what cannot be stored is counted as lost, a gap is
 * kept, and storing resumes by itself. store_get_health tells the cause meanwhile.
 */
#pragma once

#include "process/facts.h"
#include "process/file_source.h"
#include "store/write/store.h"

/* What one process may add to the database. Compilations past either limit count as lost. */
#define PROCESS_BYTES_MAX ((int64_t)256 << 20)
#define PROCESS_NEW_REASONS_MAX 256

struct recorder_options {
	const struct text_list *own; /* globs on assembly names, copied; NULL or empty: deps.json */
	bool drop_source;	     /* keep_source = no */
	bool unlimited;		     /* lifts the limits on what one process may store */
	bool is_command; /* no daemon will tidy up after it, so it marks what it has not finished */
	bool has_one_process;	    /* so nothing is remembered for the next */
	struct retention retention; /* zeroed: keep everything */
};

struct recorder;
struct recording;

/* Borrows the store. */
struct recorder *recorder_new(struct store *store,
			      const struct recorder_options *options) NEVER_NULL;
/* `own` and `drop_source` apply to recordings that start afterwards. */
void recorder_configure(struct recorder *recorder, const struct recorder_options *options);
/* Finish every recording first. Commits, but only recorder_flush reports a failure. */
void recorder_free(struct recorder *recorder);
DEFINE_CLEANUP(struct recorder *, recorder_free)

/*
 * Commits when a commit is due, retries after a failure, and does one small step of retention.
 * Call it after each round of feeding, and again within the microseconds that it returns.
 */
int64_t recorder_tick(struct recorder *recorder);
/* Commits now. Fails if anything was lost to the database since the last flush. */
int recorder_flush(struct recorder *recorder, struct error *error);

/*
 * For the daemon's start: marks every process that the database shows as alive as exited, with a
 * gap. Those that still run continue in the same row once they are started or noted again.
 */
void recorder_forget_live_processes(struct recorder *recorder);

/*
 * Records a process that has no recording: PROCESS_UNREACHABLE or PROCESS_EXCLUDED with the cause
 * and remedy in `detail`, and later PROCESS_EXITED. `facts` needs its identity and pid.
 */
void recorder_note_process(struct recorder *recorder, const struct process_facts *facts,
			   enum process_state state, const char *detail);

/* For a process whose stream an earlier recorder had: gives it a gap, if that one stored nothing.
 */
void recorder_note_lost_stream(struct recorder *recorder, const struct process_facts *facts);

/*
 * One trace stream, from the "Nettrace" magic on. A process that was recorded before continues in
 * its row, and the time between is a gap. `files` is borrowed until recording_finish.
 * With an identity, the process is stored at once; without, when the trace's header has been read.
 */
struct recording *recording_start(struct recorder *recorder, const struct process_facts *facts,
				  struct file_source *files) NEVER_NULL;

/*
 * For a trace file, which may name its modules, program and runtime only at its end: pass the whole
 * of it here first, then again to recording_feed. Stores nothing. Errors are recording_feed's,
 * which will meet them again: stop previewing, and go on to feed.
 */
int recording_preview(struct recording *recording, struct span bytes, struct error *error);

/*
 * Takes the next bytes, cut anywhere. Fails only on a stream that cannot be read any further; whole
 * compilations before the fault are kept. Of a trace file, what is stored already is skipped, and a
 * failing database ends it too.
 */
int recording_feed(struct recording *recording, struct span bytes, struct error *error);

/*
 * For a file source that is about to wait, in the middle of any call here. Until recording_resume,
 * another thread may use the recorder and every recording but the one returned. NULL if that must
 * not be, as the recording is half way through a write.
 */
struct recording *recorder_step_aside(struct recorder *recorder, const struct file_source *files);
void recording_resume(struct recording *recording);

/*
 * Counts the CPU samples in one ring of perf_events_open; the descriptor stays the caller's. Only
 * code that is compiled or listed after the first ring can be named.
 */
int recording_add_ring(struct recording *recording, int fd, size_t ring_size, struct error *error);
/* Stores the samples that are left, and drops the rings. recording_finish does so too. */
void recording_stop_sampling(struct recording *recording);

/*
 * Takes a file that holds a whole trace with a rundown of the same process. recorder_tick reads it,
 * piece by piece.
 */
void recording_add_rundown(struct recording *recording, int file);
/* Stores why its code from before the attach has no names, with the remedy. NULL takes that back.
 */
void recording_explain_no_rundown(struct recording *recording, const char *cause);

enum recording_end {
	RECORDING_EXITED,   /* the process, or the file, has ended */
	RECORDING_DETACHED, /* it may still run: a gap opens, and it shows as unreachable */
};

struct recording_summary {
	int64_t process; /* row id; 0 if nothing was stored */
	char service[256];
	char build[32];	       /* public id; empty if nothing was stored */
	uint64_t compilations; /* these five count what this recording stored */
	uint64_t inlined;
	uint64_t refused;
	uint64_t unplaced; /* apart from those in dynamic methods */
	uint64_t dynamic;  /* decisions in methods made at run time, which have no IL to place by */
	uint64_t already_stored;  /* compilations skipped, as an earlier import has them */
	uint64_t inlining_events; /* in the stream, stored or not */
	uint64_t lost_events;
	uint64_t broken_bytes; /* that were fed after the last whole block */
	bool cut;	       /* the stream has no end marker */
};

/* Frees the recording. `detail` says why it ended; it and `summary` may be NULL. */
void recording_finish(struct recording *recording, enum recording_end end, const char *detail,
		      struct recording_summary *summary);
