/* What the JIT makes of questions about types, and of the core library's intrinsic methods. */
#pragma once

#include "collector/placing/methods.h"
#include "collector/placing/value.h"

/* `arguments` include `this`. */
struct value intrinsic_result(struct domain *domain, struct method *method,
			      struct generic_context context, const struct value *arguments,
			      size_t count);

/* Whether the JIT turns the call into instructions. `count` is 0 if no argument is known. */
enum answer call_is_silent(struct method *method, const struct value *arguments, size_t count);

struct value fold_sizeof(const struct term *type);
struct value fold_box(struct domain *domain, struct term *type, struct value operand);
struct value fold_isinst(struct domain *domain, struct term *type, struct value operand);
