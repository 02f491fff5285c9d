#include "collector/cpu/perf_events.h"

#include "collector/cpu/sample.h"
#include "common/io.h"
#include "common/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define NANOSECONDS 1000000000
#define SECONDS_IN_RING 2

struct threads {
	DIR *folder;
	pid_t *ids;
	size_t count;
	size_t capacity;
};

static void threads_free(struct threads *threads)
{
	if (threads->folder)
		closedir(threads->folder);
	free(threads->ids);
}

static int list_threads(pid_t pid, struct threads *threads, struct error *error)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);

	threads->folder = opendir(path);
	if (!threads->folder)
		return error_errno(error, "cannot list the threads of process %d", pid);
	for (struct dirent *entry; (entry = readdir(threads->folder));) {
		uint64_t id;

		if (text_to_u64(entry->d_name, INT_MAX, &id))
			ARRAY_APPEND(threads->ids, threads->count, threads->capacity, (pid_t)id);
	}
	return 0;
}

/* access() would leave our capabilities aside, and ProtectProc= then hides others' threads. */
static bool thread_is_listed(const struct threads *threads, pid_t id)
{
	struct stat status;
	char name[16];

	snprintf(name, sizeof(name), "%d", id);
	return fstatat(dirfd(threads->folder), name, &status, 0) == 0;
}

static int open_event(const struct threads *threads, pid_t thread, int cpu, unsigned hz)
{
	struct perf_event_attr settings = {
		.size = sizeof(settings),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NANOSECONDS / hz,
		.sample_type = SAMPLE_TYPE,
		.sample_regs_user = SAMPLE_REGISTERS,
		.sample_stack_user = SAMPLE_STACK_WORDS * sizeof(uint64_t),
		.sample_max_stack = SAMPLE_FRAMES,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_callchain_kernel = 1,
		.inherit = 1,
		.inherit_thread = 1,
		.remove_on_exec = 1,
	};
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &settings, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	/* Another process may have been given the id since it was listed. */
	return thread_is_listed(threads, thread) ? take_fd(&fd) : -ESRCH;
}

static int explain_refusal(int code, struct error *error)
{
	switch (-code) {
	case EACCES:
	case EPERM:
		return error_set(
			error, code,
			"the kernel refuses perf_event_open: sampling needs CAP_PERFMON, or "
			"kernel.perf_event_paranoid at 2 or less for one's own processes");
	case ENOSYS:
	case ENOENT:
	case EINVAL:
	case E2BIG:
		return error_set(
			error, code,
			"perf_event_open: %s: sampling needs Linux 5.13 or later, with perf "
			"events, and no system call filter against them",
			strerror(-code));
	default:
		return error_set(error, code, "perf_event_open: %s", strerror(-code));
	}
}

/* A header page, and a power of two of data pages. */
static size_t ring_size_for(unsigned hz)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t data = page;

	while (data < hz * SECONDS_IN_RING * SAMPLE_RECORD_MAX)
		data *= 2;
	return page + data;
}

/* These two take the descriptor. */
static int add_ring(struct perf_events *events, int fd, struct error *error)
{
	struct perf_ring *ring = &events->rings[events->ring_count++];

	ring->fd = fd;
	ring->mapping = mmap(NULL, events->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring->mapping == MAP_FAILED)
		return error_errno(error, "no locked memory is left for samples (RLIMIT_MEMLOCK)");
	return 0;
}

static int join_last_ring(struct perf_events *events, int fd, struct error *error)
{
	events->others[events->other_count++] = fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->rings[events->ring_count - 1].fd) < 0)
		return error_errno(error, "cannot share a sample buffer between threads");
	return 0;
}

static int open_on_cpu(struct perf_events *events, const struct threads *threads, int cpu,
		       unsigned hz, struct error *error)
{
	bool has_ring = false;

	for (size_t i = 0; i < threads->count; i++) {
		int fd = open_event(threads, threads->ids[i], cpu, hz);

		/* The thread has ended, or the CPU is offline. */
		if (fd == -ESRCH || fd == -ENODEV)
			continue;
		if (fd < 0)
			return explain_refusal(fd, error);

		int r = has_ring ? join_last_ring(events, fd, error) : add_ring(events, fd, error);
		if (r < 0)
			return r;
		has_ring = true;
	}
	return 0;
}

int perf_events_open(pid_t pid, unsigned hz, size_t descriptor_budget, struct perf_events **opened,
		     struct error *error)
{
	CLEANUP(threads_free) struct threads threads = { 0 };
	size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_CONF);

	if (hz == 0 || hz > SAMPLE_HZ_MAX)
		return error_set(error, -EINVAL, "the sample rate must be 1 to %d", SAMPLE_HZ_MAX);
	int r = list_threads(pid, &threads, error);
	if (r < 0)
		return r;
	if (threads.count * cpus > descriptor_budget)
		return error_set(error, -EMFILE,
				 "%zu threads on %zu CPUs need more than the %zu descriptors left "
				 "for sampling",
				 threads.count, cpus, descriptor_budget);

	CLEANUP(perf_events_closep) struct perf_events *events = xcalloc(1, sizeof(*events));
	events->ring_size = ring_size_for(hz);
	events->rings = xcalloc(cpus, sizeof(*events->rings));
	events->others = xcalloc(cpus * threads.count, sizeof(*events->others));
	for (size_t cpu = 0; cpu < cpus; cpu++) {
		r = open_on_cpu(events, &threads, (int)cpu, hz, error);
		if (r < 0)
			return r;
	}
	if (events->ring_count == 0)
		return error_set(error, -ESRCH, "process %d has ended", pid);
	*opened = TAKE(events);
	return 0;
}

void perf_events_close(struct perf_events *events)
{
	if (!events)
		return;
	for (size_t i = 0; i < events->other_count; i++)
		close(events->others[i]);
	for (size_t i = 0; i < events->ring_count; i++) {
		if (events->rings[i].mapping != MAP_FAILED)
			munmap(events->rings[i].mapping, events->ring_size);
		close(events->rings[i].fd);
	}
	free(events->others);
	free(events->rings);
	free(events);
}
