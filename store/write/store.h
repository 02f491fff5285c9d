/* The one writer of a database. It belongs to one thread, except where noted. */
#pragma once

#include "common/clock.h"
#include "common/error.h"
#include "store/flags.h"
#include "store/migration/watcher.h"

#define RETENTION_DEFAULT_AGE (90 * DAY)
#define RETENTION_DEFAULT_SIZE ((int64_t)2 << 30)

/* 0 is no limit. */
struct retention {
	int64_t max_age;
	int64_t max_size; /* bytes, the write-ahead log aside */
};

struct store_health {
	bool failing;	   /* writes fail at present */
	char failure[256]; /* the cause of the latest failure, or empty */
	uint64_t failures;
	uint64_t lost_events; /* that this run could not store, for failures or limits */
	uint64_t commits;     /* grows whenever readers may see something new */
	int64_t last_commit;  /* a time; 0 if none */
	int64_t lag;	      /* from the newest compilation of the latest batch to its commit */
	int64_t size;	      /* bytes, with the write-ahead log */
};

struct store;

/*
 * Creates or upgrades the database. A corrupt, foreign or newer file is refused by name and left
 * untouched; -EBUSY if it has a writer already. A NULL path is a temporary database in memory:
 * there is one for the whole process, and it lasts until its last connection closes.
 */
int store_open(const char *path, struct store **opened, struct error *error);
/* The same, and tells `watcher` how an upgrade is going. */
int store_open_watched(const char *path, const struct migration_watcher *watcher,
		       struct store **opened, struct error *error);
/* Drops what is not committed. Close this process's readers first. */
void store_close(struct store *store);
DEFINE_CLEANUP(struct store *, store_close)

/* From any thread. */
void store_get_health(struct store *store, struct store_health *health);
