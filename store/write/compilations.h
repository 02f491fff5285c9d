/* Writes one process's compilations, with all that is counted or derived from them. */
#pragma once

#include "store/write/processes.h"
#include "store/write/trees.h"

/* What store_written counts for a compilation whose tree is known. */
#define COMPILATION_BYTES 43

struct compilation_record {
	struct tree_record tree;
	int64_t time;
	enum tier tier;
	bool complete;
	uint64_t handle;      /* the runtime's method id */
	uint32_t il_size;     /* 0 if unknown, or the root body's */
	uint32_t native_size; /* 0 if unknown */
	int64_t duration;     /* or NO_VALUE */
};

struct process_totals {
	int64_t compilations;
	int64_t bytes;
};

struct compilation_writer;

/* It mirrors rows, so replace it after a failed commit. */
struct compilation_writer *compilation_writer_new(struct store *store,
						  const struct process_ids *ids) NEVER_NULL;
void compilation_writer_free(struct compilation_writer *writer);

/* Takes evidence of the process's mode. Tiered overrules untiered, and analyze overrules both. */
void compilation_writer_see_mode(struct compilation_writer *writer, enum process_mode mode);
void compilation_writer_add(struct compilation_writer *writer,
			    const struct compilation_record *compilation);
/* Counts bytes, by store_written, against the process and its build. */
void compilation_writer_charge(struct compilation_writer *writer, int64_t bytes);
/* Writes the counters. Call it before each commit. */
void compilation_writer_flush(struct compilation_writer *writer);

/* What the process has ever stored. */
struct process_totals compilation_writer_totals(const struct compilation_writer *writer);
