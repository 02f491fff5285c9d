#include "api/routes/tree_text.h"

#include "common/text.h"
#include "store/verdict.h"

#include <inttypes.h>

static void print_method(struct printer *printer, enum style style, const json_t *object,
			 const char *name_member, const char *instantiation_member)
{
	const char *instantiation = member_text(object, instantiation_member, NULL);

	print(printer, style, "%s", member_text(object, name_member, "(unknown)"));
	if (instantiation)
		print_term(printer, STYLE_DIM, LEGEND_INSTANTIATION, " [%s]", instantiation);
}

static void print_size(struct printer *printer, const json_t *object, const char *member,
		       const char *kind)
{
	int64_t size = member_integer(object, member, -1);

	if (size >= 0)
		print(printer, STYLE_DIM, "  %" PRId64 " %s byte%s", size, kind,
		      size == 1 ? "" : "s");
}

static void print_heading(struct printer *printer, const json_t *compilation)
{
	print_method(printer, STYLE_BOLD, compilation, "root", "root_instantiation");
	print_size(printer, compilation, "il_size", "IL");
	print_size(printer, compilation, "native_size", "native");
	print_line_end(printer);
	print_line(printer, STYLE_DIM, "%s%s, %s, %s, %s pid %" PRId64 ", build %s, compilation %s",
		   member_text(compilation, "tier", "unknown"),
		   member_is_true(compilation, "final") ? " (final code)" : "",
		   member_text(compilation, "origin", origin_names[ORIGIN_OBSERVED]),
		   member_text(compilation, "time", "?"), member_text(compilation, "service", "?"),
		   member_integer(compilation, "pid", 0), member_text(compilation, "build", "?"),
		   member_text(compilation, "id", "?"));
	if (!member_is_true(compilation, "complete"))
		print_line(printer, STYLE_YELLOW, "Events were lost, so this tree is incomplete.");
}

static void print_place(struct printer *printer, const json_t *decision)
{
	const char *file = member_text(decision, "file", NULL);
	int64_t line = member_integer(decision, "call_line", 0);
	int64_t offset = member_integer(decision, "il_offset", -1);

	if (file && line > 0)
		print(printer, STYLE_DIM, "  at %s:%" PRId64 ":%" PRId64, path_file_name(file),
		      line, member_integer(decision, "call_column", 0));
	else if (file)
		print(printer, STYLE_DIM, "  at %s:%" PRId64, path_file_name(file),
		      member_integer(decision, "line", 0));
	else if (offset >= 0)
		print_term(printer, STYLE_DIM, LEGEND_IL_OFFSET, "  at IL_%04" PRIx64,
			   (uint64_t)offset);
	else if (member_is_true(decision, "jit_added"))
		print(printer, STYLE_DIM, "  added by the JIT");
	print_doubt(printer, decision);
}

static void print_decision(struct printer *printer, const json_t *decision)
{
	const char *reason = member_text(decision, "real_reason", NULL);
	bool is_discarded = member_is_true(decision, "discarded");
	const char *verdict = "refused";

	if (member_is_true(decision, "inlined"))
		verdict = member_is_true(decision, "guarded") ? "guarded" : "inlined";
	if (is_discarded)
		verdict = "discarded";
	print(printer, verdict_style(verdict), "%s ", verdict);
	legend_add_verdict(&printer->legend, verdict);
	legend_add_reason(&printer->legend, reason);
	print_method(printer, is_discarded ? STYLE_DIM : STYLE_PLAIN, decision, "callee",
		     "callee_instantiation");
	print_size(printer, decision, "callee_il_size", "IL");
	print_place(printer, decision);
	if (reason)
		print(printer, is_discarded ? STYLE_DIM : STYLE_RED, "  %s", reason);
	print_line_end(printer);
}

/* `margin` holds the lines that pass by from the levels above. */
static void print_branches(struct printer *printer, const json_t *decisions, struct buffer *margin)
{
	size_t margin_size = margin->size;
	size_t count = json_array_size(decisions);

	for (size_t i = 0; i < count; i++) {
		const json_t *decision = json_array_get(decisions, i);
		bool is_last = i + 1 == count;

		print(printer, STYLE_DIM, "%s%s", buffer_text(margin), is_last ? "└─ " : "├─ ");
		print_decision(printer, decision);
		buffer_add_text(margin, is_last ? "   " : "│  ");
		print_branches(printer, json_object_get(decision, "children"), margin);
		buffer_truncate(margin, margin_size);
	}
}

static void print_tail_calls(struct printer *printer, const json_t *calls)
{
	if (json_array_size(calls) > 0)
		print_line(printer, STYLE_BOLD, "Tail calls:");
	JSON_FOREACH (call, calls) {
		const char *kind = member_text(call, "kind", NULL);

		print(printer, kind ? STYLE_GREEN : STYLE_RED, "   %s ", kind ? kind : "refused");
		print(printer, STYLE_PLAIN, "%s", member_text(call, "callee", "(indirect)"));
		if (!kind)
			print(printer, STYLE_DIM, "  %s", member_text(call, "reason", ""));
		print_line_end(printer);
	}
}

void print_compilation_tree(struct printer *printer, const json_t *compilation)
{
	const json_t *placed = json_object_get(compilation, "decisions");
	const json_t *unplaced = json_object_get(compilation, "unplaced");
	const char *tier = member_text(compilation, "tier", "");
	AUTO_BUFFER struct buffer margin = { 0 };

	print_heading(printer, compilation);
	print_branches(printer, placed, &margin);
	if (json_array_size(unplaced) > 0) {
		print_line(printer, STYLE_BOLD, "Not placed at a call:");
		print_branches(printer, unplaced, &margin);
	} else if (json_array_size(placed) == 0) {
		print_line(printer, STYLE_PLAIN, "%s",
			   text_starts_with(tier, "tier0") || text_equal(tier, "minopts")
				   ? "No decisions: the JIT inlines nothing at this tier."
				   : "No decisions: the JIT reported no call in this method.");
	}
	print_tail_calls(printer, json_object_get(compilation, "tail_calls"));
}
