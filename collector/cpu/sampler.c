#include "collector/cpu/sampler.h"

#include "collector/cpu/code_regions.h"
#include "collector/cpu/tally.h"
#include "store/write/transaction.h"

#include <sys/mman.h>

#define DRAIN_INTERVAL (250 * MILLISECOND)
/* Samples arrive before the events that name their code, so each waits at least this long. */
#define SETTLE_INTERVAL (2 * SECOND)
#define MAPS_INTERVAL_MAX MINUTE
#define IDLE_INTERVAL HOUR

struct ring {
	void *mapping;
	size_t size;
};

struct sampled_process {
	struct recording *recording;
	struct file_source *files;
	struct ring *rings;
	size_t ring_count;
	size_t ring_capacity;

	struct code_map code;
	struct code_regions regions;
	int64_t maps_due;
	int64_t maps_interval;

	struct sample_list fresh;
	struct sample_list settled;
	struct tally tally;
};

struct sampler {
	struct code_observer observer; /* first, so that its address is the sampler's */
	struct store *store;
	struct map processes; /* by the recording's address */
	int64_t drain_due;
	int64_t settle_due;
};

static struct sampled_process *find_process(const struct sampler *sampler,
					    const struct recording *recording)
{
	return map_find_id(&sampler->processes, (uintptr_t)recording);
}

static bool is_sampled(struct code_observer *observer, struct recording *recording)
{
	return find_process((struct sampler *)observer, recording);
}

static void note_code(struct code_observer *observer, struct recording *recording,
		      const struct observed_code *code)
{
	struct sampled_process *process = find_process((struct sampler *)observer, recording);

	if (process)
		code_map_add(&process->code, code);
}

struct sampler *sampler_new(struct store *store)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->observer.wants = is_sampled;
	sampler->observer.compiled = note_code;
	sampler->store = store;
	return sampler;
}

static void remove_process(struct sampler *sampler, struct sampled_process *process)
{
	for (size_t i = 0; i < process->ring_count; i++)
		munmap(process->rings[i].mapping, process->rings[i].size);
	free(process->rings);
	code_map_free(&process->code);
	code_regions_free(&process->regions);
	free(process->fresh.items);
	free(process->settled.items);
	tally_free(&process->tally);
	map_remove(&sampler->processes, process);
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	MAP_FOREACH (struct sampled_process, process, &sampler->processes)
		remove_process(sampler, process);
	free(sampler);
}

struct code_observer *sampler_observer(struct sampler *sampler)
{
	return &sampler->observer;
}

int sampler_add_ring(struct sampler *sampler, struct recording *recording,
		     struct file_source *files, int fd, size_t ring_size, struct error *error)
{
	struct ring ring = {
		.mapping = mmap(NULL, ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
		.size = ring_size,
	};

	if (ring.mapping == MAP_FAILED)
		return error_errno(error, "cannot map a buffer of CPU samples");

	struct sampled_process *process =
		map_ensure_id(&sampler->processes, (uintptr_t)recording, sizeof(*process), NULL);
	process->recording = recording;
	process->files = files;
	ARRAY_APPEND(process->rings, process->ring_count, process->ring_capacity, ring);
	return 0;
}

/* Reading the maps takes a lock in the process, so it gets rarer each time. */
static void reread_maps(struct sampled_process *process)
{
	AUTO_BUFFER struct buffer maps = { 0 };
	int64_t now = clock_monotonic();

	if (now < process->maps_due || !process->files->read_maps)
		return;
	process->maps_due = now + process->maps_interval;
	if (process->maps_interval < MAPS_INTERVAL_MAX)
		process->maps_interval += process->maps_interval / 2 + DRAIN_INTERVAL / 4;
	if (process->files->read_maps(process->files, &maps, NULL) >= 0 && maps.size > 0)
		code_regions_parse(&process->regions, maps.data);
}

static void drain(struct sampled_process *process)
{
	size_t first_new = process->fresh.count;

	for (size_t i = 0; i < process->ring_count; i++)
		sample_drain_ring(process->rings[i].mapping, &process->fresh);
	/* Now, because the process may be gone by the time that these samples have settled. */
	for (size_t i = first_new; i < process->fresh.count; i++) {
		if (!code_regions_find(&process->regions, process->fresh.items[i].address)) {
			reread_maps(process);
			return;
		}
	}
}

static void count_sample(struct sampled_process *process, const struct sample *sample)
{
	struct attribution attribution;

	if (code_map_attribute(&process->code, sample, &attribution)) {
		tally_add_compiled(&process->tally, &attribution);
		return;
	}
	const struct code_region *region = code_regions_find(&process->regions, sample->address);
	tally_add_other(&process->tally, region ? region->module : NULL);
}

/* Counts the settled samples, and lets the fresh ones take their place. */
static void settle(struct sampled_process *process)
{
	struct sample_list counted = process->settled;

	for (size_t i = 0; i < counted.count; i++)
		count_sample(process, &counted.items[i]);
	counted.count = 0;
	process->settled = process->fresh;
	process->fresh = counted;
}

/* While the database cannot be written, the tally goes on growing. */
static void store_tally(struct sampler *sampler, struct sampled_process *process)
{
	struct cpu_period period = { recording_build_id(process->recording), clock_now() };

	if (process->tally.samples == 0 || !period.build || !store_begin(sampler->store))
		return;
	tally_store(&process->tally, sampler->store, period);
	tally_free(&process->tally);
}

int64_t sampler_tick(struct sampler *sampler)
{
	int64_t now = clock_monotonic();

	if (map_count(&sampler->processes) == 0)
		return IDLE_INTERVAL;
	if (now < sampler->drain_due)
		return sampler->drain_due - now;
	sampler->drain_due = now + DRAIN_INTERVAL;
	MAP_FOREACH (struct sampled_process, process, &sampler->processes)
		drain(process);

	if (now >= sampler->settle_due) {
		sampler->settle_due = now + SETTLE_INTERVAL;
		MAP_FOREACH (struct sampled_process, process, &sampler->processes) {
			settle(process);
			store_tally(sampler, process);
		}
	}
	return DRAIN_INTERVAL;
}

void sampler_finish(struct sampler *sampler, struct recorder *recorder, struct recording *recording)
{
	struct sampled_process *process = find_process(sampler, recording);

	if (!process)
		return;
	/* The last compilations reach the observer when they are committed. */
	recorder_flush(recorder, NULL);
	drain(process);
	settle(process);
	settle(process);
	store_tally(sampler, process);
	remove_process(sampler, process);
}
