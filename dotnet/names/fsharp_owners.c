#include "dotnet/names/fsharp_owners.h"

#include "common/text.h"
#include "dotnet/names/stable.h"

#define METHOD_ATTR_SPECIAL_NAME 0x800

/* A closure's type or an inner function, with the methods that reach it, directly or not. */
struct piece {
	uint32_t token; /* a TypeDef or a MethodDef */
	struct fsharp_name name;
	uint32_t module; /* the type that holds it */
	uint32_t users;
	uint32_t last_user;
	uint32_t neighbours; /* the users in `module`, or in a type within that */
	uint32_t first_neighbour;
	bool has_nested_user; /* a neighbour is in a type within `module` */
	uint32_t first_direct_user;

	uint32_t owner; /* 0 if unknown */
};

struct search {
	struct generated_methods *generated;
	const struct metadata *md;
	struct map pieces; /* by token */
	uint32_t user;
	struct piece **list; /* those that `user` reaches; in the end, all that have an owner */
	size_t count;
	size_t capacity;
};

static bool is_closure(const struct metadata *md, uint32_t type, struct fsharp_name *ret)
{
	return split_fsharp_name(metadata_string(md, type, COL_TYPE_NAME), ret);
}

/* F# gives such names also to the getters of hidden values, and to a class's `let` function that
 * has the name of a member. */
static bool is_inner_function(const struct metadata *md, uint32_t method, struct fsharp_name *ret)
{
	uint32_t flags = metadata_number(md, method, COL_METHOD_FLAGS);

	return (flags & METHOD_ATTR_STATIC) && !(flags & METHOD_ATTR_SPECIAL_NAME) &&
	       split_fsharp_name(metadata_string(md, method, COL_METHOD_NAME), ret);
}

bool fsharp_is_generated(const struct metadata *md, uint32_t method)
{
	struct fsharp_name name;

	return is_inner_function(md, method, &name) ||
	       is_closure(md, metadata_declaring_type(md, method), &name);
}

/* The code that computes a file's values, main@ for example, is no function of the source. */
static bool is_start_up_code(const struct metadata *md, uint32_t method)
{
	struct type_label type = metadata_type_label(md, metadata_declaring_type(md, method));

	return text_ends_with(metadata_string(md, method, COL_METHOD_NAME), "@") ||
	       text_starts_with(type.name_space, "<StartupCode$");
}

static bool is_within(const struct metadata *md, uint32_t type, uint32_t outer)
{
	for (unsigned depth = 0; type && type != outer && depth < TYPE_NESTING_MAX; depth++)
		type = metadata_type_label(md, type).enclosing;
	return type && type == outer;
}

static void count_user(struct search *search, struct piece *piece)
{
	uint32_t type = metadata_declaring_type(search->md, search->user);

	piece->users++;
	piece->last_user = search->user;
	if (!is_within(search->md, type, piece->module) ||
	    is_start_up_code(search->md, search->user))
		return;
	if (piece->neighbours++ == 0)
		piece->first_neighbour = search->user;
	piece->has_nested_user |= type != piece->module;
}

static void reach(struct search *search, uint32_t referrer, struct piece found)
{
	bool added;
	struct piece *piece = map_ensure_id(&search->pieces, found.token, sizeof(*piece), &added);

	if (added)
		*piece = found;
	if (referrer == search->user && !piece->first_direct_user)
		piece->first_direct_user = referrer;
	if (piece->last_user == search->user)
		return;
	count_user(search, piece);
	ARRAY_APPEND(search->list, search->count, search->capacity, piece);
}

static void follow_reference(void *context, uint32_t referrer, const struct member *member)
{
	struct search *search = context;
	struct piece piece = { .token = member->type, .module = member->type };

	if (is_closure(search->md, member->type, &piece.name)) {
		piece.module = metadata_type_label(search->md, member->type).enclosing;
		reach(search, referrer, piece);
	} else if (token_table(member->token) != TABLE_FIELD && strchr(member->name, '@')) {
		piece.token = generated_find_definition(search->generated, member);
		if (is_inner_function(search->md, piece.token, &piece.name))
			reach(search, referrer, piece);
	}
}

static struct token_range methods_of(const struct metadata *md, const struct piece *piece)
{
	if (token_table(piece->token) == TABLE_TYPE_DEF)
		return metadata_list(md, piece->token, COL_TYPE_METHODS);
	return (struct token_range){ piece->token, piece->token + 1 };
}

static void search_from(struct search *search, uint32_t user)
{
	search->user = user;
	search->count = 0;
	generated_visit_references(search->generated, user, follow_reference, search);
	for (size_t i = 0; i < search->count; i++) {
		struct token_range methods = methods_of(search->md, search->list[i]);

		for (uint32_t method = methods.first;
		     method < methods.end && generated_take_step(search->generated); method++)
			generated_visit_references(search->generated, method, follow_reference,
						   search);
	}
}

/*
 * When F# inlines a function, its callers come to use its inner functions too. But a piece stands
 * in its owner's module, and only what is defined earlier can be inlined. Tokens give that order
 * only within one type.
 */
static uint32_t owner_of(const struct metadata *md, const struct piece *piece)
{
	if (piece->users == 1)
		return is_start_up_code(md, piece->last_user) ? 0 : piece->last_user;
	return piece->neighbours > 1 && piece->has_nested_user ? 0 : piece->first_neighbour;
}

static bool is_named(const struct metadata *md, uint32_t method, const char *name)
{
	return text_equal(metadata_string(md, method, COL_METHOD_NAME), name);
}

/* Of `task { }` or `seq { }`, as opposed to an object expression that has a MoveNext. */
static bool is_state_machine(const struct metadata *md, const struct piece *piece)
{
	struct token_range methods = methods_of(md, piece);

	for (uint32_t method = methods.first; method < methods.end; method++)
		if (is_named(md, method, "get_ResumptionPoint") ||
		    is_named(md, method, FSHARP_SEQUENCE_STEP))
			return true;
	return false;
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = *(struct piece *const *)left;
	const struct piece *b = *(struct piece *const *)right;

	return COMPARE(a->owner, b->owner) ?: COMPARE(a->name.line, b->name.line)
		       ?: COMPARE(a->token, b->token);
}

/* How many pieces of each sort one owner has had so far. */
struct numbering {
	uint32_t owner;
	bool has_state_machine;
	uint32_t closures;
	struct map functions; /* by name */
};

/* The first `task { }` or `seq { }` that a function itself starts is its state machine. */
static struct generated_method number_piece(const struct metadata *md, const struct piece *piece,
					    struct numbering *numbering)
{
	struct generated_method record = { .owner = piece->owner,
					   .kickoff = piece->owner,
					   .language = LANGUAGE_FSHARP };

	if (token_table(piece->token) == TABLE_METHOD_DEF) {
		uint32_t *count = map_ensure(&numbering->functions, piece->name.binding.data,
					     piece->name.binding.size, sizeof(*count), NULL);

		record.kind = GENERATED_LOCAL_FUNCTION;
		record.order = ++*count;
	} else if (!numbering->has_state_machine && piece->first_direct_user == piece->owner &&
		   is_state_machine(md, piece)) {
		numbering->has_state_machine = true;
		record.kind = GENERATED_STATE_MACHINE;
	} else {
		record.kind = GENERATED_CLOSURE;
		record.order = ++numbering->closures;
	}
	return record;
}

static void claim_methods(struct search *search, const struct piece *piece,
			  struct generated_method record)
{
	struct token_range methods = methods_of(search->md, piece);

	for (uint32_t method = methods.first;
	     method < methods.end && generated_take_step(search->generated); method++) {
		struct generated_method *claim =
			map_ensure_id(&search->generated->methods, method, sizeof(*claim), NULL);

		*claim = record;
		if (record.kind == GENERATED_CLOSURE && is_named(search->md, method, "Invoke"))
			claim->kind = GENERATED_LAMBDA;
	}
}

static void claim_pieces(struct search *search)
{
	struct numbering numbering = { 0 };

	search->count = 0;
	MAP_FOREACH (struct piece, piece, &search->pieces) {
		piece->owner = owner_of(search->md, piece);
		if (piece->owner)
			ARRAY_APPEND(search->list, search->count, search->capacity, piece);
	}
	if (search->count > 1)
		qsort(search->list, search->count, sizeof(struct piece *), compare_pieces);
	for (size_t i = 0; i < search->count; i++) {
		const struct piece *piece = search->list[i];

		if (piece->owner != numbering.owner) {
			map_free(&numbering.functions);
			numbering = (struct numbering){ .owner = piece->owner };
		}
		claim_methods(search, piece, number_piece(search->md, piece, &numbering));
	}
	map_free(&numbering.functions);
}

void fsharp_find_owners(struct generated_methods *generated)
{
	struct search search = { .generated = generated, .md = &generated->assembly->metadata };
	struct token_range methods = metadata_all(search.md, TABLE_METHOD_DEF);

	for (uint32_t method = methods.first; method < methods.end; method++)
		if (!fsharp_is_generated(search.md, method))
			search_from(&search, method);
	/* A search that was cut short may have missed users. */
	if (generated_take_step(generated))
		claim_pieces(&search);
	free(search.list);
	map_free(&search.pieces);
}
