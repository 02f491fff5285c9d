#include "collector/cpu/sampler.h"

#include "collector/cpu/code_map.h"
#include "collector/cpu/code_regions.h"
#include "store/write/cpu_totals.h"

#include <sys/mman.h>
#include <sys/uio.h>

#define MAPS_INTERVAL_MAX MINUTE

struct sampler {
	struct file_source *files;
	struct iovec *rings;
	size_t ring_count;
	size_t ring_capacity;

	struct code_map code;
	struct code_regions regions;
	int64_t maps_due;
	int64_t maps_interval;

	struct sample_list fresh;
	struct sample_list settled;
	struct cpu_totals totals;
};

struct sampler *sampler_new(struct file_source *files)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->files = files;
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->ring_count; i++)
		munmap(sampler->rings[i].iov_base, sampler->rings[i].iov_len);
	free(sampler->rings);
	code_map_free(&sampler->code);
	code_regions_free(&sampler->regions);
	free(sampler->fresh.items);
	free(sampler->settled.items);
	cpu_totals_free(&sampler->totals);
	free(sampler);
}

int sampler_add_ring(struct sampler *sampler, int fd, size_t ring_size, struct error *error)
{
	void *mapping = mmap(NULL, ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapping == MAP_FAILED)
		return error_errno(error, "cannot map a buffer of CPU samples");
	ARRAY_APPEND(sampler->rings, sampler->ring_count, sampler->ring_capacity,
		     (struct iovec){ mapping, ring_size });
	return 0;
}

void sampler_add_code(struct sampler *sampler, const struct observed_code *code)
{
	code_map_add(&sampler->code, code);
}

void sampler_forget_code(struct sampler *sampler, uint64_t address, uint32_t size)
{
	code_map_remove(&sampler->code, address, size);
}

/* Reading the maps takes a lock in the process, so it gets rarer each time. */
static void reread_maps(struct sampler *sampler)
{
	AUTO_BUFFER struct buffer maps = { 0 };
	int64_t now = clock_monotonic();

	if (now < sampler->maps_due || !sampler->files->read_maps)
		return;
	sampler->maps_due = now + sampler->maps_interval;
	if (sampler->maps_interval < MAPS_INTERVAL_MAX)
		sampler->maps_interval += sampler->maps_interval / 2 + SAMPLER_FIRST_INTERVAL / 2;
	if (sampler->files->read_maps(sampler->files, &maps, NULL) >= 0 && maps.size > 0)
		code_regions_parse(&sampler->regions, maps.data);
}

void sampler_drain(struct sampler *sampler)
{
	size_t first_new = sampler->fresh.count;

	for (size_t i = 0; i < sampler->ring_count; i++)
		sample_drain_ring(sampler->rings[i].iov_base, &sampler->fresh);
	/* Now, because the process may be gone by the time that these samples have settled. */
	for (size_t i = first_new; i < sampler->fresh.count; i++) {
		if (!code_regions_find(&sampler->regions, sampler->fresh.items[i].address)) {
			reread_maps(sampler);
			return;
		}
	}
}

static void charge_calls(struct cpu_totals *totals, enum sample_position position,
			 const struct attribution *attribution)
{
	cpu_totals_add_at_sites(totals, position, 1, attribution->sites, attribution->site_count);
	cpu_totals_add_at_call(totals, position, &attribution->call);
}

static void count_sample(struct sampler *sampler, const struct sample *sample)
{
	struct attribution attribution;

	sampler->totals.nanoseconds += (int64_t)sample->nanoseconds;
	if (code_map_attribute(&sampler->code, sample, &attribution)) {
		cpu_totals_add_compiled(&sampler->totals, attribution.method,
					attribution.is_warming);
		charge_calls(&sampler->totals, attribution.position, &attribution);
		if (code_map_find_nearby(&sampler->code, sample, &attribution))
			charge_calls(&sampler->totals, SAMPLE_AROUND_CALL, &attribution);
		return;
	}
	const struct code_region *region = code_regions_find(&sampler->regions, sample->address);
	cpu_totals_add_other(&sampler->totals, region ? region->module : NULL);
}

void sampler_settle(struct sampler *sampler)
{
	struct sample_list counted = sampler->settled;

	for (size_t i = 0; i < counted.count; i++)
		count_sample(sampler, &counted.items[i]);
	counted.count = 0;
	sampler->settled = sampler->fresh;
	sampler->fresh = counted;
}

void sampler_store(struct sampler *sampler, struct store *store, int64_t build)
{
	if (sampler->totals.samples == 0 || !build || !store_begin(store))
		return;
	cpu_totals_write(&sampler->totals, store, build);
	cpu_totals_free(&sampler->totals);
}
