#include "analysis/naming/naming_types.h"

#include <ctype.h>

#define TYPE_DEPTH_MAX 16

struct comparison {
	bool instantiated;
	struct concessions concessions;
	unsigned depth;
};

/* C#'s keywords, then the spellings of IL and of the JIT's listings. */
static const struct {
	const char *keyword;
	const char *name;
} keywords[] = {
	{ "bool", "Boolean" },	  { "byte", "Byte" },	  { "sbyte", "SByte" },
	{ "char", "Char" },	  { "short", "Int16" },	  { "ushort", "UInt16" },
	{ "int", "Int32" },	  { "uint", "UInt32" },	  { "long", "Int64" },
	{ "ulong", "UInt64" },	  { "float", "Single" },  { "double", "Double" },
	{ "decimal", "Decimal" }, { "string", "String" }, { "object", "Object" },
	{ "dynamic", "Object" },  { "nint", "IntPtr" },	  { "nuint", "UIntPtr" },
	{ "void", "Void" },	  { "int8", "SByte" },	  { "uint8", "Byte" },
	{ "ubyte", "Byte" },	  { "wchar", "Char" },	  { "int16", "Int16" },
	{ "uint16", "UInt16" },	  { "int32", "Int32" },	  { "uint32", "UInt32" },
	{ "int64", "Int64" },	  { "uint64", "UInt64" }, { "float32", "Single" },
	{ "float64", "Double" },
};

static bool lists_match(struct slice typed, struct slice stored, struct comparison *comparison);
static bool types_match(struct slice typed, struct slice stored, struct comparison *comparison);

static struct slice without_keyword(struct slice name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(keywords); i++)
		if (slice_is(name, keywords[i].keyword))
			return slice_of(keywords[i].name);
	return name;
}

static bool cut_any_prefix(struct slice *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (slice_cut_prefix(text, *prefixes)) {
			*text = slice_trim(*text);
			return true;
		}
	}
	return false;
}

static bool is_identifier_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '@' ||
	       (unsigned char)character >= 0x80;
}

static struct slice without_parameter_name(struct slice text)
{
	size_t end = text.length;

	while (end > 0 && is_identifier_character(text.start[end - 1]))
		end--;
	if (end < text.length && end > 0 && text.start[end - 1] == ' ')
		text.length = end;
	return slice_trim(text);
}

/* Leaves the bare type of a declared parameter, and returns whether it is passed by reference. */
static bool reduce_to_type(struct slice *text)
{
	static const char *const by_reference[] = { "ref ", "out ", "in ", NULL };
	static const char *const ignored[] = { "this ",	     "params ",	 "scoped ",
					       "readonly ",  "value ",	 "class ",
					       "valuetype ", "global::", NULL };
	bool reference = false;

	text->length = slice_find_outside_brackets(*text, "=");
	*text = slice_trim(*text);
	for (;;) {
		if (cut_any_prefix(text, by_reference))
			reference = true;
		else if (!cut_any_prefix(text, ignored))
			break;
	}
	if (slice_cut_suffix(text, " ByRef"))
		reference = true;
	*text = without_parameter_name(*text);
	if (slice_cut_suffix(text, "&"))
		reference = true;
	*text = slice_trim(*text);
	return reference;
}

/* Removes a trailing `*`, `[]` or `[,]`. Returns 0 for none, 1 for a pointer, else 1 + the rank. */
static size_t cut_type_suffix(struct slice *text)
{
	struct slice rest = *text;
	size_t rank = 1;

	if (slice_cut_suffix(text, "*"))
		return 1;
	if (!slice_cut_suffix(&rest, "]"))
		return 0;
	for (rest = slice_trim(rest); slice_cut_suffix(&rest, ","); rest = slice_trim(rest))
		rank++;
	if (!slice_cut_suffix(&rest, "["))
		return 0;
	*text = rest;
	return 1 + rank;
}

/* Splits a type's name. `int?` becomes Nullable<int>, and `(a, b)` ValueTuple<a, b>. */
static bool split_type(struct slice text, struct segments *segments)
{
	struct segment *first = &segments->items[0];

	segments->count = 0;
	if (slice_cut_suffix(&text, "?")) {
		*first = (struct segment){ .name = slice_of("Nullable"), .arguments = text };
		first->arity = 1;
		segments->count = 1;
		return true;
	}
	if (!segments_split(text, segments) || segments->count == 0)
		return false;
	if (first->name.length == 0 && first->parameters.start)
		*first = (struct segment){ .name = slice_of("ValueTuple"),
					   .arguments = first->parameters };
	return true;
}

static bool type_segments_match(const struct segment *typed, const struct segment *stored,
				struct comparison *comparison)
{
	enum likeness likeness =
		slice_compare(without_keyword(typed->name), without_keyword(stored->name));

	if (likeness == UNLIKE) {
		likeness = slice_compare(typed->name, slice_without_origin(stored->name));
		comparison->concessions.detail = true;
	}
	if (likeness == UNLIKE)
		return false;
	if (likeness == ALIKE_BUT_FOR_CASE)
		comparison->concessions.letter_case = true;
	if (typed->arity > 0 && stored->arity > 0 && typed->arity != stored->arity)
		return false;
	if (!typed->arguments.start) {
		if (typed->arity == 0 && stored->arguments.start)
			comparison->concessions.detail = true;
		return typed->arity == 0 || stored->arity > 0 || stored->arguments.start;
	}
	return stored->arguments.start &&
	       lists_match(typed->arguments, stored->arguments, comparison);
}

/* Either side may leave out namespaces and enclosing types, so names compare from the right. */
static bool named_types_match(struct slice typed, struct slice stored,
			      struct comparison *comparison)
{
	struct segments left;
	struct segments right;

	if (!split_type(typed, &left) || !split_type(stored, &right))
		return false;
	while (left.count > 0 && right.count > 0)
		if (!type_segments_match(&left.items[--left.count], &right.items[--right.count],
					 comparison))
			return false;
	return true;
}

/* Printed names do not say which types are parameters, but T, T1 and TKey are the convention. */
static bool looks_like_type_parameter(struct slice type)
{
	return slice_cut_prefix(&type, "T") &&
	       (type.length == 0 || isupper((unsigned char)type.start[0]) ||
		isdigit((unsigned char)type.start[0]));
}

static bool stands_for_any_type(struct slice type)
{
	return slice_cut_suffix(&type, "__Canon") || slice_cut_prefix(&type, "!") ||
	       slice_is(type, "*");
}

static bool types_match_closely(struct slice typed, struct slice stored,
				struct comparison *comparison)
{
	size_t typed_suffix = cut_type_suffix(&typed);
	size_t stored_suffix = cut_type_suffix(&stored);

	if (typed_suffix != stored_suffix)
		return false;
	if (typed_suffix > 0)
		return types_match(slice_trim(typed), slice_trim(stored), comparison);
	return named_types_match(typed, stored, comparison);
}

static bool types_match_loosely(struct slice typed, struct slice stored,
				struct comparison *comparison)
{
	comparison->concessions.detail = true;
	if (stands_for_any_type(typed) ||
	    (comparison->instantiated && looks_like_type_parameter(stored)))
		return true;
	/* The `?` of a nullable reference type is no part of a signature. */
	return slice_cut_suffix(&typed, "?") && types_match(typed, stored, comparison);
}

static bool types_match(struct slice typed, struct slice stored, struct comparison *comparison)
{
	struct comparison attempt = *comparison;

	if (slice_compare(typed, stored) == ALIKE)
		return true;
	if (++attempt.depth > TYPE_DEPTH_MAX)
		return false;
	if (!types_match_closely(typed, stored, &attempt)) {
		attempt.concessions = comparison->concessions;
		if (!types_match_loosely(typed, stored, &attempt))
			return false;
	}
	comparison->concessions = attempt.concessions;
	return true;
}

static bool items_match(struct slice typed, struct slice stored, struct comparison *comparison)
{
	bool typed_reference = reduce_to_type(&typed);
	bool stored_reference = reduce_to_type(&stored);

	if (slice_is(typed, "byref"))
		return stored_reference;
	if (typed_reference && !stored_reference)
		return false;
	if (stored_reference && !typed_reference)
		comparison->concessions.detail = true;
	return types_match(typed, stored, comparison);
}

static bool lists_match(struct slice typed, struct slice stored, struct comparison *comparison)
{
	for (;;) {
		struct slice typed_item;
		struct slice stored_item;
		bool more_typed = slice_next_item(&typed, &typed_item);
		bool more_stored = slice_next_item(&stored, &stored_item);

		if (!more_typed || !more_stored)
			return more_typed == more_stored;
		if (!items_match(typed_item, stored_item, comparison))
			return false;
	}
}

bool parameters_match(struct slice typed, struct slice stored, bool instantiated,
		      struct concessions *concessions)
{
	struct comparison comparison = { instantiated, *concessions, 0 };
	struct slice whole = slice_trim(typed);

	if (slice_is(whole, "*") || slice_is(whole, "..."))
		return true;
	if (!lists_match(typed, stored, &comparison))
		return false;
	*concessions = comparison.concessions;
	return true;
}
