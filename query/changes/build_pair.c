#include "query/changes/build_pair.h"

static void load_modules(struct build_pair *pair, enum side side)
{
	AUTO_SQL struct sql *rows =
		sql_select(pair->reader.request,
			   "SELECT m.id, m.assembly, m.flags FROM build_module b "
			   "JOIN module m ON m.id = b.module WHERE b.build = ?1",
			   pair->builds[side].id);

	while (sql_next(rows)) {
		int64_t *assembly = map_ensure_id(&pair->modules[side], sql_integer(rows, 0),
						  sizeof(*assembly), NULL);

		*assembly = sql_integer(rows, 1);
		if (sql_integer(rows, 2) & MODULE_CATALOGUED)
			map_ensure_id(&pair->catalogued[side], *assembly, 1, NULL);
	}
}

void build_pair_load(struct build_pair *pair, struct request *request, int64_t before,
		     int64_t after)
{
	pair->reader.request = request;
	pair->builds[BEFORE] = code_build_read(&pair->reader, before);
	pair->builds[AFTER] = code_build_read(&pair->reader, after);
	load_modules(pair, BEFORE);
	load_modules(pair, AFTER);
}

void build_pair_free(struct build_pair *pair)
{
	for (enum side side = BEFORE; side <= AFTER; side++) {
		map_free(&pair->modules[side]);
		map_free(&pair->catalogued[side]);
	}
	code_reader_free(&pair->reader);
}

/* Of the methods with this one's name, the only one that `side` has and the other build lacks. */
static int64_t lone_namesake(struct build_pair *pair, enum side side, int64_t method)
{
	return sql_scalar(
		pair->reader.request,
		"SELECT iif(count(*) = 1, min(n.id), 0) FROM method m "
		"CROSS JOIN method n ON n.name = m.name COLLATE NOCASE AND n.type = m.type "
		"WHERE m.id = ?3 AND n.name = m.name AND n.part = m.part "
		"AND EXISTS (SELECT 1 FROM body b CROSS JOIN build_module u "
		"  WHERE b.method = n.id AND u.build = ?1 AND u.module = b.module) "
		"AND NOT EXISTS (SELECT 1 FROM body b CROSS JOIN build_module u "
		"  WHERE b.method = n.id AND u.build = ?2 AND u.module = b.module)",
		pair->builds[side].id, pair->builds[other_side(side)].id, method);
}

static bool other_build_is_catalogued(const struct build_pair *pair, enum side side,
				      const struct code_body *body)
{
	const int64_t *assembly = map_find_id(&pair->modules[side], body->module);

	return assembly && map_find_id(&pair->catalogued[other_side(side)], *assembly);
}

static struct code_body *find_counterpart(struct build_pair *pair, enum side side,
					  const struct code_body *body)
{
	int64_t other_build = pair->builds[other_side(side)].id;
	struct code_body *same = code_body_in_build(&pair->reader, other_build, body->method);
	int64_t namesake;

	/* Without a catalogue, an overload that was never compiled would pass for a changed one. */
	if (same || !other_build_is_catalogued(pair, side, body))
		return same;
	namesake = lone_namesake(pair, other_side(side), body->method);
	if (!namesake || lone_namesake(pair, side, body->method) != body->method)
		return NULL;
	return code_body_in_build(&pair->reader, other_build, namesake);
}

/* A body that both builds have is its own counterpart, so one answer serves either side. */
struct code_body *pair_counterpart(struct build_pair *pair, enum side side, struct code_body *body)
{
	if (body->is_paired)
		return body->counterpart;
	body->is_paired = true;
	if (!body->module || map_find_id(&pair->modules[other_side(side)], body->module))
		body->counterpart = body;
	else
		body->counterpart = find_counterpart(pair, side, body);
	return body->counterpart;
}

int64_t pair_method(struct build_pair *pair, enum side side, struct code_body *body)
{
	const struct code_body *before = NULL;

	if (side == AFTER && (body->flags & BODY_OWN))
		before = pair_counterpart(pair, side, body);
	return before ? before->method : body->method;
}

/* The body of the method that the IL names, if it is own code. */
static struct code_body *own_target(struct build_pair *pair, enum side side,
				    const struct code_node *node)
{
	struct code_body *target = node->callee;

	if (target->method != node->call->target &&
	    ((target->flags | node->caller->flags) & BODY_OWN))
		target = code_body_in_build(&pair->reader, pair->builds[side].id,
					    node->call->target);
	if (!target || target->method != node->call->target || !(target->flags & BODY_OWN))
		return NULL;
	return target;
}

int64_t pair_target(struct build_pair *pair, enum side side, const struct code_node *node)
{
	struct code_call *call = node->call;

	if (side == BEFORE)
		return call->target;
	if (!call->paired_target) {
		struct code_body *target = own_target(pair, side, node);

		call->paired_target = target ? pair_method(pair, side, target) : call->target;
	}
	return call->paired_target;
}

bool pair_method_is_missing(struct build_pair *pair, enum side side, struct code_body *body)
{
	return other_build_is_catalogued(pair, side, body) && !pair_counterpart(pair, side, body);
}

int pair_count_other_calls(struct build_pair *pair, enum side side, const struct code_node *node)
{
	struct code_body *caller = pair_counterpart(pair, side, node->caller);
	struct code_body *target = own_target(pair, side, node);

	if (target && pair_method_is_missing(pair, side, target))
		return 0;
	if (!caller)
		return pair_method_is_missing(pair, side, node->caller) ? 0 : -1;
	if (!(caller->flags & BODY_CALLS_LISTED))
		return -1;
	code_load_calls(&pair->reader, caller);
	if (target)
		target = pair_counterpart(pair, side, target);
	return count_calls_to(caller, target ? target->method : node->call->target);
}

bool pair_call_is_missing(struct build_pair *pair, enum side side, const struct code_node *node)
{
	int count = pair_count_other_calls(pair, side, node);

	return count >= 0 && count < node->call->nth;
}
