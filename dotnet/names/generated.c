#include "dotnet/names/generated.h"

#include "common/text.h"
#include "dotnet/names/fsharp_owners.h"
#include "dotnet/names/stable.h"

#include <ctype.h>

/* Far above what the largest real assembly takes; past it, methods keep their compiled names. */
#define STEPS_MAX 100000000

struct claim {
	uint32_t method;
	struct generated_method *record;
	struct span group;    /* a local function's name */
	unsigned long number; /* the compiler's, which follows the order in the source */
};

/* The search from one method of C# or Visual Basic through all that it owns. */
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

	if (text_starts_with(name, BASIC_LAMBDA "R"))
		*ret = GENERATED_ADAPTER;
	else if (text_starts_with(suffix, "b__") || text_starts_with(name, BASIC_LAMBDA))
		*ret = GENERATED_LAMBDA;
	else if (text_starts_with(suffix, "g__"))
		*ret = GENERATED_LOCAL_FUNCTION;
	else
		return false;
	return true;
}

/* Like <>c, it holds the lambdas of many methods, and so belongs to none. */
static bool is_shared_holder(const char *name)
{
	return text_equal(name, BASIC_CLOSURE);
}

static bool kind_of_type(const char *name, enum generated_kind *ret)
{
	const char *suffix = generated_suffix(name);
	bool is_basic_closure = text_starts_with(name, BASIC_CLOSURE) && !is_shared_holder(name);

	if (text_starts_with(name, "<>c__DisplayClass") || (is_basic_closure && strchr(name, '-')))
		*ret = GENERATED_CLOSURE;
	else if (text_starts_with(name, "<>c__") || is_basic_closure)
		*ret = GENERATED_LAMBDA_CACHE;
	else if (text_starts_with(name, BASIC_STATE_MACHINE) ||
		 (suffix[0] == 'd' && (suffix[1] == '\0' || suffix[1] == '_' || suffix[1] == '`')))
		*ret = GENERATED_STATE_MACHINE;
	else
		return false;
	return true;
}

struct span local_function_name(const char *name)
{
	struct span rest = span_of_text(generated_suffix(name));
	struct fsharp_name function;

	if (split_fsharp_name(name, &function))
		return function.binding;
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

static bool is_generated_type(const char *name)
{
	return name[0] == '<' || text_starts_with(name, BASIC_CLOSURE) ||
	       text_starts_with(name, BASIC_STATE_MACHINE);
}

/* The nearest type, from this one outward, that the programmer wrote. */
static uint32_t source_type_of(const struct metadata *md, uint32_t type)
{
	for (unsigned depth = 0; depth < TYPE_NESTING_MAX; depth++) {
		struct type_label label = metadata_type_label(md, type);

		if (!label.enclosing || !is_generated_type(label.name))
			break;
		type = label.enclosing;
	}
	return type;
}

bool generated_take_step(struct generated_methods *generated)
{
	return ++generated->steps < STEPS_MAX;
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
	record->language = numbered_name[0] == '<' ? LANGUAGE_CSHARP : LANGUAGE_BASIC;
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
	for (uint32_t method = methods.first;
	     method < methods.end && generated_take_step(search->generated); method++) {
		if (!kind_of_method(metadata_string(search->md, method, COL_METHOD_NAME),
				    &own_kind))
			claim_method(search, method, kind, referrer, type_name);
	}
}

/* Generic code refers even to its own methods by name. Generated names are unique in a type. */
uint32_t generated_find_definition(struct generated_methods *generated, const struct member *member)
{
	const struct metadata *md = &generated->assembly->metadata;
	struct token_range methods = metadata_list(md, member->type, COL_TYPE_METHODS);

	if (token_table(member->token) == TABLE_METHOD_DEF)
		return member->token;
	for (uint32_t method = methods.first;
	     method < methods.end && generated_take_step(generated); method++) {
		if (text_equal(metadata_string(md, method, COL_METHOD_NAME), member->name))
			return method;
	}
	return 0;
}

/* Fields count, because an async method names its state machine only by setting them. */
void generated_visit_references(struct generated_methods *generated, uint32_t method,
				void (*visit)(void *context, uint32_t method,
					      const struct member *member),
				void *context)
{
	struct il_instruction instruction;
	struct il_body body;
	struct member member;

	if (!assembly_method_body(generated->assembly, method, &body))
		return;
	for (uint32_t at = 0;
	     generated_take_step(generated) && il_decode(body.code, at, &instruction);
	     at = instruction.next) {
		enum il_operand operand = instruction.info->operand;

		if ((operand == OPERAND_METHOD || operand == OPERAND_FIELD) &&
		    metadata_member(&generated->assembly->metadata, instruction.token, &member) &&
		    token_table(member.type) == TABLE_TYPE_DEF)
			visit(context, method, &member);
	}
}

static void follow_reference(void *context, uint32_t referrer, const struct member *member)
{
	struct search *search = context;
	enum generated_kind method_kind;
	enum generated_kind type_kind = GENERATED_CLOSURE;
	bool generated_type =
		kind_of_type(metadata_string(search->md, member->type, COL_TYPE_NAME), &type_kind);
	bool generated_method = token_table(member->token) != TABLE_FIELD &&
				kind_of_method(member->name, &method_kind);

	if ((!generated_type && !generated_method) ||
	    source_type_of(search->md, member->type) != search->source_type)
		return;
	if (generated_type && member->type != search->source_type)
		claim_type(search, member->type, type_kind, referrer);

	uint32_t method =
		generated_method ? generated_find_definition(search->generated, member) : 0;
	if (method)
		claim_method(search, method, method_kind, referrer, member->name);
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

	for (uint32_t method = methods.first;
	     method < methods.end && generated_take_step(generated); method++) {
		if (kind_of_method(metadata_string(md, method, COL_METHOD_NAME), &kind))
			continue;
		search.owner = method;
		search.n_claims = 0;
		generated_visit_references(generated, method, follow_reference, &search);
		for (size_t i = 0; i < search.n_claims; i++)
			generated_visit_references(generated, search.claims[i].method,
						   follow_reference, &search);
		number_claims(search.claims, search.n_claims);
	}
	free(search.claims);
}

static bool has_name_with(const struct metadata *md, const char *text)
{
	return md->strings.size > 0 &&
	       memmem(md->strings.data, md->strings.size, text, strlen(text));
}

struct generated_methods generated_methods_of(const struct assembly *assembly)
{
	const struct metadata *md = &assembly->metadata;

	return (struct generated_methods){
		.assembly = assembly,
		.is_csharp_only = !has_name_with(md, "@") && !has_name_with(md, BASIC_LAMBDA) &&
				  !has_name_with(md, BASIC_CLOSURE) &&
				  !has_name_with(md, BASIC_STATE_MACHINE),
	};
}

const struct generated_method *generated_methods_find(struct generated_methods *generated,
						      uint32_t method)
{
	const struct metadata *md = &generated->assembly->metadata;
	uint32_t type = metadata_declaring_type(md, method);
	uint32_t source_type = source_type_of(md, type);
	enum generated_kind kind;
	bool added;

	if (!generated->is_csharp_only && fsharp_is_generated(md, method)) {
		if (!generated->has_read_fsharp)
			fsharp_find_owners(generated);
		generated->has_read_fsharp = true;
		return map_find_id(&generated->methods, method);
	}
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
