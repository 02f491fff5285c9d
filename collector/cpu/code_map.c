#include "collector/cpu/code_map.h"

#include "common/hash.h"

#include <search.h>

struct site {
	struct site_key key;
	int64_t callee;
	uint64_t virtual_name; /* 0 unless the call is virtual */
	bool is_delegate;
};

struct code {
	uint64_t start;
	uint64_t end;
	int64_t method;
	uint64_t name;
	size_t site_count;
	struct site sites[];
};

/* An explicit implementation has its interface's name before its own. */
static uint64_t hash_member_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	if (dot)
		name = dot + 1;
	return hash_fast(name, strlen(name)) | 1;
}

/* Code that overlaps is equal. */
static int compare_code(const void *left, const void *right)
{
	const struct code *a = left;
	const struct code *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct code *find_overlap(const struct code_map *map, uint64_t start, uint64_t end)
{
	struct code wanted = { .start = start, .end = end };
	struct code **found = tfind(&wanted, &map->root, compare_code);

	return found ? *found : NULL;
}

static struct code *copy_code(const struct observed_code *observed)
{
	struct code *code = xmalloc(sizeof(*code) + observed->site_count * sizeof(struct site));

	*code = (struct code){
		.start = observed->address,
		.end = observed->address + observed->size,
		.method = observed->method,
		.name = hash_member_name(observed->method_name),
		.site_count = observed->site_count,
	};
	for (size_t i = 0; i < observed->site_count; i++) {
		const struct observed_site *site = &observed->sites[i];

		code->sites[i] = (struct site){
			.key = { site->caller, site->target, site->nth },
			.callee = site->callee,
			.virtual_name = site->is_virtual ? hash_member_name(site->target_name) : 0,
			.is_delegate = site->is_delegate,
		};
	}
	return code;
}

void code_map_add(struct code_map *map, const struct observed_code *observed)
{
	uint64_t end = observed->address + observed->size;

	if (observed->address == 0 || end <= observed->address)
		return;
	for (struct code *old; (old = find_overlap(map, observed->address, end));) {
		tdelete(old, &map->root, compare_code);
		map->entries -= 1 + old->site_count;
		free(old);
	}
	if (map->entries + 1 + observed->site_count > CODE_MAP_ENTRIES_MAX)
		return;
	if (!tsearch(copy_code(observed), &map->root, compare_code))
		abort();
	map->entries += 1 + observed->site_count;
}

void code_map_free(struct code_map *map)
{
	tdestroy(map->root, free);
	*map = (struct code_map){ 0 };
}

/* A call may be a method's last instruction, so its return address may lie just past the end. */
static const struct code *find_caller(const struct code_map *map, uint64_t return_address)
{
	return return_address ? find_overlap(map, return_address - 1, return_address) : NULL;
}

static void add_site(struct attribution *attribution, const struct site_key *key)
{
	/* A caller that was inlined twice has its calls twice. */
	for (size_t i = 0; i < attribution->site_count; i++) {
		if (memcmp(&attribution->sites[i], key, sizeof(*key)) == 0)
			return;
	}
	if (attribution->site_count < FITTING_SITES_MAX)
		attribution->sites[attribution->site_count++] = *key;
}

static bool add_calls_by_name(struct attribution *attribution, const struct code *caller,
			      const struct code *callee)
{
	bool found = false;

	for (size_t i = 0; caller && i < caller->site_count; i++) {
		const struct site *site = &caller->sites[i];

		if (site->callee == callee->method || site->key.target == callee->method ||
		    site->virtual_name == callee->name) {
			add_site(attribution, &site->key);
			found = true;
		}
	}
	return found;
}

/* A delegate can reach anything, so it is blamed only where no other call fits. */
static void add_calls(struct attribution *attribution, const struct code *caller,
		      const struct code *callee)
{
	if (!caller || add_calls_by_name(attribution, caller, callee))
		return;
	for (size_t i = 0; i < caller->site_count; i++) {
		if (caller->sites[i].is_delegate)
			add_site(attribution, &caller->sites[i].key);
	}
}

static void find_sites(const struct code_map *map, const struct sample *sample,
		       const struct code *callee, struct attribution *attribution)
{
	const struct code *framed_caller = find_caller(map, sample->frame_return);
	const struct code *top = find_caller(map, sample->unframed[0]);

	if (top && top != callee) {
		add_calls(attribution, top, callee);
		return;
	}
	/*
	 * A deeper word is the return address of a method that only pushed registers, or was left
	 * by an earlier call. If the frame's caller fits as well, the two cannot be told apart.
	 */
	for (size_t i = 1; i < SAMPLE_STACK_WORDS; i++) {
		if (add_calls_by_name(attribution, find_caller(map, sample->unframed[i]), callee)) {
			add_calls_by_name(attribution, framed_caller, callee);
			return;
		}
	}
	add_calls(attribution, framed_caller, callee);
}

bool code_map_attribute(const struct code_map *map, const struct sample *sample,
			struct attribution *attribution)
{
	const struct code *code = find_overlap(map, sample->address, sample->address + 1);

	if (!code)
		return false;
	attribution->method = code->method;
	attribution->site_count = 0;
	find_sites(map, sample, code, attribution);
	return true;
}
