/* Each process's verdicts in the order of commits, with keys that are the same on every host. */
#pragma once

#include "store/read/code.h"
#include "store/read/export.h"

struct exported_verdict {
	struct logged_compilation compilation;
	const char *service;
	const char *build;
	int64_t position;    /* in the tree, from 1 */
	const char *context; /* a decimal number, as is callee_key */
	const char *callee_key;
	struct stored_body root;
	struct stored_body caller;
	struct stored_body callee;
	struct stored_call call;
	int calls;
	bool inlined;
	unsigned flags; /* NODE_* */
	const char *reason;
	const char *resolved_reason;
};

struct verdict_page {
	const char *database;
	int64_t cursor;
	int64_t newest;
	int64_t waiting;
	int64_t waiting_since; /* NO_VALUE if nothing waits */
	int64_t removed;
	struct LIST_OF(struct exported_verdict) verdicts;
};

/* The page ends with the compilation that brings it to `wanted` verdicts, or earlier. */
struct verdict_page verdicts_after(struct reader *reader, int64_t cursor, int64_t wanted, bool own);
