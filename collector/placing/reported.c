#include "collector/placing/reported.h"

#include "collector/placing/modules.h"
#include "collector/placing/runtime_names.h"
#include "common/hash.h"
#include "common/utf.h"
#include "dotnet/jit/reasons.h"

#define REASON_BYTES_MAX 1024

/* The JIT's other reasons come only from trying the callee. */
static const struct {
	const char *text;
	enum reason_stage stage;
	uint32_t call_flags;
} screening_reasons[] = {
	{ "target not direct", STAGE_SCREENING, CALL_VIRTUAL | CALL_CONSTRAINED },
	{ "virtual", STAGE_SCREENING, CALL_VIRTUAL | CALL_CONSTRAINED },
	{ "within catch region", STAGE_SCREENING, CALL_IN_HANDLER },
	{ "within filter region", STAGE_SCREENING, CALL_IN_HANDLER },
	{ "too many il bytes", STAGE_EITHER, 0 },
	{ "too many locals", STAGE_EITHER, 0 },
	{ "noinline per IL/cached result", STAGE_SCREENING, 0 },
	{ "noinline per VM", STAGE_SCREENING, 0 },
	{ "noinline per JitNoinline", STAGE_SCREENING, 0 },
	{ "target not direct managed", STAGE_SCREENING, 0 },
	{ "target is helper", STAGE_SCREENING, 0 },
	{ "has no body", STAGE_SCREENING, 0 },
	{ "cannot get method info", STAGE_SCREENING, 0 },
	{ "has exception handling", STAGE_EITHER, 0 },
	{ "is synchronized", STAGE_SCREENING, 0 },
	{ "explicit tail prefix", STAGE_SCREENING, 0 },
	{ "implicit recursive tail call", STAGE_SCREENING, 0 },
	{ "managed varargs", STAGE_SCREENING, 0 },
	{ "maxstack too big", STAGE_SCREENING, 0 },
	{ "too many arguments", STAGE_SCREENING, 0 },
	{ "can't class init", STAGE_SCREENING, 0 },
	{ "PInvoke call site with EH", STAGE_SCREENING, 0 },
	{ "debug codegen", STAGE_SCREENING, 0 },
	{ "uses NextCallReturnAddress intrinsic", STAGE_SCREENING, 0 },
	{ "has unmanaged calling convention", STAGE_SCREENING, 0 },
};

/* The runtime, as opposed to the JIT, refuses during screening, with texts that start so. */
static const char *const runtime_reason_starts[] = { "Inlinee ", "Inlining is ", "Profiler ",
						     "ReJIT " };

static void classify_reason(struct reported_reason *reason)
{
	const struct reason_entry *entry = reason_lookup(reason->text);

	reason->needs_target =
		entry && entry->scope == REASON_IN_CALLEE && !(entry->flags & REASON_INDIRECT);
	for (size_t i = 0; i < ARRAY_LENGTH(screening_reasons); i++) {
		if (strcmp(reason->text, screening_reasons[i].text) == 0) {
			reason->stage = screening_reasons[i].stage;
			reason->call_flags = screening_reasons[i].call_flags;
		}
	}
	for (size_t i = 0; i < ARRAY_LENGTH(runtime_reason_starts); i++) {
		if (text_starts_with(reason->text, runtime_reason_starts[i]))
			reason->stage = STAGE_SCREENING;
	}
}

const struct reported_reason *reported_reason(struct domain *domain, struct span units)
{
	if (units.size > REASON_BYTES_MAX)
		units.size = REASON_BYTES_MAX;
	void **slot = memo_slot(&domain->reasons, units.data, units.size);

	if (*slot)
		return *slot;
	struct reported_reason *reason = *slot = arena_alloc(&domain->arena, sizeof(*reason));

	buffer_clear(&domain->text);
	buffer_add_utf16(&domain->text, units);
	reason->text = domain_intern(domain, buffer_text(&domain->text));
	classify_reason(reason);
	return reason;
}

static const char *take_text(struct domain *domain, struct span *whole, struct arena *arena)
{
	struct span units = { 0 };

	buffer_clear(&domain->text);
	if (span_utf16z(whole, &units))
		buffer_add_utf16(&domain->text, units);
	return arena_strndup(arena, buffer_text(&domain->text), domain->text.size);
}

static uint32_t count_parameters(const char *signature)
{
	const char *at = strstr(signature, "  (");
	uint32_t commas = 0;
	int depth = 0;

	if (!at || at[3] == ')')
		return 0;
	for (; *at; at++) {
		if (*at == '(' || *at == '<' || *at == '[')
			depth++;
		else if (*at == ')' || *at == '>' || *at == ']')
			depth--;
		else if (*at == ',' && depth == 1)
			commas++;
	}
	return commas + 1;
}

/*
 * Of a signature that holds a function pointer, .NET 6 reports only that pointer's own signature.
 * Restores the whole, if one method of that name has such a pointer.
 */
static void repair_signature(struct domain *domain, struct reported_method *reported)
{
	const struct type *type = term_definition(domain, reported->type);
	const char *whole = NULL;

	if (!type)
		return;
	const struct metadata *metadata = module_metadata(type->module);
	struct token_range methods = metadata_list(metadata, type->token, COL_TYPE_METHODS);

	for (uint32_t token = methods.first; token < methods.end; token++) {
		struct span blob = metadata_blob(metadata, token, COL_METHOD_SIGNATURE);
		struct sig_method signature;

		if (strcmp(metadata_string(metadata, token, COL_METHOD_NAME), reported->name) !=
			    0 ||
		    !signature_parse_method(blob, &domain->scratch, &signature))
			continue;
		buffer_clear(&domain->text);
		runtime_signature(metadata, &signature, &domain->text);
		if (!strstr(buffer_text(&domain->text), reported->signature))
			continue;
		if (whole)
			return;
		whole = arena_strdup(&domain->arena, buffer_text(&domain->text));
	}
	if (whole)
		reported->signature = whole;
}

struct reported_method *reported_method(struct domain *domain, struct span whole)
{
	void **slot = memo_slot(&domain->reported, whole.data, whole.size);

	if (*slot)
		return *slot;
	struct reported_method *reported = *slot = arena_alloc(&domain->arena, sizeof(*reported));

	reported->type = term_of_text(domain, take_text(domain, &whole, &domain->scratch));
	reported->name = take_text(domain, &whole, &domain->arena);
	reported->signature = take_text(domain, &whole, &domain->arena);
	if (strchr(reported->signature, '(') && !strstr(reported->signature, "  ("))
		repair_signature(domain, reported);
	const char *dot = strrchr(reported->name, '.');
	const char *last_part = dot && dot != reported->name ? dot + 1 : reported->name;

	reported->name_hash = hash_fast(reported->name, strlen(reported->name));
	reported->slot_hash = hash_fast(last_part, strlen(last_part));
	reported->signature_hash = hash_fast(reported->signature, strlen(reported->signature));
	reported->parameter_count = count_parameters(reported->signature);
	reported->nameless = strcmp(reported->name, NO_METHOD) == 0;
	reported->has_this = text_starts_with(reported->signature, "instance ");
	/* The JIT replaces a delegate's constructor with one of the core library's. */
	if (text_starts_with(reported->name, "Ctor") &&
	    (term_is(reported->type, "System.MulticastDelegate") ||
	     term_is(reported->type, "System.Delegate")))
		reported->other_calls = CALL_NEWOBJ;
	return reported;
}

struct method *reported_unresolved(struct domain *domain, const struct reported_method *reported)
{
	const char *type = reported->type->generic->name;

	return method_of_texts(domain, type ? type : "?", reported->name, reported->signature);
}

static struct method *find_in_type(struct domain *domain, const struct reported_method *reported,
				   const struct type *type)
{
	if (!type || type->module->unusable)
		return NULL;
	return method_in_type(domain, type, reported->name, reported->signature_hash, NULL);
}

/* Returns how many differing assemblies have the method: 0, 1, or 2 for more. */
static size_t search_in_memory(struct domain *domain, const struct reported_method *reported,
			       const struct module *beside, struct method **ret)
{
	*ret = NULL;
	for (size_t i = 0; i < domain->module_count; i++) {
		struct module *module = domain->modules[i];

		if (!module->public.assembly || module->presence == PRESENCE_UNLOADED ||
		    (beside && !modules_share_folder(module, beside)))
			continue;
		struct method *method = find_in_type(
			domain, reported, type_in_module(domain, module, reported->type));

		if (method && *ret && (*ret)->public.module->assembly != module->public.assembly)
			return 2;
		if (method && !*ret)
			*ret = method;
	}
	return *ret ? 1 : 0;
}

static void search(struct domain *domain, struct reported_method *reported)
{
	size_t count = search_in_memory(domain, reported, NULL, &reported->only);

	if (count == 0)
		reported->only =
			find_in_type(domain, reported, term_definition(domain, reported->type));
	const struct module *found = reported->only ? reported->only->type->module : NULL;

	if (found && modules_have_namesakes(domain, found)) {
		reported->may_be_unread = !modules_read_namesakes(domain, found);
		count = search_in_memory(domain, reported, NULL, &reported->only);
	}
	reported->ambiguous = count > 1 || reported->may_be_unread;
	reported->modules_known = domain->module_count + 1;
}

struct method *reported_find(struct domain *domain, struct reported_method *reported,
			     struct module *near)
{
	struct method *method = NULL;

	if (!reported->only && reported->modules_known != domain->module_count + 1)
		search(domain, reported);
	bool elsewhere = reported->only && near && reported->only->public.module != &near->public;

	/* `near` may have been read since the search. */
	if (near && (reported->ambiguous || elsewhere) && near != reported->absent_from) {
		method = find_in_type(domain, reported,
				      type_in_module(domain, near, reported->type));
		reported->absent_from = method ? reported->absent_from : near;
		reported->ambiguous |= method != NULL;
	}
	if (!method && !reported->ambiguous)
		method = reported->only;
	if (!method && near && reported->ambiguous && !reported->may_be_unread &&
	    search_in_memory(domain, reported, near, &method) > 1)
		method = NULL;
	return method ? method : reported_unresolved(domain, reported);
}
