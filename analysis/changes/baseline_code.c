#include "analysis/changes/baseline_code.h"

#include "store/read/recording.h"

struct old_method {
	const struct baseline_verdict *as_callee; /* one of its verdicts, or NULL */
	const struct stored_body *body;		  /* once it has been asked for */
};

/* The overloads of one name that only one side has. */
struct lone_overloads {
	size_t n_old;
	size_t n_new;
	const char *old_name;
	const struct stored_body *new_body;
};

static struct old_method *old_method(struct baseline_code *code, const char *name)
{
	return map_ensure_text(&code->old_methods, name, sizeof(struct old_method), NULL);
}

static void list_old_methods(struct baseline_code *code)
{
	MAP_FOREACH (struct baseline_site, site, &code->baseline->sites) {
		old_method(code, site->caller);
		old_method(code, site->target);
		LIST_FOREACH (verdict, site->verdicts) {
			struct old_method *callee = old_method(code, verdict->callee);

			if (!callee->as_callee && verdict->has_facts)
				callee->as_callee = verdict;
		}
	}
}

static void set_new_body(struct baseline_code *code, const char *name,
			 const struct stored_body *body)
{
	*(const void **)map_ensure_text(&code->new_bodies, name, sizeof(void *), NULL) = body;
}

void baseline_code_see(struct baseline_code *code, const struct stored_body *body)
{
	set_new_body(code, baseline_method_name(&code->names, body->method), body);
}

const struct stored_body *baseline_new_body(const struct baseline_code *code, const char *name)
{
	const void *const *found = (const void *const *)map_find_text(&code->new_bodies, name);

	return found ? *found : NULL;
}

/* Cart.Total(int).lambda1(Item) is among the overloads of Cart.Total.lambda1(Item). */
static struct lone_overloads *overloads_of(struct map *overloads, const char *name)
{
	AUTO_BUFFER struct buffer stem = { 0 };
	const char *at = name + strcspn(name, "(");
	int depth = 0;

	buffer_add(&stem, name, (size_t)(at - name));
	while (*at) {
		depth += (*at == '(') - (*at == ')');
		at++;
		if (depth == 0)
			break;
	}
	buffer_add_text(&stem, at);
	return map_ensure_text(overloads, buffer_text(&stem), sizeof(struct lone_overloads), NULL);
}

/* As between two builds, a method whose signature alone changed is matched by its name. */
static void match_changed_signatures(struct baseline_code *code, struct ids bodies)
{
	AUTO_MAP struct map overloads = { 0 };

	MAP_FOREACH (struct old_method, method, &code->old_methods) {
		const char *name = (const char *)map_key(method).data;

		if (baseline_new_body(code, name))
			continue;

		struct lone_overloads *lone = overloads_of(&overloads, name);
		lone->n_old++;
		lone->old_name = name;
	}
	LIST_FOREACH (id, bodies) {
		const struct stored_body *body = stored_body(code->reader, *id);
		const char *name = baseline_method_name(&code->names, body->method);

		if (map_find_text(&code->old_methods, name))
			continue;

		struct lone_overloads *lone = overloads_of(&overloads, name);
		lone->n_new++;
		lone->new_body = body;
	}
	MAP_FOREACH (struct lone_overloads, lone, &overloads) {
		if (lone->n_old != 1 || lone->n_new != 1)
			continue;
		baseline_rename_method(&code->names, lone->new_body->method, lone->old_name);
		set_new_body(code, lone->old_name, lone->new_body);
	}
}

const struct baseline_site *baseline_site_at(struct baseline_code *code,
					     const struct tree_node *node)
{
	const struct baseline_site key = baseline_site_key(&code->names, node->caller, node->call);

	return baseline_find(code->baseline, &key);
}

static void match_calls(struct baseline_code *code, const struct stored_body *caller)
{
	struct stored_calls calls = body_calls(code->reader, caller);

	LIST_FOREACH (call, calls) {
		const struct tree_node node = { .caller = caller, .call = call };
		const struct baseline_site *site = baseline_site_at(code, &node);

		if (site)
			*(struct tree_node *)map_ensure_id(&code->new_calls, (uintptr_t)site,
							   sizeof(node), NULL) = node;
	}
}

void baseline_code_load(struct baseline_code *code, struct reader *reader,
			const struct baseline *baseline, int64_t build)
{
	struct ids bodies = own_bodies(reader, build);

	code->reader = reader;
	code->baseline = baseline;
	code->names = (struct baseline_names){ reader, .arena = &code->arena };
	list_old_methods(code);
	LIST_FOREACH (name, baseline->assemblies)
		map_ensure_text(&code->listed_assemblies, *name, 0, NULL);
	baseline_list_own_assemblies(reader, build, &code->own_assemblies);
	LIST_FOREACH (id, bodies)
		baseline_code_see(code, stored_body(reader, *id));
	match_changed_signatures(code, bodies);
	LIST_FOREACH (id, bodies)
		match_calls(code, stored_body(reader, *id));
}

void baseline_code_free(struct baseline_code *code)
{
	map_free(&code->names.by_method);
	map_free(&code->old_methods);
	map_free(&code->new_bodies);
	map_free(&code->new_calls);
	map_free(&code->own_assemblies);
	map_free(&code->listed_assemblies);
	arena_free(&code->arena);
}

struct stored_body *baseline_old_callee(struct baseline_code *code, const struct stored_body *body,
					const struct baseline_verdict *verdict)
{
	struct stored_body *old = arena_alloc(&code->arena, sizeof(*old));

	if (body)
		*old = *body;
	if (!verdict || !verdict->has_facts)
		return old;
	old->il_size = verdict->callee_il_size > 0 ? verdict->callee_il_size : NO_VALUE;
	old->flags = (old->flags & ~BASELINE_BODY_FLAGS) | verdict->callee_flags;
	return old;
}

const struct stored_body *baseline_old_body(struct baseline_code *code,
					    const struct stored_body *body)
{
	struct old_method *method =
		map_find_text(&code->old_methods, baseline_method_name(&code->names, body->method));

	if (!method)
		return NULL;
	/* Two assemblies may have methods of one name. */
	if (!method->body || method->body->id != body->id)
		method->body = baseline_old_callee(code, body, method->as_callee);
	return method->body;
}

const struct tree_node *baseline_new_call(const struct baseline_code *code,
					  const struct baseline_site *site)
{
	return map_find_id(&code->new_calls, (uintptr_t)site);
}

int baseline_count_calls(struct baseline_code *code, const struct tree_node *node)
{
	struct baseline_site key = baseline_site_key(&code->names, node->caller, node->call);

	if (!map_find_text(&code->listed_assemblies, key.assembly))
		return -1;
	for (key.nth = 1; baseline_find(code->baseline, &key);)
		key.nth++;
	return (int)key.nth - 1;
}

unsigned baseline_lost_caller_flags(const struct baseline_code *code, const char *assembly)
{
	const bool *is_scanned = map_find_text(&code->own_assemblies, assembly);

	if (!is_scanned)
		return 0;
	return *is_scanned ? BODY_OWN | BODY_CALLS_LISTED : BODY_OWN;
}
