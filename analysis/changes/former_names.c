#include "analysis/changes/former_names.h"

#include "analysis/naming/naming_syntax.h"
#include "common/buffer.h"
#include "store/read/compiled_names.h"

#include <ctype.h>

/* The bodies whose compiled names differ only in the numbers that an edit changes. */
struct namesakes {
	struct compiled_bodies former;
	struct compiled_bodies current;
};

struct pairing {
	struct reader *reader;
	int64_t former_build;
	int64_t build;
	struct map *counterparts;
};

static size_t count_digits(struct slice text)
{
	size_t count = 0;

	while (count < text.length && isdigit((unsigned char)text.start[count]))
		count++;
	return count;
}

/* The owner's number is the first in VB$StateMachine_3_Load, _Closure$__3-0 and _Lambda$__3-0. A
 * closure's _Lambda$__0 lacks it. */
static void add_unnumbered(struct buffer *key, struct slice name)
{
	size_t start = slice_find_outside_brackets(name, "0123456789");
	size_t end = start + count_digits(slice_from(name, start));
	struct slice rest = name;
	bool is_within_closure = slice_cut_prefix(&rest, "_Lambda$__") && end == name.length;

	if (!memchr(name.start, '$', start) || is_within_closure)
		start = end = 0;
	buffer_add(key, name.start, start);
	buffer_add(key, name.start + end, name.length - end);
	buffer_add_char(key, '.');
}

/* F# has its line after the @, and also in "Pipe #1 stage #2 at line 12@13". */
static bool tells_line(struct slice name)
{
	return slice_is(name, "at") || slice_is(name, "line") || count_digits(name) == name.length;
}

static struct namesakes *namesakes_of(struct map *groups, const char *compiled_name)
{
	struct segments segments = { .count = 0 };
	AUTO_BUFFER struct buffer key = { 0 };

	segments_split(slice_of(compiled_name), &segments);
	for (size_t i = 0; i < segments.count; i++) {
		struct slice name = slice_without_origin(segments.items[i].name);

		if (!tells_line(name))
			add_unnumbered(&key, name);
		if (name.length < segments.items[i].name.length)
			buffer_add_char(&key, '@');
	}
	return map_ensure_text(groups, buffer_text(&key), sizeof(struct namesakes), NULL);
}

static int64_t *counterpart_of(struct pairing *pairing, int64_t body)
{
	return map_ensure_id(pairing->counterparts, body, sizeof(int64_t), NULL);
}

static void pair_bodies(struct pairing *pairing, int64_t body, int64_t former)
{
	*counterpart_of(pairing, body) = former;
	*counterpart_of(pairing, former) = body;
}

static bool lies_within(const struct stored_body *inner, const struct stored_body *outer)
{
	return outer && inner != outer && inner->line > 0 && inner->file == outer->file &&
	       inner->line >= outer->line && inner->end_line <= outer->end_line;
}

/* The body with the owner's statements, if they hold this body: its state machine's, or its own. */
static const struct stored_body *holder_of(struct pairing *pairing,
					   const struct compiled_body *body)
{
	struct reader *reader = pairing->reader;
	const struct stored_body *holder =
		body_in_build(reader, pairing->build, state_machine_of(reader, body->owner))
			?: body_in_build(reader, pairing->build, body->owner);

	return lies_within(stored_body(reader, body->id), holder) ? holder : NULL;
}

static const struct stored_body *former_version(struct pairing *pairing,
						const struct stored_body *body)
{
	const int64_t *id = map_find_id(pairing->counterparts, body->id);

	if (id)
		return *id ? stored_body(pairing->reader, *id) : NULL;
	return body_in_build(pairing->reader, pairing->former_build, body->method);
}

/* With no holder, these are all of them. */
static struct ids those_within(struct pairing *pairing, struct compiled_bodies bodies,
			       const struct stored_body *holder)
{
	struct ids within = { 0 };

	for (size_t i = 0; i < bodies.count; i++)
		if (!holder ||
		    lies_within(stored_body(pairing->reader, bodies.items[i].id), holder))
			LIST_ADD(reader_arena(pairing->reader), within, bodies.items[i].id);
	return within;
}

/* Where both builds have as many, they are taken to be in the same order. */
static void pair_in_order(struct pairing *pairing, struct ids current, struct ids former)
{
	for (size_t i = 0; current.count == former.count && i < current.count; i++)
		pair_bodies(pairing, current.items[i], former.items[i]);
}

static void pair_unheld(struct pairing *pairing, const struct namesakes *group)
{
	LIST_FOREACH (body, group->current)
		if (holder_of(pairing, body))
			return;
	pair_in_order(pairing, those_within(pairing, group->current, NULL),
		      those_within(pairing, group->former, NULL));
}

/* A lambda's name does not tell its owner, but its lines do. */
static void pair_held(struct pairing *pairing, const struct namesakes *group)
{
	const struct stored_body *previous = NULL;

	LIST_FOREACH (body, group->current) {
		const struct stored_body *holder = holder_of(pairing, body);
		const struct stored_body *former = holder ? former_version(pairing, holder) : NULL;

		if (former && holder != previous)
			pair_in_order(pairing, those_within(pairing, group->current, holder),
				      those_within(pairing, group->former, former));
		previous = holder;
	}
}

/* What is left may be one and the same method, unless it has kept its name. */
static void mark_unknown(struct pairing *pairing, struct compiled_bodies bodies,
			 int64_t other_build)
{
	for (size_t i = 0; i < bodies.count; i++) {
		const struct stored_body *body = stored_body(pairing->reader, bodies.items[i].id);

		if (!body_in_build(pairing->reader, other_build, body->method))
			counterpart_of(pairing, body->id);
	}
}

static void pair_modules(struct pairing *pairing, int64_t former_module, int64_t module)
{
	struct arena *arena = reader_arena(pairing->reader);
	struct compiled_bodies current = compiled_bodies_of(pairing->reader, module);
	AUTO_MAP struct map groups = { 0 };

	if (current.count == 0)
		return;

	struct compiled_bodies former = former_bodies_of(pairing->reader, former_module);
	LIST_FOREACH (body, current) {
		struct namesakes *group = namesakes_of(&groups, body->name);

		LIST_ADD(arena, group->current, *body);
	}
	LIST_FOREACH (body, former) {
		struct namesakes *group = namesakes_of(&groups, body->name);

		LIST_ADD(arena, group->former, *body);
	}
	/* State machines come first, because they hold lambdas. */
	MAP_FOREACH (struct namesakes, group, &groups)
		pair_unheld(pairing, group);
	MAP_FOREACH (struct namesakes, group, &groups) {
		pair_held(pairing, group);
		if (group->current.count > 0 && group->former.count > 0) {
			mark_unknown(pairing, group->current, pairing->former_build);
			mark_unknown(pairing, group->former, pairing->build);
		}
	}
}

void former_names_pair(struct reader *reader, int64_t former_build, int64_t build,
		       struct map *counterparts)
{
	struct pairing pairing = { reader, former_build, build, counterparts };
	struct ids former_modules = build_modules(reader, former_build);
	struct ids modules = build_modules(reader, build);
	AUTO_MAP struct map by_assembly = { 0 };

	LIST_FOREACH (id, former_modules) {
		const struct stored_module *module = stored_module(reader, *id);

		if (module->flags & MODULE_FORMER_NAMES)
			*(int64_t *)map_ensure_text(&by_assembly, module->assembly, sizeof(*id),
						    NULL) = *id;
	}
	LIST_FOREACH (id, modules) {
		const struct stored_module *module = stored_module(reader, *id);
		const int64_t *former = map_find_text(&by_assembly, module->assembly ?: "");

		if (former && !(module->flags & MODULE_FORMER_NAMES))
			pair_modules(&pairing, *former, *id);
	}
}
