#include "collector/cpu/code_map.h"

#include "common/hash.h"

#include <search.h>
#include <sys/param.h>

#define TAIL_CALLS_TO_ONE_MAX 256
#define RETURNS_TO_ONE_MAX 256

/* Bytes of native code that count as a method's entry and exit; in a small method, fewer do. */
#define ENTRY_BYTES 24
#define EXIT_BYTES 12
/* Around a return address: the call with its last arguments, and the instruction after it. */
#define BYTES_BEFORE_RETURN 12
#define BYTES_AFTER_RETURN 3

struct remaining_call {
	struct site_key key;
	int64_t callee;
	uint64_t virtual_name; /* 0 unless the call is virtual */
	bool is_delegate;
};

/* What a call must name to reach a method. */
struct target {
	int64_t method;
	uint64_t name;
};

/* A return address that a sample has shown. */
struct known_return {
	uint64_t address;
	struct target from;
};

struct code {
	uint64_t start;
	uint64_t end;
	struct target target;
	bool is_thunk;
	bool is_warming;
	bool is_precompiled;
	struct known_return *returns;
	size_t return_count;
	size_t return_capacity;
	size_t site_count;
	struct remaining_call sites[];
};

struct tail_call {
	struct target from;
	struct site_key key;
};

struct tail_calls LIST_OF(struct tail_call);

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
	struct code *code =
		xmalloc(sizeof(*code) + observed->site_count * sizeof(struct remaining_call));

	*code = (struct code){
		.start = observed->address,
		.end = observed->address + observed->size,
		.target = { observed->method, hash_member_name(observed->method_name) },
		.is_thunk = observed->is_thunk,
		.is_warming = observed->is_warming,
		.is_precompiled = observed->is_precompiled,
		.site_count = observed->site_count,
	};
	for (size_t i = 0; i < observed->site_count; i++) {
		const struct observed_site *site = &observed->sites[i];

		code->sites[i] = (struct remaining_call){
			.key = { site->caller, site->target, site->nth },
			.callee = site->callee,
			.virtual_name = site->is_virtual ? hash_member_name(site->target_name) : 0,
			.is_delegate = site->is_delegate,
		};
	}
	return code;
}

static void free_code(void *item)
{
	struct code *code = item;

	free(code->returns);
	free(code);
}

static void add_tail_call(struct code_map *map, const struct code *code,
			  const struct remaining_call *site)
{
	struct tail_calls *calls =
		map_ensure_id(&map->tail_calls, site->virtual_name ?: (uint64_t)site->callee,
			      sizeof(*calls), NULL);

	LIST_FOREACH (call, *calls) {
		if (call->from.method == code->target.method &&
		    memcmp(&call->key, &site->key, sizeof(site->key)) == 0)
			return;
	}
	if (calls->count >= TAIL_CALLS_TO_ONE_MAX)
		return;
	LIST_ADD(&map->arena, *calls, (struct tail_call){ code->target, site->key });
	map->entries++;
}

void code_map_remove(struct code_map *map, uint64_t address, uint32_t size)
{
	uint64_t end = address + size;

	if (end <= address)
		return;
	for (struct code *old; (old = find_overlap(map, address, end));) {
		tdelete(old, &map->root, compare_code);
		map->entries -= 1 + old->site_count + old->return_count;
		free_code(old);
	}
}

void code_map_add(struct code_map *map, const struct observed_code *observed)
{
	uint64_t end = observed->address + observed->size;

	if (observed->address == 0 || end <= observed->address)
		return;
	if (observed->is_listed && find_overlap(map, observed->address, end))
		return;
	code_map_remove(map, observed->address, observed->size);
	if (map->entries + 1 + observed->site_count > CODE_MAP_ENTRIES_MAX)
		return;

	struct code *code = copy_code(observed);
	if (!tsearch(code, &map->root, compare_code))
		abort();
	map->entries += 1 + observed->site_count;
	for (size_t i = 0; i < observed->site_count; i++) {
		if (observed->sites[i].is_tail_call && !observed->sites[i].is_delegate)
			add_tail_call(map, code, &code->sites[i]);
	}
}

void code_map_free(struct code_map *map)
{
	arena_free(&map->arena);
	map_free(&map->tail_calls);
	tdestroy(map->root, free_code);
	*map = (struct code_map){ 0 };
}

/* A call may be a method's last instruction, so its return address may lie just past the end. */
static struct code *find_caller(const struct code_map *map, uint64_t return_address)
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

static bool names(const struct remaining_call *site, const struct target *target)
{
	return site->callee == target->method || site->key.target == target->method ||
	       site->virtual_name == target->name;
}

static bool calls_by_name(const struct code *caller, const struct target *target)
{
	for (size_t i = 0; i < caller->site_count; i++) {
		if (names(&caller->sites[i], target))
			return true;
	}
	return false;
}

/* Adds the tail calls to `callee` of the methods that `caller` names; with no caller, of all. */
static bool add_tail_calls(const struct code_map *map, struct attribution *attribution,
			   const struct code *caller, const struct target *callee)
{
	const uint64_t keys[] = { (uint64_t)callee->method, callee->name };
	bool found = false;

	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		const struct tail_calls *calls = map_find_id(&map->tail_calls, keys[i]);

		if (!calls)
			continue;
		LIST_FOREACH (call, *calls) {
			if (!caller || calls_by_name(caller, &call->from)) {
				add_site(attribution, &call->key);
				found = true;
			}
		}
	}
	return found;
}

static bool add_calls_by_name(const struct code_map *map, struct attribution *attribution,
			      const struct code *caller, const struct target *callee)
{
	bool found = false;

	if (!caller)
		return false;
	for (size_t i = 0; i < caller->site_count; i++) {
		if (names(&caller->sites[i], callee)) {
			add_site(attribution, &caller->sites[i].key);
			found = true;
		}
	}
	return add_tail_calls(map, attribution, caller, callee) || found;
}

/*
 * A delegate can reach anything, so it is blamed only where no other call fits. Its target may
 * also be any method that jumps to the callee, as `x => Callee(x)` does.
 */
static void add_calls(const struct code_map *map, struct attribution *attribution,
		      const struct code *caller, const struct target *callee)
{
	if (!caller || add_calls_by_name(map, attribution, caller, callee))
		return;
	for (size_t i = 0; i < caller->site_count; i++) {
		if (caller->sites[i].is_delegate)
			add_site(attribution, &caller->sites[i].key);
	}
	if (attribution->site_count > 0)
		add_tail_calls(map, attribution, NULL, callee);
}

void code_map_add_fitting(const struct code_map *map, uint64_t caller, int64_t method,
			  const char *name, bool by_name, struct attribution *attribution)
{
	const struct code *code = find_overlap(map, caller, caller + 1);
	const struct target callee = { method, hash_member_name(name) };

	if (by_name)
		add_calls_by_name(map, attribution, code, &callee);
	else
		add_calls(map, attribution, code, &callee);
}

/* The return address of the nearest frame, past a thunk. */
static uint64_t find_framed_return(const struct code_map *map, const struct sample *sample)
{
	const struct code *caller = find_caller(map, sample->frame_return);

	return caller && caller->is_thunk ? sample->outer_return : sample->frame_return;
}

/* The other code that a word of the stack returns to, or NULL. */
static const struct code *find_unframed(const struct code_map *map, const struct code *code,
					uint64_t word)
{
	const struct code *caller = find_caller(map, word);

	return caller && caller != code && !caller->is_thunk ? caller : NULL;
}

/* The calls of precompiled code, or of code at tier 0, say nothing of the JIT's refusals. */
static int64_t optimised_root(const struct code *code)
{
	return code && !code->is_warming && !code->is_precompiled ? code->target.method : 0;
}

/* Returns the likeliest return address. */
static uint64_t find_call(const struct code_map *map, const struct sample *sample,
			  const struct code *code, struct call_key *call)
{
	uint64_t framed_return = find_framed_return(map, sample);

	*call = (struct call_key){ code->target.method,
				   .caller = optimised_root(find_caller(map, framed_return)) };
	for (size_t i = 0; i < SAMPLE_STACK_WORDS; i++) {
		const struct code *caller = find_unframed(map, code, sample->unframed[i]);

		if (!caller)
			continue;
		if (i == 0)
			call->caller = optimised_root(caller);
		else
			call->stack_caller = optimised_root(caller);
		return sample->unframed[i];
	}
	return framed_return;
}

/* Returns the return address that led to the sites, or 0 if it is in doubt. */
static uint64_t find_sites(const struct code_map *map, const struct sample *sample,
			   const struct code *code, struct attribution *attribution)
{
	const struct target *callee = &code->target;
	uint64_t framed_return = find_framed_return(map, sample);
	const struct code *framed_caller = find_caller(map, framed_return);
	const struct code *top = find_unframed(map, code, sample->unframed[0]);

	if (top) {
		add_calls(map, attribution, top, callee);
		return sample->unframed[0];
	}
	/*
	 * A deeper word is the return address of a method that only pushed registers, or was left
	 * by an earlier call. If the frame's caller fits as well, the two cannot be told apart.
	 */
	for (size_t i = 1; i < SAMPLE_STACK_WORDS; i++) {
		if (add_calls_by_name(map, attribution, find_caller(map, sample->unframed[i]),
				      callee))
			return add_calls_by_name(map, attribution, framed_caller, callee)
				       ? 0
				       : sample->unframed[i];
	}
	add_calls(map, attribution, framed_caller, callee);
	return framed_return;
}

static void learn_return(struct code_map *map, uint64_t address, const struct target *from)
{
	struct code *caller = find_caller(map, address);

	if (!caller || caller->return_count >= RETURNS_TO_ONE_MAX ||
	    map->entries >= CODE_MAP_ENTRIES_MAX)
		return;
	for (size_t i = 0; i < caller->return_count; i++) {
		if (caller->returns[i].address == address)
			return;
	}
	ARRAY_APPEND(caller->returns, caller->return_count, caller->return_capacity,
		     (struct known_return){ address, *from });
	map->entries++;
}

static enum sample_position position_in(const struct code *code, uint64_t address)
{
	uint64_t size = code->end - code->start;

	if (address - code->start <= MIN(ENTRY_BYTES, size / 4))
		return SAMPLE_AT_ENTRY;
	return code->end - address <= MIN(EXIT_BYTES, size / 8) ? SAMPLE_AT_EXIT : SAMPLE_IN_BODY;
}

bool code_map_attribute(struct code_map *map, const struct sample *sample,
			struct attribution *attribution)
{
	const struct code *code = find_overlap(map, sample->address, sample->address + 1);

	if (!code)
		return false;
	attribution->method = code->target.method;
	attribution->site_count = 0;
	attribution->position = position_in(code, sample->address);
	attribution->is_warming = code->is_warming;

	uint64_t return_address = find_sites(map, sample, code, attribution);
	uint64_t likely_return = find_call(map, sample, code, &attribution->call);
	const struct code *likely_caller = find_caller(map, likely_return);

	if (attribution->site_count > 0)
		learn_return(map, return_address, &code->target);
	else if (optimised_root(likely_caller) && likely_caller->site_count == 0)
		learn_return(map, likely_return, &code->target);
	return true;
}

bool code_map_find_nearby(const struct code_map *map, const struct sample *sample,
			  struct attribution *attribution)
{
	const struct code *code = find_overlap(map, sample->address, sample->address + 1);

	attribution->site_count = 0;
	attribution->call = (struct call_key){ 0 };
	for (size_t i = 0; code && i < code->return_count && attribution->site_count == 0; i++) {
		const struct known_return *known = &code->returns[i];

		if (sample->address + BYTES_BEFORE_RETURN < known->address ||
		    sample->address > known->address + BYTES_AFTER_RETURN)
			continue;
		attribution->call =
			(struct call_key){ known->from.method, .caller = code->target.method };
		add_calls(map, attribution, code, &known->from);
	}
	return attribution->call.caller != 0;
}
