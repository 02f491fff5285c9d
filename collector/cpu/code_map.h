/*
 * One process's JIT-compiled code by address, and which refused call led to a sample.
 *
 * The runtime's IL-to-native map cannot name a call in optimised code. So the return address gives
 * only the calling compilation, and the call is the one among its refusals that can reach the
 * sampled method. A method that ends in a tail call is gone from the stack by then, so those calls
 * are also kept by their callee.
 *
 * Where the calls lie is learned from the return addresses of the samples in their callees.
 */
#pragma once

#include "collector/cpu/observed_code.h"
#include "collector/cpu/sample.h"
#include "common/list.h"
#include "common/map.h"
#include "store/write/cpu_totals.h"

#define CODE_MAP_ENTRIES_MAX 2000000 /* compilations and their calls, together */
#define FITTING_SITES_MAX 64

/* A zeroed map is empty. */
struct code_map {
	void *root;
	size_t entries;
	struct map tail_calls; /* lists, by the callee's id or, if virtual, its name */
	struct arena arena;    /* for those */
};

struct attribution {
	int64_t method;
	struct site_key sites[FITTING_SITES_MAX]; /* each call that fits; none if unknown */
	size_t site_count;
	struct call_key call; /* what can be said without the caller's decisions */
	enum sample_position position;
	bool is_warming;
};

/*
 * Replaces whatever lay at those addresses: the runtime reuses the memory of unloaded code. Listed
 * code only fills holes, as what was seen compiled has its calls and may be newer.
 */
void code_map_add(struct code_map *map, const struct observed_code *observed);
/* False if the sample is in no code that is known. */
bool code_map_attribute(struct code_map *map, const struct sample *sample,
			struct attribution *attribution);
/* The calls that the sampled code was about to make, or had just returned from. */
bool code_map_find_nearby(const struct code_map *map, const struct sample *sample,
			  struct attribution *attribution);
/*
 * The calls in the code at `caller` that can reach a method, given by its id and bare name. Adds
 * them to the attribution's sites. Delegate calls fit too unless `by_name` is set.
 */
void code_map_add_fitting(const struct code_map *map, uint64_t caller, int64_t method,
			  const char *name, bool by_name, struct attribution *attribution);
/* All code that overlaps those addresses. */
void code_map_remove(struct code_map *map, uint64_t address, uint32_t size);
void code_map_free(struct code_map *map);
