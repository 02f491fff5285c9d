/* Methods and reasons as events name them. Each distinct text is parsed once. */
#pragma once

#include "collector/placing/methods.h"

struct reported_method {
	struct term *type; /* with its arguments */
	const char *name;
	const char *signature;
	uint64_t name_hash;
	uint64_t slot_hash; /* of the name after its last dot: Area, for Shop.IShape.Area */
	uint64_t signature_hash;
	uint32_t parameter_count;
	uint32_t other_calls; /* CALL_* of calls that may reach it under another name */
	bool widened;	      /* see match_widen */
	bool has_this;
	bool nameless;	      /* the JIT calls through a pointer, and names no method */
	bool ambiguous;	      /* several assemblies define such a method */
	bool may_be_unread;   /* so may an assembly that could not be read */
	size_t modules_known; /* their number plus one, when it was last searched for */
	struct method *only;  /* what that search found, unless it was ambiguous */
	const struct module *absent_from;
	struct method *placed; /* what it was when last seen as a root or at a call; or NULL */
};

/* When the JIT gives a reason: as it first sees the call, or when it tries the callee. */
enum reason_stage {
	STAGE_VERDICT,
	STAGE_SCREENING,
	STAGE_EITHER,
};

struct reported_reason {
	const char *text;
	enum reason_stage stage;
	uint32_t call_flags; /* CALL_*, of which a call that it is given for has one */
	bool needs_target;   /* it is about the method that is called, so the JIT had found one */
};

/* `whole` is as in struct event_method_name. */
struct reported_method *reported_method(struct domain *domain, struct span whole) NEVER_NULL;
const struct reported_reason *reported_reason(struct domain *domain, struct span units) NEVER_NULL;

/* Given that the event means this method. */
static inline bool reported_is_variant(const struct reported_method *reported,
				       const struct method *method)
{
	return reported->signature_hash == method->variant_hash;
}

static inline bool reported_is_thunk(const struct reported_method *reported,
				     const struct method *method)
{
	return method_is_async(method) && reported->signature_hash == method->signature_hash;
}

static inline bool reported_is(const struct reported_method *reported, const struct method *method)
{
	return reported->name_hash == method->name_hash &&
	       (reported->signature_hash == method->signature_hash ||
		reported_is_variant(reported, method)) &&
	       reported->type->generic == method->type_term;
}

/*
 * Finds the method by name. Of several, it is the one in `near` (which may be NULL), or else the
 * only one in its folder; failing that, the method is unresolved.
 */
struct method *reported_find(struct domain *domain, struct reported_method *reported,
			     struct module *near) NEVER_NULL;
/* The method as known by its texts alone. */
struct method *reported_unresolved(struct domain *domain,
				   const struct reported_method *reported) NEVER_NULL;
