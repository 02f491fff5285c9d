#include "collector/placing/intrinsics.h"

#include "collector/placing/body.h"

struct intrinsic_call {
	struct domain *domain;
	struct generic_context context;
	const struct value *arguments;
};

struct rule {
	const char *type;
	const char *name;
	size_t argument_count;
	struct value (*fold)(const struct intrinsic_call *call);
};

static struct value maybe_constant(void)
{
	return value_of_kind(VALUE_MAYBE_CONSTANT);
}

static struct value of_answer(enum answer answer)
{
	return answer == ANSWER_UNKNOWN ? maybe_constant() : value_constant(answer == ANSWER_YES);
}

struct value fold_sizeof(const struct term *type)
{
	static const uint8_t sizes[] = {
		[ELEMENT_BOOLEAN] = 1, [ELEMENT_CHAR] = 2, [ELEMENT_I1] = 1, [ELEMENT_U1] = 1,
		[ELEMENT_I2] = 2,      [ELEMENT_U2] = 2,   [ELEMENT_I4] = 4, [ELEMENT_U4] = 4,
		[ELEMENT_I8] = 8,      [ELEMENT_U8] = 8,   [ELEMENT_R4] = 4, [ELEMENT_R8] = 8,
	};
	enum element_type element = term_primitive(type);

	return element && element < ARRAY_LENGTH(sizes) ? value_constant(sizes[element])
							: maybe_constant();
}

struct value fold_box(struct domain *domain, struct term *type, struct value operand)
{
	enum answer is_value = term_is_value_type(domain, type);

	if (is_value == ANSWER_NO)
		return operand;
	if (is_value == ANSWER_UNKNOWN)
		return (struct value){ .kind = VALUE_MAYBE_CONSTANT, .type = type };
	if (term_is(type, "System.Nullable`1"))
		return value_of_kind(VALUE_VARIABLE);
	return (struct value){ .kind = VALUE_BOXED, .exact = true, .type = type };
}

static enum answer same_type(struct domain *domain, struct term *a, struct term *b)
{
	if (a->kind != TERM_NAMED || b->kind != TERM_NAMED)
		return ANSWER_UNKNOWN;
	if (a == term_canon(domain) || b == term_canon(domain)) {
		bool other_is_value = term_is_value_type(domain, a) == ANSWER_YES ||
				      term_is_value_type(domain, b) == ANSWER_YES;

		return other_is_value ? ANSWER_NO : ANSWER_UNKNOWN;
	}
	if (a->generic != b->generic)
		return ANSWER_NO;
	if (a->has_canon || b->has_canon || a->vague || b->vague || term_is(a, "[]"))
		return ANSWER_UNKNOWN;
	return answer_of(a == b);
}

static enum answer boxed_is(struct domain *domain, struct term *boxed, struct term *wanted)
{
	if (term_is(wanted, "System.Nullable`1"))
		return ANSWER_UNKNOWN;
	if (term_is_value_type(domain, wanted) == ANSWER_YES)
		return same_type(domain, boxed, wanted);
	const struct type *type = term_definition(domain, boxed);
	const struct type *ancestor = term_definition(domain, wanted);

	if (!type || !ancestor || wanted == term_canon(domain))
		return ANSWER_UNKNOWN;
	if (!type_inherits(domain, type, ancestor))
		return ANSWER_NO;
	return wanted->count == 0 ? ANSWER_YES : ANSWER_UNKNOWN;
}

struct value fold_isinst(struct domain *domain, struct term *type, struct value operand)
{
	if (operand.kind == VALUE_CONSTANT)
		return operand;
	if (operand.kind == VALUE_BOXED) {
		enum answer answer = boxed_is(domain, operand.type, type);

		return answer == ANSWER_YES ? operand : of_answer(answer);
	}
	bool may_fold = value_may_fold(operand) || operand.exact;

	operand = value_stored(operand);
	operand.kind = may_fold ? VALUE_MAYBE_CONSTANT : VALUE_VARIABLE;
	if (!operand.exact)
		operand.type = type;
	return operand;
}

static struct value type_from_handle(const struct intrinsic_call *call)
{
	if (call->arguments[0].kind != VALUE_TYPE_HANDLE)
		return value_of_kind(VALUE_VARIABLE);
	return (struct value){ .kind = VALUE_TYPE, .exact = true, .type = call->arguments[0].type };
}

static struct value type_of_object(const struct intrinsic_call *call)
{
	struct value object = call->arguments[0];

	if (object.kind == VALUE_BOXED)
		return (struct value){ .kind = VALUE_TYPE, .exact = true, .type = object.type };
	/* The JIT may know the class of an argument, or that the declared class is sealed. */
	return (struct value){ .kind = VALUE_MAYBE_CONSTANT, .exact = true };
}

static struct value types_equal(const struct intrinsic_call *call)
{
	struct value left = call->arguments[0];
	struct value right = call->arguments[1];

	if (left.kind == VALUE_TYPE && right.kind == VALUE_TYPE)
		return of_answer(same_type(call->domain, left.type, right.type));
	return value_may_fold(left) && value_may_fold(right) ? maybe_constant()
							     : value_of_kind(VALUE_LATE);
}

static struct value types_differ(const struct intrinsic_call *call)
{
	return value_binary(IL_CEQ, types_equal(call), value_constant(0));
}

static struct value is_value_type(const struct intrinsic_call *call)
{
	struct value type = call->arguments[0];

	if (type.kind == VALUE_TYPE)
		return of_answer(term_is_value_type(call->domain, type.type));
	return value_may_fold(type) ? maybe_constant() : value_of_kind(VALUE_LATE);
}

static struct value size_of_argument(const struct intrinsic_call *call)
{
	const struct term *arguments = call->context.method;

	return arguments && arguments->count == 1 ? fold_sizeof(arguments->arguments[0])
						  : maybe_constant();
}

static struct value is_known_constant(const struct intrinsic_call *call)
{
	struct value value = call->arguments[0];

	if (value.kind == VALUE_CONSTANT || value.kind == VALUE_LITERAL)
		return value_constant(1);
	/* Otherwise the JIT asks again after inlining, and imports both branches. */
	return value_may_fold(value) ? maybe_constant() : value_of_kind(VALUE_VARIABLE);
}

static struct value string_length(const struct intrinsic_call *call)
{
	struct value text = call->arguments[0];

	if (text.kind == VALUE_LITERAL)
		return value_constant(text.number);
	return value_may_fold(text) ? maybe_constant() : value_of_kind(VALUE_VARIABLE);
}

/* On every processor that the runtime supports, unless its settings say otherwise. */
static struct value always_true(const struct intrinsic_call *call)
{
	(void)call;
	return value_constant(1);
}

static const struct rule rules[] = {
	{ "System.Runtime.Intrinsics.Vector128", "get_IsHardwareAccelerated", 0, always_true },
	{ "System.Type", "GetTypeFromHandle", 1, type_from_handle },
	{ "System.Type", "op_Equality", 2, types_equal },
	{ "System.Type", "op_Inequality", 2, types_differ },
	{ "System.Type", "get_IsValueType", 1, is_value_type },
	{ "System.Object", "GetType", 1, type_of_object },
	{ "System.String", "get_Length", 1, string_length },
	{ "System.Runtime.CompilerServices.Unsafe", "SizeOf", 0, size_of_argument },
	{ "System.Runtime.CompilerServices.RuntimeHelpers", "IsKnownConstant", 1,
	  is_known_constant },
};

static const struct rule *rule_of(struct method *method)
{
	static const struct rule none = { 0 };

	for (size_t i = 0; !method->rule && i < ARRAY_LENGTH(rules); i++) {
		if (strcmp(method->name, rules[i].name) == 0 &&
		    term_is(method->type_term, rules[i].type))
			method->rule = &rules[i];
	}
	if (!method->rule)
		method->rule = &none;
	return method->rule;
}

static bool is_type_or_null(struct value value)
{
	return value.kind == VALUE_TYPE || value.kind == VALUE_CONSTANT;
}

enum answer call_is_silent(struct method *method, const struct value *arguments, size_t count)
{
	if (!method->is_intrinsic)
		return ANSWER_NO;
	const struct rule *rule = rule_of(method);

	/* Two Type objects compare as references if one is known to be the runtime's own. */
	if ((rule->fold == types_equal || rule->fold == types_differ) && count == 2 &&
	    (is_type_or_null(arguments[0]) || is_type_or_null(arguments[1])))
		return ANSWER_YES;
	return ANSWER_UNKNOWN;
}

/* The core library says "return false" for the instruction sets of other processors. */
static bool is_unsupported_hardware(struct domain *domain, struct method *method)
{
	static const uint8_t return_false[] = { IL_LDC_I4_0, IL_RET };

	return strcmp(method->name, "get_IsSupported") == 0 &&
	       span_equal(body_of(domain, method)->il.code,
			  span_of(return_false, sizeof(return_false)));
}

struct value intrinsic_result(struct domain *domain, struct method *method,
			      struct generic_context context, const struct value *arguments,
			      size_t count)
{
	const struct rule *rule = rule_of(method);

	if (rule->fold && rule->argument_count == count)
		return rule->fold(&(struct intrinsic_call){ domain, context, arguments });
	if (is_unsupported_hardware(domain, method))
		return value_constant(0);
	for (size_t i = 0; i < count; i++) {
		if (!value_may_fold(arguments[i]))
			return value_of_kind(VALUE_LATE);
	}
	return maybe_constant();
}
