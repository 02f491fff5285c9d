#include "dotnet/names/generated.h"

#include "common/text.h"
#include "dotnet/assembly/members.h"

#include <ctype.h>

/* Far above what the largest real assembly takes; past it, methods keep their compiled names. */
#define STEPS_MAX 100000000

struct claim {
	uint32_t method;
	struct generated_method *record;
	struct span group;    /* a local function's name */
	unsigned long number; /* the compiler's, which follows the order in the source */
};

/* The search from one source method through all that it owns. */
struct search {
	struct generated_methods *generated;
	const struct metadata *md;
	uint32_t source_type;
	uint32_t owner;
	struct claim *claims;
	size_t n_claims;
	size_t capacity;
};

/* "b__3_0" of <Total>b__3_0, where the brackets may hold brackets. "" for an ordinary name. */
static const char *generated_suffix(const char *name)
{
	const char *close = name[0] == '<' ? strrchr(name, '>') : NULL;

	return close ? close + 1 : "";
}

static bool kind_of_method(const char *name, enum generated_kind *ret)
{
	const char *suffix = generated_suffix(name);

	*ret = suffix[0] == 'b' ? GENERATED_LAMBDA : GENERATED_LOCAL_FUNCTION;
	return text_starts_with(suffix, "b__") || text_starts_with(suffix, "g__");
}

static bool kind_of_type(const char *name, enum generated_kind *ret)
{
	const char *suffix = generated_suffix(name);

	if (text_starts_with(name, "<>c__DisplayClass"))
		*ret = GENERATED_CLOSURE;
	else if (text_starts_with(name, "<>c__"))
		*ret = GENERATED_LAMBDA_CACHE;
	else if (suffix[0] == 'd' && (suffix[1] == '\0' || suffix[1] == '_' || suffix[1] == '`'))
		*ret = GENERATED_STATE_MACHINE;
	else
		return false;
	return true;
}

struct span local_function_name(const char *name)
{
	struct span rest = span_of_text(generated_suffix(name));

	if (!span_skip(&rest, strlen("g__")))
		return rest;
	return span_of(rest.data, strcspn((const char *)rest.data, "|"));
}

static unsigned long last_number(const char *name)
{
	size_t at = strcspn(name, "`");

	while (at > 0 && isdigit((unsigned char)name[at - 1]))
		at--;
	return strtoul(name + at, NULL, 10);
}

/* The nearest type, from this one outward, that the programmer wrote. */
static uint32_t source_type_of(const struct metadata *md, uint32_t type)
{
	for (unsigned depth = 0; depth < TYPE_NESTING_MAX; depth++) {
		struct type_label label = metadata_type_label(md, type);

		if (label.name[0] != '<' || !label.enclosing)
			break;
		type = label.enclosing;
	}
	return type;
}

static bool take_step(struct search *search)
{
	return ++search->generated->steps < STEPS_MAX;
}

static void claim_method(struct search *search, uint32_t method, enum generated_kind kind,
			 uint32_t referrer, const char *numbered_name)
{
	bool added;
	struct generated_method *record =
		map_ensure_id(&search->generated->methods, method, sizeof(*record), &added);
	struct claim claim = { method, record, span_of_text(""), last_number(numbered_name) };

	if (!added)
		return;
	*record = (struct generated_method){ .kind = kind,
					     .owner = search->owner,
					     .kickoff = referrer };
	if (kind == GENERATED_LOCAL_FUNCTION)
		claim.group = local_function_name(numbered_name);
	ARRAY_APPEND(search->claims, search->n_claims, search->capacity, claim);
}

/* Takes the type's members, but for lambdas and local functions: those are claimed one by one. */
static void claim_type(struct search *search, uint32_t type, enum generated_kind kind,
		       uint32_t referrer)
{
	struct token_range methods = metadata_list(search->md, type, COL_TYPE_METHODS);
	const char *type_name = metadata_string(search->md, type, COL_TYPE_NAME);
	enum generated_kind own_kind;
	bool added;

	map_ensure_id(&search->generated->scanned, type, 0, &added);
	if (!added)
		return;
	for (uint32_t method = methods.first; method < methods.end && take_step(search); method++) {
		if (!kind_of_method(metadata_string(search->md, method, COL_METHOD_NAME),
				    &own_kind))
			claim_method(search, method, kind, referrer, type_name);
	}
}

/* Generic code refers even to its own methods by name. Generated names are unique in a type. */
static uint32_t find_definition(struct search *search, const struct member *member)
{
	struct token_range methods = metadata_list(search->md, member->type, COL_TYPE_METHODS);

	if (token_table(member->token) == TABLE_METHOD_DEF)
		return member->token;
	for (uint32_t method = methods.first; method < methods.end && take_step(search); method++) {
		if (strcmp(metadata_string(search->md, method, COL_METHOD_NAME), member->name) == 0)
			return method;
	}
	return 0;
}

static void follow_reference(struct search *search, uint32_t referrer, uint32_t token)
{
	enum generated_kind method_kind;
	enum generated_kind type_kind = GENERATED_CLOSURE;
	struct member member;

	if (!metadata_member(search->md, token, &member) ||
	    token_table(member.type) != TABLE_TYPE_DEF)
		return;

	bool generated_type =
		kind_of_type(metadata_string(search->md, member.type, COL_TYPE_NAME), &type_kind);
	bool generated_method = kind_of_method(member.name, &method_kind);
	if ((!generated_type && !generated_method) ||
	    source_type_of(search->md, member.type) != search->source_type)
		return;
	if (generated_type && member.type != search->source_type)
		claim_type(search, member.type, type_kind, referrer);

	uint32_t method = generated_method ? find_definition(search, &member) : 0;
	if (method)
		claim_method(search, method, method_kind, referrer, member.name);
}

/* An async method names its state machine only by setting fields of it. */
static void scan_method(struct search *search, uint32_t method)
{
	struct il_instruction instruction;
	struct il_body body;

	if (!assembly_method_body(search->generated->assembly, method, &body))
		return;
	for (uint32_t at = 0; take_step(search) && il_decode(body.code, at, &instruction);
	     at = instruction.next) {
		if (instruction.info->operand == OPERAND_METHOD || instruction.opcode == IL_STFLD)
			follow_reference(search, method, instruction.token);
	}
}

static int compare_groups(const struct claim *a, const struct claim *b)
{
	if (a->record->kind != b->record->kind)
		return a->record->kind < b->record->kind ? -1 : 1;
	if (a->group.size != b->group.size)
		return a->group.size < b->group.size ? -1 : 1;
	return memcmp(a->group.data, b->group.data, a->group.size);
}

static int compare_claims(const void *left, const void *right)
{
	const struct claim *a = left;
	const struct claim *b = right;
	int order = compare_groups(a, b);

	if (order != 0)
		return order;
	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return (a->method > b->method) - (a->method < b->method);
}

static void number_claims(struct claim *claims, size_t count)
{
	if (count > 1)
		qsort(claims, count, sizeof(*claims), compare_claims);
	for (size_t i = 0; i < count; i++) {
		/* Not with ?:, which gcc 14.2 turns into a read of claims[-1]. */
		claims[i].record->order = 1;
		if (i > 0 && compare_groups(&claims[i - 1], &claims[i]) == 0)
			claims[i].record->order += claims[i - 1].record->order;
	}
}

static void scan_source_type(struct generated_methods *generated, uint32_t type)
{
	const struct metadata *md = &generated->assembly->metadata;
	struct token_range methods = metadata_list(md, type, COL_TYPE_METHODS);
	struct search search = { .generated = generated, .md = md, .source_type = type };
	enum generated_kind kind;

	for (uint32_t method = methods.first; method < methods.end && take_step(&search);
	     method++) {
		if (kind_of_method(metadata_string(md, method, COL_METHOD_NAME), &kind))
			continue;
		search.owner = method;
		search.n_claims = 0;
		scan_method(&search, method);
		for (size_t i = 0; i < search.n_claims; i++)
			scan_method(&search, search.claims[i].method);
		number_claims(search.claims, search.n_claims);
	}
	free(search.claims);
}

const struct generated_method *generated_methods_find(struct generated_methods *generated,
						      uint32_t method)
{
	const struct metadata *md = &generated->assembly->metadata;
	uint32_t type = metadata_declaring_type(md, method);
	uint32_t source_type = source_type_of(md, type);
	enum generated_kind kind;
	bool added;

	if (source_type == type &&
	    !kind_of_method(metadata_string(md, method, COL_METHOD_NAME), &kind))
		return NULL;
	map_ensure_id(&generated->scanned, source_type, 0, &added);
	if (added)
		scan_source_type(generated, source_type);
	return map_find_id(&generated->methods, method);
}

void generated_methods_clear(struct generated_methods *generated)
{
	map_free(&generated->methods);
	map_free(&generated->scanned);
}
