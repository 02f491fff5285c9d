#include "collector/placing/term.h"

#include "collector/placing/runtime_names.h"
#include "dotnet/names/method_name.h"

/* Substitution can double a term at each level of inlining. A larger one becomes unknown. */
#define TERM_SIZE_MAX 512
#define TEXT_DEPTH_MAX 64
#define ARRAY_NAME "[]"

/* No name starts with a zero byte, so these keys differ from those of named terms. */
struct composite_key {
	uint8_t zero;
	uint8_t kind;
	uint16_t count;
	uint32_t number;
	const struct term *generic;
	const struct term *arguments[TERM_ARGUMENTS_MAX];
};

static struct term *new_term(struct domain *domain, enum term_kind kind, size_t count)
{
	struct term *term =
		arena_alloc(&domain->arena, sizeof(*term) + count * sizeof(struct term *));

	term->kind = kind;
	term->generic = term;
	term->size = 1;
	term->count = (uint32_t)count;
	return term;
}

struct term *term_named(struct domain *domain, const char *name)
{
	void **slot = memo_slot(&domain->terms, name, strlen(name));

	if (*slot)
		return *slot;
	struct term *term = *slot = new_term(domain, TERM_NAMED, 0);

	term->name = arena_strdup(&domain->arena, name);
	term->has_canon = strcmp(name, "System.__Canon") == 0;
	return term;
}

struct term *term_canon(struct domain *domain)
{
	if (!domain->canon) {
		domain->canon = term_named(domain, "System.__Canon");
		domain->canon->element = ELEMENT_CLASS;
	}
	return domain->canon;
}

static void **find_slot(struct domain *domain, const struct composite_key *key)
{
	size_t size = offsetof(struct composite_key, arguments) + key->count * sizeof(void *);

	return memo_slot(&domain->terms, key, size);
}

struct term *term_variable(struct domain *domain, enum term_kind kind, uint32_t number)
{
	struct composite_key key = { .kind = (uint8_t)kind, .number = number };
	void **slot = find_slot(domain, &key);

	if (*slot)
		return *slot;
	struct term *term = *slot = new_term(domain, kind, 0);

	term->number = number;
	term->open = kind == TERM_TYPE_PARAMETER || kind == TERM_METHOD_PARAMETER;
	term->vague = !term->open;
	return term;
}

static struct term *unknown(struct domain *domain)
{
	return term_variable(domain, TERM_UNKNOWN, 0);
}

/* A list if `generic` is NULL. */
static struct term *compose(struct domain *domain, struct term *generic, struct term *const *items,
			    size_t count)
{
	struct composite_key key;
	uint32_t size = 1;

	if (count > TERM_ARGUMENTS_MAX || (generic && generic->kind != TERM_NAMED))
		return unknown(domain);
	memset(&key, 0, offsetof(struct composite_key, arguments));
	key.kind = generic ? TERM_NAMED : TERM_LIST;
	key.count = (uint16_t)count;
	key.generic = generic;
	for (size_t i = 0; i < count; i++) {
		key.arguments[i] = items[i];
		size += items[i]->size;
	}
	if (size > TERM_SIZE_MAX)
		return unknown(domain);
	void **slot = find_slot(domain, &key);

	if (*slot)
		return *slot;
	struct term *term = *slot = new_term(domain, key.kind, count);

	term->generic = generic ? generic->generic : term;
	term->size = size;
	for (size_t i = 0; i < count; i++) {
		term->arguments[i] = items[i];
		term->open |= items[i]->open;
		term->vague |= items[i]->vague;
		term->has_canon |= items[i]->has_canon;
	}
	return term;
}

struct term *term_list(struct domain *domain, struct term *const *items, size_t count)
{
	return compose(domain, NULL, items, count);
}

static struct term *with_arguments(struct domain *domain, const struct term *model,
				   struct term *const *items)
{
	return compose(domain, model->kind == TERM_LIST ? NULL : model->generic, items,
		       model->count);
}

static struct term *of_named_token(struct domain *domain, struct module *module, uint32_t token)
{
	bool named = token_table(token) == TABLE_TYPE_DEF || token_table(token) == TABLE_TYPE_REF;
	struct type_slot *slot = named ? domain_type_slot(domain, module, token) : NULL;

	if (!slot)
		return unknown(domain);
	if (!slot->term) {
		buffer_clear(&domain->text);
		runtime_type_name(module_metadata(module), token, &domain->text);
		slot->term = term_named(domain, buffer_text(&domain->text));
		if (!slot->term->module) {
			slot->term->module = module;
			slot->term->token = token;
		}
	}
	return slot->term;
}

struct term *term_of_token(struct domain *domain, struct module *module, uint32_t token)
{
	if (token_table(token) != TABLE_TYPE_SPEC)
		return of_named_token(domain, module, token);
	void **slot = domain_slot(domain, module, token);
	struct span blob = metadata_blob(module_metadata(module), token, COL_TYPE_SPEC_SIGNATURE);
	struct sig_type type;

	if (slot && !*slot && signature_parse_type(blob, &domain->scratch, &type))
		*slot = term_of_signature(domain, module, &type);
	return slot && *slot ? *slot : unknown(domain);
}

static struct term *with_element(struct term *term, enum element_type element)
{
	/* A primitive's own code says more than VALUETYPE. */
	if (term->kind == TERM_NAMED && (!term->element || term->element == ELEMENT_VALUETYPE))
		term->element = element;
	return term;
}

static struct term *of_element(struct domain *domain, enum element_type element)
{
	const char *name = element < ELEMENT_CODES ? element_type_name(element) : NULL;

	if (!name)
		return unknown(domain);
	if (!domain->elements[element]) {
		bool reference = element == ELEMENT_STRING || element == ELEMENT_OBJECT;
		AUTO_FREE char *full_name = xasprintf("System.%s", name);

		domain->elements[element] = with_element(term_named(domain, full_name),
							 reference ? ELEMENT_CLASS : element);
	}
	return domain->elements[element];
}

static struct term *compose_signatures(struct domain *domain, struct module *module,
				       struct term *generic, struct sig_list list)
{
	struct term *items[TERM_ARGUMENTS_MAX];

	for (uint32_t i = 0; i < list.count && i < TERM_ARGUMENTS_MAX; i++)
		items[i] = term_of_signature(domain, module, &list.types[i]);
	return compose(domain, generic, items, list.count);
}

struct term *term_of_signatures(struct domain *domain, struct module *module, struct sig_list list)
{
	return compose_signatures(domain, module, NULL, list);
}

struct term *term_of_signature(struct domain *domain, struct module *module,
			       const struct sig_type *type)
{
	switch (type->kind) {
	case ELEMENT_VALUETYPE:
	case ELEMENT_CLASS:
		return with_element(of_named_token(domain, module, type->token), type->kind);
	case ELEMENT_GENERICINST:
		return compose_signatures(domain, module,
					  term_of_signature(domain, module, type->element),
					  type->arguments);
	case ELEMENT_SZARRAY:
	case ELEMENT_ARRAY:
		return with_element(term_named(domain, ARRAY_NAME), ELEMENT_CLASS);
	case ELEMENT_VAR:
		return term_variable(domain, TERM_TYPE_PARAMETER, type->number);
	case ELEMENT_MVAR:
		return term_variable(domain, TERM_METHOD_PARAMETER, type->number);
	default:
		return of_element(domain, type->kind);
	}
}

/* Reads a name up to its arguments. A backslash makes the next character part of the name. */
static struct term *parse_name(struct domain *domain, const char **text)
{
	const char *at = *text;

	buffer_clear(&domain->text);
	for (;;) {
		size_t plain = strcspn(at, "[],\\");

		buffer_add(&domain->text, at, plain);
		at += plain;
		if (at[0] != '\\' || at[1] == '\0')
			break;
		buffer_add_char(&domain->text, at[1]);
		at += 2;
	}
	*text = at;
	return term_named(domain, buffer_text(&domain->text));
}

static bool starts_array(const char *text)
{
	return text[0] == '[' && (text[1] == ']' || text[1] == ',' || text[1] == '*');
}

static struct term *parse_term(struct domain *domain, const char **text, unsigned depth)
{
	struct term *items[TERM_ARGUMENTS_MAX];
	struct term *term = parse_name(domain, text);
	size_t count = 0;

	if (**text == '[' && !starts_array(*text) && depth < TEXT_DEPTH_MAX) {
		do {
			++*text;
			items[count++] = parse_term(domain, text, depth + 1);
		} while (**text == ',' && count < TERM_ARGUMENTS_MAX);
		if (**text != ']')
			return term;
		++*text;
		struct term *whole = compose(domain, term, items, count);

		term = whole->kind == TERM_NAMED || depth > 0 ? whole : term;
	}
	while (starts_array(*text)) {
		*text += strcspn(*text, "]");
		*text += **text == ']';
		term = with_element(term_named(domain, ARRAY_NAME), ELEMENT_CLASS);
	}
	return term;
}

struct term *term_of_text(struct domain *domain, const char *text)
{
	return parse_term(domain, &text, 0);
}

struct term *term_substitute(struct domain *domain, struct term *term,
			     struct generic_context context)
{
	struct term *items[TERM_ARGUMENTS_MAX];

	if (!term || !term->open)
		return term;
	if (term->count == 0) {
		const struct term *source =
			term->kind == TERM_TYPE_PARAMETER ? context.type : context.method;

		return source && term->number < source->count ? source->arguments[term->number]
							      : unknown(domain);
	}
	for (uint32_t i = 0; i < term->count; i++)
		items[i] = term_substitute(domain, term->arguments[i], context);
	return with_arguments(domain, term, items);
}

struct term *term_shared(struct domain *domain, struct term *term)
{
	struct term *items[TERM_ARGUMENTS_MAX];

	if (!term || term->count == 0)
		return term;
	if (term->shared)
		return term->shared;
	for (uint32_t i = 0; i < term->count; i++) {
		struct term *argument = term->arguments[i];

		items[i] = argument->generic->element == ELEMENT_CLASS
				   ? term_canon(domain)
				   : term_shared(domain, argument);
	}
	term->shared = with_arguments(domain, term, items);
	return term->shared;
}

bool term_fits(const struct term *pattern, struct term *actual, struct term **root_arguments)
{
	if (pattern->kind == TERM_ROOT_ARGUMENT && root_arguments && !actual->vague &&
	    !root_arguments[pattern->number])
		root_arguments[pattern->number] = actual;
	if (pattern == actual || (pattern->kind != TERM_NAMED && pattern->kind != TERM_LIST) ||
	    actual->kind == TERM_UNKNOWN)
		return true;
	if (pattern->kind != actual->kind || pattern->count != actual->count ||
	    (pattern->kind == TERM_NAMED && pattern->generic != actual->generic))
		return false;
	for (uint32_t i = 0; i < pattern->count; i++) {
		if (!term_fits(pattern->arguments[i], actual->arguments[i], root_arguments))
			return false;
	}
	return true;
}

static void print_arguments(const struct term *term, struct buffer *out)
{
	for (uint32_t i = 0; i < term->count; i++) {
		const struct term *argument = term->arguments[i];

		buffer_add_char(out, i == 0 ? '[' : ',');
		for (const char *at = argument->kind == TERM_NAMED ? argument->generic->name : "?";
		     *at; at++) {
			if (strchr("[],\\", *at))
				buffer_add_char(out, '\\');
			buffer_add_char(out, *at);
		}
		print_arguments(argument, out);
	}
	if (term->count > 0)
		buffer_add_char(out, ']');
}

static const char *arguments_text(struct domain *domain, struct term *term)
{
	if (!term->text && term->count > 0) {
		buffer_clear(&domain->text);
		buffer_add_char(&domain->text, 'T');
		print_arguments(term, &domain->text);
		const char *text =
			method_name_event_arguments(buffer_text(&domain->text), &domain->scratch);

		term->text = domain_intern(domain, text ? text : "?");
	}
	return term->text;
}

const char *term_arguments_text(struct domain *domain, struct generic_context context)
{
	const char *of_type = context.type ? arguments_text(domain, context.type) : NULL;
	const char *of_method = context.method ? arguments_text(domain, context.method) : NULL;

	if (!of_type || !of_method)
		return of_type ? of_type : of_method;
	return domain_intern(domain, arena_printf(&domain->scratch, "%s, %s", of_type, of_method));
}
