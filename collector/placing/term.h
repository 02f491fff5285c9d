/*
 * Types with their arguments, from signatures and from events. Terms are interned, so equal types
 * are one pointer. Types of one name in different assemblies count as equal, as they do in events.
 */
#pragma once

#include "collector/placing/domain.h"
#include "dotnet/assembly/signature.h"

#define TERM_ARGUMENTS_MAX 32

enum term_kind {
	TERM_NAMED,
	TERM_LIST, /* a method's type arguments */
	TERM_TYPE_PARAMETER,
	TERM_METHOD_PARAMETER,
	TERM_ROOT_ARGUMENT, /* of a generic root method; its events do not name them */
	TERM_UNKNOWN,
};

struct term {
	enum term_kind kind;
	uint32_t number; /* of a parameter or root argument */
	uint32_t size;	 /* in terms, at any depth */
	bool open;	 /* it holds a parameter */
	bool vague;	 /* it holds a root argument or an unknown */
	bool has_canon;
	struct term *generic; /* the term without arguments; itself if it has none */
	struct term *shared;  /* see term_shared */
	const char *text;     /* of a list, see term_arguments_text */

	/* These are set in `generic` only. */
	const char *name;	   /* System.Collections.Generic.List`1 */
	enum element_type element; /* VALUETYPE, CLASS or a primitive's; 0 if not yet known */
	struct module *module;	   /* with `token`, where it was first seen in metadata */
	uint32_t token;
	size_t modules_known;	 /* their number plus one, when it was last looked up */
	struct type *definition; /* see term_definition */
	uint64_t absent_from;	 /* the bits of the modules that are known not to define it */

	uint32_t count;
	struct term *arguments[];
};

/* What a method's !0 and !!0 mean. Either may be NULL. */
struct generic_context {
	struct term *type;
	struct term *method;
};

struct term *term_named(struct domain *domain, const char *name) NEVER_NULL;
/* System.__Canon, which in shared code stands for any reference type. */
struct term *term_canon(struct domain *domain) NEVER_NULL;
struct term *term_variable(struct domain *domain, enum term_kind kind, uint32_t number) NEVER_NULL;
struct term *term_list(struct domain *domain, struct term *const *items, size_t count) NEVER_NULL;

/* Of a TypeDef, TypeRef or TypeSpec. */
struct term *term_of_token(struct domain *domain, struct module *module, uint32_t token) NEVER_NULL;
struct term *term_of_signature(struct domain *domain, struct module *module,
			       const struct sig_type *type) NEVER_NULL;
struct term *term_of_signatures(struct domain *domain, struct module *module,
				struct sig_list list) NEVER_NULL;
/* Of N.Outer+In`1[System.__Canon]. */
struct term *term_of_text(struct domain *domain, const char *text) NEVER_NULL;

/* These two take and return NULL too. */
struct term *term_substitute(struct domain *domain, struct term *term,
			     struct generic_context context);
/* With __Canon for each reference type among its arguments, as the runtime compiles it. */
struct term *term_shared(struct domain *domain, struct term *term);

/*
 * Whether `pattern` can be `actual`. If `root_arguments` is not NULL, the unset ones among its
 * TERM_ARGUMENTS_MAX items are set to what the pattern's root arguments would have to be.
 */
bool term_fits(const struct term *pattern, struct term *actual, struct term **root_arguments);

/* "int, __Canon", interned; NULL if the context has no arguments. */
const char *term_arguments_text(struct domain *domain, struct generic_context context);

static inline bool term_is(const struct term *term, const char *name)
{
	return term->kind == TERM_NAMED && strcmp(term->generic->name, name) == 0;
}
