/*
 * A change is packed as varints: twice the growth of the build's id, the low half of the state's
 * code, and, if 1 was added to the first, a new number of like calls. That is the code's high half.
 */
#include "store/site_history.h"

#define VERDICT_BITS 3U
#define INFERRED_BIT 4U
#define REASON_SHIFT 3
#define LIKE_CALLS_SHIFT 32

static uint64_t code_of(struct site_state state)
{
	uint32_t low = (uint32_t)state.reason << REASON_SHIFT | (uint32_t)state.verdict;

	if (state.verdict == VERDICT_NONE)
		return 0;
	if (state.is_inferred)
		low |= INFERRED_BIT;
	return (uint64_t)state.like_calls << LIKE_CALLS_SHIFT | (low + 1);
}

static struct site_state state_of(uint64_t code)
{
	uint32_t low = (uint32_t)code - 1;

	if (code == 0)
		return NO_SITE_STATE;
	return (struct site_state){ (enum verdict)(low & VERDICT_BITS), low & INFERRED_BIT,
				    low >> REASON_SHIFT, (uint32_t)(code >> LIKE_CALLS_SHIFT) };
}

struct state_changes state_changes_unpack(struct arena *arena, struct span packed)
{
	struct state_changes changes = { 0 };
	struct state_change change = { 0 };
	uint64_t like_calls = 1;
	uint64_t step;

	while (span_varint(&packed, &step) && span_varint(&packed, &change.code)) {
		if (step % 2 && !span_varint(&packed, &like_calls))
			break;
		if (step < 2 || __builtin_add_overflow(change.build, step / 2, &change.build))
			break;
		if (change.code)
			change.code |= like_calls << LIKE_CALLS_SHIFT;
		LIST_ADD(arena, changes, change);
	}
	return changes;
}

void state_changes_pack(struct state_changes changes, struct buffer *packed)
{
	uint64_t like_calls = 1;
	int64_t build = 0;

	LIST_FOREACH (change, changes) {
		bool is_recounted = change->code && change->code >> LIKE_CALLS_SHIFT != like_calls;

		buffer_add_varint(packed, 2 * (uint64_t)(change->build - build) + is_recounted);
		buffer_add_varint(packed, (uint32_t)change->code);
		if (is_recounted) {
			like_calls = change->code >> LIKE_CALLS_SHIFT;
			buffer_add_varint(packed, like_calls);
		}
		build = change->build;
	}
}

static uint64_t code_in_build(struct state_changes changes, int64_t build)
{
	size_t low = 0;
	size_t high = changes.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (changes.items[middle].build <= build)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? changes.items[low - 1].code : 0;
}

struct site_state state_in_build(struct state_changes changes, int64_t build)
{
	return state_of(code_in_build(changes, build));
}

static void append(struct arena *arena, struct state_changes *changes, int64_t build, uint64_t code)
{
	uint64_t before = changes->count > 0 ? changes->items[changes->count - 1].code : 0;

	if (code != before)
		LIST_ADD(arena, *changes, (struct state_change){ build, code });
}

static void append_from(struct arena *arena, struct state_changes *changes,
			struct state_changes source, int64_t first)
{
	append(arena, changes, first, code_in_build(source, first));
	LIST_FOREACH (change, source) {
		if (change->build > first)
			append(arena, changes, change->build, change->code);
	}
}

bool set_state_in_build(struct arena *arena, struct state_changes *changes, int64_t build,
			int64_t next, struct site_state state)
{
	struct state_changes result = { 0 };

	if (code_in_build(*changes, build) == code_of(state))
		return false;
	LIST_FOREACH (change, *changes) {
		if (change->build < build)
			append(arena, &result, change->build, change->code);
	}
	append(arena, &result, build, code_of(state));
	if (next)
		append_from(arena, &result, *changes, next);
	*changes = result;
	return true;
}

struct state_changes state_changes_of(struct arena *arena, struct state_changes changes,
				      struct ids builds)
{
	struct state_changes result = { 0 };
	size_t next = 0;

	LIST_FOREACH (change, changes) {
		while (next < builds.count && builds.items[next] < change->build)
			next++;
		if (next < builds.count)
			append(arena, &result, builds.items[next],
			       code_in_build(changes, builds.items[next]));
	}
	return result;
}
