/* The rights that watching a process takes, and the words for those that are missing. */
#pragma once

#include "common/error.h"
#include "common/list.h"

#include <linux/capability.h>
#include <sys/types.h>

/* Sets of capabilities have these bits, in memory and in the database. */
#define CAPABILITY(name) (1U << CAP_##name)

struct capability {
	unsigned bit;
	const char *name;
	const char *needed_for;
};

#define WATCHING_CAPABILITIES 5
/* What it takes to watch every user's processes. */
extern const struct capability watching_capabilities[WATCHING_CAPABILITIES];

struct rights {
	uid_t uid;
	gid_t gid;
	unsigned missing; /* of watching_capabilities */
};

struct rights rights_of_self(void);
struct texts capability_names(struct arena *arena, unsigned capabilities);

/* What a daemon with these rights cannot do. NULL if it lacks none. */
const char *rights_describe(struct arena *arena, const struct rights *rights);
/* Why `watcher` may not inspect a process of that user and group; its `missing` would lift that. */
void rights_explain_denial(const struct rights *watcher, uid_t uid, gid_t gid, struct error *error);
