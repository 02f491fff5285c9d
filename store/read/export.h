/* What is shipped to a fleet: builds by an id that all hosts share, and compilations in order. */
#pragma once

#include "store/read/builds.h"
#include "store/read/filter.h"

struct exported_build {
	struct stored_build stored;
	const char *service; /* without its owner */
	const char *owner;
	const char *id; /* A host's own id covers the owner, whose uid differs from host to host. */
};

struct exported_build exported_build(struct reader *reader, int64_t id);
/* In the order of their ids. */
struct ids builds_from(struct reader *reader, const struct page *page);

struct logged_compilation {
	int64_t id;
	int64_t time;
	int64_t tree;
	bool osr;
	bool replaced;	     /* or never was final code */
	const char *process; /* its boot, pid and start time; NULL if it is gone, as is the rest */
	int64_t pid;
	const char *mode;
	int64_t build;
	const char *namespace;
	const char *pod;
	const char *node;
};

struct logged_compilations LIST_OF(struct logged_compilation);

/* The next in the order of commits. False if there is none. */
bool compilation_after(struct reader *reader, int64_t id, struct logged_compilation *next);
/* The same process's earlier optimised code for that root, which is final no longer. */
struct logged_compilations compilations_replaced_by(struct reader *reader, int64_t id);
/* Changes when the file is replaced. */
const char *database_identity(struct reader *reader);
