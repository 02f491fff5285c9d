#include "api/routes/precompiled_fields.h"

#include "analysis/explain/precompiled.h"
#include "api/shared_fields.h"
#include "common/text.h"

#include <inttypes.h>

/* clang-format off */
#define NAME_FIELDS \
	{ "id", AS_ID(id), "/v1/methods/{id} describes the method by this id, if it has one." }, \
	{ "name", AS_TEXT(name), "The method is named as in C#. It is null if that is unknown." }, \
	ORIGIN_FIELD(origin)
/* clang-format on */

#define ROW struct image_method
static const struct field callee_fields[] = { NAME_FIELDS, { 0 } };

static const struct field root_fields[] = {
	NAME_FIELDS,
	{ "replaced", AS_BOOLEAN(is_replaced),
	  "The JIT has been seen to compile it too, and that code takes over." },
	{ 0 },
};
#undef ROW

#define ROW struct explained_precompiled
const struct field precompiled_fields[] = {
	ORIGIN_FIELD(origin),
	{ "state", AS_CHOICE(state, precompiled_states),
	  "This says whether the method has precompiled code, and whether that is what runs." },
	{ "detail", AS_TEXT(detail), "This says the same in words." },
	{ "callees", AS_OBJECTS(callees.listed, callee_fields),
	  "The precompiler inlined these methods somewhere in this one, at any depth. Up to 100 "
	  "are listed. Of a callee that is missing nothing is known: it need not have been refused." },
	{ "callee_count", AS_INTEGER(callees.count),
	  "There are this many such methods. It is null if the image does not tell." },
	{ "foreign_callee_count", AS_INTEGER(foreign_callees),
	  "The image also lists this many methods of other assemblies, which are not named." },
	{ "roots", AS_OBJECTS(roots.listed, root_fields),
	  "It inlined this method into the code of these, of which up to 100 are listed." },
	{ "root_count", AS_INTEGER(roots.count),
	  "There are this many of those. It is null if the image does not tell." },
	{ 0 },
};
#undef ROW

static bool has_state(const json_t *precompiled, enum precompiled_state state)
{
	return text_equal(member_text(precompiled, "state", NULL), precompiled_states[state]);
}

static void print_methods(struct printer *printer, const json_t *methods, int64_t count,
			  const char *preposition)
{
	int64_t omitted = count - (int64_t)json_array_size(methods);

	JSON_FOREACH (method, methods) {
		print(printer, STYLE_GREEN, "  inlined  ");
		print(printer, STYLE_PLAIN, "%s%s", preposition,
		      member_text(method, "name", "a method whose name is unknown"));
		if (member_is_true(method, "replaced"))
			print(printer, STYLE_DIM, "  which the JIT has compiled since");
		print_line_end(printer);
	}
	if (omitted > 0)
		print_line(printer, STYLE_DIM, "  And %" PRId64 " more.", omitted);
}

static void print_callees(struct printer *printer, const json_t *precompiled)
{
	int64_t count = member_integer(precompiled, "callee_count", NO_VALUE);
	int64_t foreign = member_integer(precompiled, "foreign_callee_count", 0);

	if (count == NO_VALUE) {
		print_line(printer, STYLE_DIM, "  The image has no list of what was inlined.");
		return;
	}
	print_methods(printer, json_object_get(precompiled, "callees"), count, "");
	if (foreign > 0) {
		print(printer, STYLE_GREEN, "  inlined  ");
		print_line(printer, STYLE_PLAIN, "%" PRId64 " %s of other assemblies", foreign,
			   foreign == 1 ? "method" : "methods");
	}
	print_paragraph(
		printer, STYLE_DIM, 2,
		count + foreign > 0
			? "The image does not say at which calls. A callee that it does not list is unknown, not refused."
			: "The image lists no callee as inlined. That leaves each unknown, not refused.");
}

void print_precompiled(struct printer *printer, const json_t *method)
{
	const json_t *precompiled = json_object_get(method, "precompiled");
	bool may_run = has_state(precompiled, PRECOMPILED_IN_USE) ||
		       has_state(precompiled, PRECOMPILED_MAYBE_IN_USE);
	int64_t roots = member_integer(precompiled, "root_count", 0);

	if (!json_is_object(precompiled) ||
	    (!may_run && roots == 0 && !member_text(method, "no_data", NULL)))
		return;
	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Precompiled code (ReadyToRun)");
	print_paragraph(printer, STYLE_PLAIN, 2, member_text(precompiled, "detail", ""));
	if (may_run)
		print_callees(printer, precompiled);
	if (roots == 0)
		return;
	print_line_end(printer);
	print_line(printer, STYLE_BOLD, "Precompiled code that holds it");
	print_methods(printer, json_object_get(precompiled, "roots"), roots, "in ");
}
