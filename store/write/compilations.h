/* Writes one process's compilations, with all that is counted or derived from them. */
#pragma once

#include "store/write/processes.h"
#include "store/write/trees.h"

/* Names a tree that was stored earlier by this program. Retention may have removed it since. */
struct known_tree {
	int64_t id;
	uint64_t fingerprint; /* of its content, because ids are used again */
};

struct compilation_record {
	struct tree_record tree;
	struct known_tree known_tree; /* if its id is not 0, it stands for `tree` */
	int64_t time;
	enum tier tier;
	bool complete;
	uint64_t handle;      /* the runtime's method id */
	uint32_t il_size;     /* 0 if unknown, or the root body's */
	uint32_t native_size; /* 0 if unknown */
	int64_t duration;     /* or NO_VALUE */
};

struct added_compilation {
	struct known_tree tree; /* its id is 0 if known_tree is gone, and nothing was written */
	int64_t inlined;
	int64_t refused;
	bool is_new; /* its tree is, to the database or to the build's final code */
};

struct process_totals {
	int64_t compilations;
};

struct compilation_writer;

/* It mirrors rows, so replace it after a failed commit. */
struct compilation_writer *compilation_writer_new(struct store *store,
						  const struct process_ids *ids) NEVER_NULL;
void compilation_writer_free(struct compilation_writer *writer);

/* Takes evidence of the process's mode. Tiered overrules untiered, and analyze overrules both. */
void compilation_writer_see_mode(struct compilation_writer *writer, enum process_mode mode);
struct added_compilation compilation_writer_add(struct compilation_writer *writer,
						const struct compilation_record *compilation);
/* Writes the counters. Call it before each commit. */
void compilation_writer_flush(struct compilation_writer *writer);

/* What the process has ever stored. */
struct process_totals compilation_writer_totals(const struct compilation_writer *writer);
