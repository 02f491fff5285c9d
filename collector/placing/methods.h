/* Methods and fields, and what the tokens of instructions mean. */
#pragma once

#include "collector/placing/types.h"
#include "dotnet/names/function_pointer.h"

struct method {
	struct code_method public;
	struct type *type; /* NULL unless it is defined */
	struct term *type_term;
	const char *name;
	uint64_t name_hash;
	uint64_t signature_hash; /* of the runtime's notation */
	uint64_t omitted_hash;	 /* of what that notation leaves out */
	/*
	 * From .NET 11 a method that returns a task has an async variant, which an await calls, and
	 * which events name with the task's result in place of the task. 0 for other methods.
	 */
	uint64_t variant_hash;
	struct sig_shape shape;
	uint16_t flags;		       /* METHOD_ATTR_* */
	uint16_t implementation_flags; /* METHOD_IMPL_* */
	bool is_intrinsic;
	struct term *result;
	struct term *parameters; /* a list, without `this` */
	struct body *body;	 /* see body_of */
	struct operand *operand; /* its MethodDef as an operand */
	const struct rule *rule; /* see intrinsics.c */
	void *plan;		 /* with no type arguments and no known values */
	/* The MethodImpl rows from the first to the last that have it as their body. See match.c.
	 */
	struct token_range implementations;
	bool has_implementations; /* they have been looked for */
	uint32_t mark;
	uint32_t marked_calls;
};

/* A call's token. The context is in the calling method's parameters, the result in the target's. */
struct operand {
	struct method *target;
	struct generic_context context; /* `type` is NULL if the target is inherited */
	struct sig_shape shape;
	struct term *result;
};

struct field_use {
	const char *name;
	struct term *owner;
	struct term *type; /* in the using method's parameters */
	bool is_static_readonly;
};

static inline struct method *method_of(struct code_method *method)
{
	return (struct method *)method;
}

static inline bool method_is_defined(const struct method *method)
{
	return method->public.origin == METHOD_DEFINED;
}

/* Its IL is that of its async variant. As it is declared, it is a thunk. */
static inline bool method_is_async(const struct method *method)
{
	return method->variant_hash && method->implementation_flags & METHOD_IMPL_ASYNC;
}

static inline bool method_is_overridable(const struct method *method)
{
	return method->type && !method->type->is_sealed &&
	       (method->flags & (METHOD_ATTR_VIRTUAL | METHOD_ATTR_FINAL)) == METHOD_ATTR_VIRTUAL;
}

/* NULL if the read module has no such MethodDef. */
struct method *method_of_token(struct domain *domain, struct module *module, uint32_t token);
/* A method known only by these texts. */
struct method *method_of_texts(struct domain *domain, const char *type, const char *name,
			       const char *signature) NEVER_NULL;
/*
 * One of the type's own methods. `omitted_hash` may be NULL, and then any overload fits, and so
 * does an async variant.
 */
struct method *method_in_type(struct domain *domain, const struct type *type, const char *name,
			      uint64_t signature_hash, const uint64_t *omitted_hash);

/* Of a MethodDef, MemberRef, MethodSpec, or calli's StandAloneSig. NULL if it is damaged. */
const struct operand *operand_of_token(struct domain *domain, struct module *module,
				       uint32_t token);
/* Of a Field or MemberRef. NULL if it is damaged. */
const struct field_use *field_of_token(struct domain *domain, struct module *module,
				       uint32_t token);
