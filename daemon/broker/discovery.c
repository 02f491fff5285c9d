#include "daemon/broker/discovery.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/log.h"
#include "common/map.h"
#include "process/diagnostics.h"
#include "process/procfs.h"

#include <fcntl.h>
#include <sys/inotify.h>

#define TICK (50 * MILLISECOND)
#define TICKS_A_SECOND (SECOND / TICK)
#define TICKS_BETWEEN_FULL_SCANS (30 * TICKS_A_SECOND)
/* With more new ids than this in a tick, scanning every process is cheaper. */
#define NEW_IDS_MAX 4096
#define USUAL_FOLDERS 3
#define WATCHES_MAX 512
/* Anyone can make files with a socket's name, or any others, as fast as they like. */
#define SEARCHES_IN_TICK_MAX 16
#define READS_IN_TICK_MAX 100
#define RECENT_IDS_SEARCHED 256

/* A thread is named a moment after it is made, so its id is examined at each of these ages. */
static const unsigned ages_examined[] = { 0, 1, 3, TICKS_A_SECOND };
#define HISTORY_LENGTH (TICKS_A_SECOND + 2)

struct discovery {
	sd_event *event;
	void (*sighted)(void *context, pid_t pid, enum sighting how);
	void *context;

	struct timer timer;
	int load_average;
	pid_t last_ids[HISTORY_LENGTH]; /* at each recent tick, the newest first */
	unsigned ticks_to_full_scan;

	int inotify;
	struct watch watch;
	int usual_watches[USUAL_FOLDERS];
	struct map watches; /* the others, least recently used first */
	unsigned searches;
	unsigned reads;
};

/* Processes and threads take their ids from one counter. 0 if it cannot be read. */
static pid_t read_last_id(const struct discovery *discovery)
{
	char line[128];
	ssize_t length = pread(discovery->load_average, line, sizeof(line) - 1, 0);

	if (length <= 0)
		return 0;
	line[length] = '\0';
	const char *last = strrchr(line, ' ');
	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

static void examine_process(void *context, pid_t pid)
{
	const struct discovery *discovery = context;

	if (procfs_is_dotnet(pid))
		discovery->sighted(discovery->context, pid, SIGHTING_THREAD);
}

/* This also finds an old process that has only now executed a .NET program. */
static void examine_ids(const struct discovery *discovery, pid_t after, pid_t last)
{
	for (pid_t id = after + 1; id <= last; id++) {
		AUTO_PROCFS_STATUS struct procfs_status status = { 0 };

		/* A runtime's child has the forking thread's name until it executes its program. */
		if (procfs_is_runtime_thread(id) && procfs_read_status(id, &status) == 0 &&
		    status.process != id)
			discovery->sighted(discovery->context, status.process, SIGHTING_THREAD);
	}
}

/* False if the new ids are too many, or have wrapped around. */
static bool examine_new_ids(const struct discovery *discovery)
{
	for (size_t i = 0; i < ARRAY_LENGTH(ages_examined); i++) {
		pid_t last = discovery->last_ids[ages_examined[i]];
		pid_t before = discovery->last_ids[ages_examined[i] + 1];

		if (last < before || last - before > NEW_IDS_MAX)
			return false;
		examine_ids(discovery, before, last);
	}
	return true;
}

static void on_tick(void *context)
{
	struct discovery *discovery = context;
	pid_t *history = discovery->last_ids;

	memmove(history + 1, history, (HISTORY_LENGTH - 1) * sizeof(*history));
	history[0] = read_last_id(discovery);
	if (discovery->ticks_to_full_scan-- == 0 || !examine_new_ids(discovery)) {
		discovery->ticks_to_full_scan =
			history[0] ? TICKS_BETWEEN_FULL_SCANS : TICKS_A_SECOND;
		procfs_each_process(examine_process, discovery);
	}

	if (discovery->reads >= READS_IN_TICK_MAX)
		watch_pause(&discovery->watch, false);
	discovery->searches = 0;
	discovery->reads = 0;
	timer_start(&discovery->timer, discovery->event, TICK, on_tick, discovery);
}

static void find_socket_owner(struct discovery *discovery, const char *name)
{
	struct socket_owner owner;

	if (!diagnostics_read_name(name, &owner))
		return;
	if (diagnostics_is_owner(&owner, owner.inner_pid)) {
		discovery->sighted(discovery->context, owner.inner_pid, SIGHTING_SOCKET);
		return;
	}
	if (discovery->searches++ >= SEARCHES_IN_TICK_MAX)
		return;
	pid_t last = read_last_id(discovery);
	for (pid_t id = last; id > 0 && id > last - RECENT_IDS_SEARCHED; id--)
		if (diagnostics_is_owner(&owner, id))
			discovery->sighted(discovery->context, id, SIGHTING_SOCKET);
}

static void forget_watch(struct discovery *discovery, int watch)
{
	void *entry = map_find_id(&discovery->watches, (uint64_t)watch);

	if (entry)
		map_remove(&discovery->watches, entry);
}

/* Events that are lost only make us slower: the ticks find the same processes. */
static void on_folder_events(void *context)
{
	struct discovery *discovery = context;
	char bytes[16 << 10];
	ssize_t size = read(discovery->inotify, bytes, sizeof(bytes));
	struct span rest = span_of(bytes, size > 0 ? (size_t)size : 0);
	struct inotify_event event;
	struct span name;

	while (span_copy(&rest, &event, sizeof(event)) && span_take(&rest, event.len, &name)) {
		if (event.mask & IN_IGNORED)
			forget_watch(discovery, event.wd);
		else if (span_starts_with(name, span_of_text(DIAGNOSTICS_SOCKET_PREFIX)))
			find_socket_owner(discovery, (const char *)name.data);
	}
	if (++discovery->reads >= READS_IN_TICK_MAX)
		watch_pause(&discovery->watch, true);
}

static void watch_usual_folders(struct discovery *discovery)
{
	/* The second is the host's, where we have a /tmp of our own. */
	const char *folders[USUAL_FOLDERS] = { "/tmp", "/proc/1/root/tmp", getenv("TMPDIR") };

	discovery->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (discovery->inotify < 0) {
		log_warning("no inotify (%s): new processes are found up to 100 ms late",
			    strerror(errno));
		return;
	}
	watch_start(&discovery->watch, discovery->event, discovery->inotify, on_folder_events,
		    discovery);
	for (size_t i = 0; i < USUAL_FOLDERS && folders[i]; i++)
		discovery->usual_watches[i] =
			inotify_add_watch(discovery->inotify, folders[i], IN_CREATE | IN_ONLYDIR);
}

struct discovery *discovery_new(sd_event *event,
				void (*sighted)(void *context, pid_t pid, enum sighting how),
				void *context)
{
	struct discovery *discovery = xmalloc(sizeof(*discovery));

	*discovery = (struct discovery){
		.event = event,
		.sighted = sighted,
		.context = context,
		.load_average = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
	};
	/* As if the latest ids were new, for a runtime that is starting just now. */
	pid_t last = read_last_id(discovery);
	for (size_t i = 0; i < HISTORY_LENGTH; i++)
		discovery->last_ids[i] =
			last > RECENT_IDS_SEARCHED ? last - RECENT_IDS_SEARCHED : 0;
	watch_usual_folders(discovery);
	discovery_rescan(discovery);
	return discovery;
}

void discovery_free(struct discovery *discovery)
{
	if (!discovery)
		return;
	timer_stop(&discovery->timer);
	watch_stop(&discovery->watch);
	close_fd(&discovery->inotify);
	close_fd(&discovery->load_average);
	map_free(&discovery->watches);
	free(discovery);
}

void discovery_rescan(struct discovery *discovery)
{
	discovery->ticks_to_full_scan = 0;
	timer_start(&discovery->timer, discovery->event, 0, on_tick, discovery);
}

int discovery_inotify(const struct discovery *discovery)
{
	return discovery->inotify;
}

void discovery_keep_watch(struct discovery *discovery, int watch)
{
	for (size_t i = 0; i < USUAL_FOLDERS; i++)
		if (watch == discovery->usual_watches[i])
			return;
	forget_watch(discovery, watch);
	int *kept = map_ensure_id(&discovery->watches, (uint64_t)watch, sizeof(*kept), NULL);
	*kept = watch;

	if (map_count(&discovery->watches) > WATCHES_MAX) {
		int *oldest = map_first(&discovery->watches);

		inotify_rm_watch(discovery->inotify, *oldest);
		map_remove(&discovery->watches, oldest);
	}
}
