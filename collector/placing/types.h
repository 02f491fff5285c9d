/* Type definitions, found through references, forwarders and names. */
#pragma once

#include "collector/placing/term.h"

struct type {
	struct module *module;
	uint32_t token; /* TypeDef */
	struct term *term;
	bool is_value;
	bool is_enum;
	bool is_sealed;
	bool is_interface;
	bool is_delegate;
	bool is_intrinsic; /* it, or a type around it, bears the attribute */
};

/* Of a TypeDef, a TypeRef, or a TypeSpec's generic type. NULL if it is out of reach. */
struct type *type_of_token(struct domain *domain, struct module *module, uint32_t token);
struct type *type_base(struct domain *domain, const struct type *type);
/* Whether `type` is `ancestor`, derives from it or implements it, whatever the arguments. */
bool type_inherits(struct domain *domain, const struct type *type, const struct type *ancestor);

/* The definition of a named term in one read module, or NULL. */
struct type *type_in_module(struct domain *domain, struct module *module, const struct term *term);
/* The definition of a term in any module, or NULL. */
struct type *term_definition(struct domain *domain, const struct term *term);

enum answer {
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_UNKNOWN
};

static inline enum answer answer_of(bool truth)
{
	return truth ? ANSWER_YES : ANSWER_NO;
}

enum answer term_is_value_type(struct domain *domain, const struct term *term);
/* ELEMENT_BOOLEAN to ELEMENT_R8, ELEMENT_I or ELEMENT_U; 0 for any other type. */
enum element_type term_primitive(const struct term *term);
