/* Opening and closing the writer, and its health. */
#include "common/io.h"
#include "store/block_rows.h"
#include "store/database.h"
#include "store/write/internal.h"

#include "common/system.h"
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* flock is independent of SQLite's own locks, and follows the file under any of its names. */
static int lock_file(struct store *store, struct error *error)
{
	const char *path = store->path;
	struct stat status;

	store->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
	if (store->lock_fd < 0 || fstat(store->lock_fd, &status) < 0)
		return error_errno(error, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return error_set(error, -EINVAL, "cannot open %s: not a regular file", path);
	/* SQLite takes a file of one byte for an empty database, and would overwrite it. */
	if (status.st_size == 1)
		return error_set(error, -EBADMSG,
				 "%s is not an inlinewatch database: it is not a SQLite file",
				 path);
	if (flock(store->lock_fd, LOCK_EX | LOCK_NB) == 0)
		return 0;
	if (errno == EWOULDBLOCK)
		return error_set(error, -EBUSY,
				 "%s is in use by another inlinewatchd or inlinewatch: a database "
				 "has one writer at a time",
				 path);
	return error_errno(error, "cannot lock %s", path);
}

int store_open(const char *path, struct store **opened, struct error *error)
{
	return store_open_watched(path, NULL, opened, error);
}

int store_open_watched(const char *path, const struct migration_watcher *watcher,
		       struct store **opened, struct error *error)
{
	CLEANUP(store_closep) struct store *store = xcalloc(1, sizeof(*store));

	store->path = xstrdup(path);
	store->lock_fd = -1;
	store->generation = 1;
	store->sql =
		(struct sql_connection){ .halted = true, .on_error = store_fail, .owner = store };
	pthread_mutex_init(&store->health_lock, NULL);

	int result = path ? lock_file(store, error) : 0;
	if (result < 0)
		return result;
	result = database_connect(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &store->sql.db,
				  error);
	if (result < 0)
		return result;
	store->log_path = xstrdup(sqlite3_filename_wal(sqlite3_db_filename(store->sql.db, "main")));
	sqlite3_busy_timeout(store->sql.db, WRITER_BUSY_MS);
	result = prepare_database(store->sql.db, path, watcher, error);
	if (result < 0)
		return result;
	sqlite3_db_config(store->sql.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
	log_bound_setup(store);
	sweep_define_functions(store->sql.db);
	block_rows_define(&store->sql);
	*opened = TAKE(store);
	return 0;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	if (store->corrupt)
		sqlite3_db_config(store->sql.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	store->sql.halted = true;
	store_forget_ids(store);
	sql_close(&store->sql);
	/* Last: closing any descriptor of the file drops this process's SQLite locks on it. */
	close_fd(&store->lock_fd);
	sweep_free(store->sweep);
	map_free(&store->pruning.stopped);
	free(store->tree_index.entries);
	pthread_mutex_destroy(&store->health_lock);
	free(store->path);
	free(store->log_path);
	free(store);
}

static int64_t size_on_disk(const struct store *store)
{
	struct stat status;

	if (!store->path || fstat(store->lock_fd, &status) < 0)
		return 0;

	int64_t size = status.st_size;
	return stat(store->log_path, &status) == 0 ? size + status.st_size : size;
}

void store_get_health(struct store *store, struct store_health *health)
{
	pthread_mutex_lock(&store->health_lock);
	*health = store->health;
	pthread_mutex_unlock(&store->health_lock);
	health->size = size_on_disk(store);
}

void store_count_loss(struct store *store, uint64_t events)
{
	HOLD_LOCK(&store->health_lock);
	store->health.lost_events += events;
}

void store_set_lag(struct store *store, int64_t lag)
{
	HOLD_LOCK(&store->health_lock);
	store->health.lag = lag;
}

void store_release_memory(struct store *store)
{
	store_drop_caches(store);
	sqlite3_db_release_memory(store->sql.db);
}
