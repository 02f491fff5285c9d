/* An IL listing in the manner of ildasm, with source lines, verdicts and the compiler's additions.
 */
#include "query/explain/explain_text.h"

#include "common/map.h"
#include "common/text.h"

#include <inttypes.h>

static void print_locals(struct printer *printer, const json_t *locals)
{
	for (size_t i = 0; i < json_array_size(locals); i++) {
		const json_t *local = json_array_get(locals, i);
		const char *name = member_text(local, "name", NULL);

		print_line(printer, STYLE_PLAIN, "%-8s[%zu] %s%s%s", i == 0 ? ".locals" : "", i,
			   member_text(local, "type", "?"), name ? " " : "", name ? name : "");
	}
}

static void print_addition(struct printer *printer, const json_t *item)
{
	const char *added = member_text(item, "added", NULL);

	if (added)
		print(printer, STYLE_YELLOW, "  [%s]", added);
}

static void print_handlers(struct printer *printer, const json_t *handlers)
{
	for (size_t i = 0; i < json_array_size(handlers); i++) {
		const json_t *handler = json_array_get(handlers, i);
		const char *caught = member_text(handler, "catch_type", NULL);
		int64_t filter = member_integer(handler, "filter_offset", -1);

		print(printer, STYLE_PLAIN, ".try    IL_%04" PRIx64 " to IL_%04" PRIx64 " %s",
		      member_integer(handler, "try_offset", 0),
		      member_integer(handler, "try_end", 0), member_text(handler, "kind", "?"));
		if (caught)
			print(printer, STYLE_PLAIN, " %s", caught);
		if (filter >= 0)
			print(printer, STYLE_PLAIN, " IL_%04" PRIx64, filter);
		print(printer, STYLE_PLAIN, " handler IL_%04" PRIx64 " to IL_%04" PRIx64,
		      member_integer(handler, "handler_offset", 0),
		      member_integer(handler, "handler_end", 0));
		print_addition(printer, handler);
		print_line_end(printer);
	}
}

static void print_instruction(struct printer *printer, const json_t *instruction,
			      const struct map *calls)
{
	int64_t offset = member_integer(instruction, "offset", 0);
	const json_t *const *call = map_find_id(calls, (uint64_t)offset);
	const char *verdict = member_text(instruction, "verdict", NULL);
	const char *operand = member_text(instruction, "operand", NULL);
	const char *statement = member_text(instruction, "statement", NULL);

	if (statement)
		print_line(printer, STYLE_DIM, "// %" PRId64 ": %s",
			   member_integer(instruction, "line", 0), statement);
	print(printer, STYLE_DIM, "IL_%04" PRIx64 ": ", offset);
	print(printer, STYLE_PLAIN, "%-*s", operand ? 13 : 0,
	      member_text(instruction, "opcode", "?"));
	if (operand)
		print(printer, verdict_style(verdict), " %s", operand);
	print_addition(printer, instruction);
	if (call && verdict) {
		print(printer, STYLE_DIM, "  // ");
		print_outcome(printer, *call);
	}
	print_line_end(printer);
}

void print_il(struct printer *printer, const json_t *reply)
{
	const json_t *instructions = json_object_get(reply, "instructions");
	const json_t *calls = json_object_get(reply, "calls");
	const char *no_il = member_text(reply, "no_il", NULL);
	AUTO_MAP struct map by_offset = { 0 };

	print_subject(printer, reply);
	if (no_il) {
		print_line(printer, STYLE_YELLOW, "No listing: %s", no_il);
		print_line_end(printer);
		print_calls(printer, calls);
		return;
	}
	for (size_t i = 0; i < json_array_size(calls); i++) {
		const json_t *call = json_array_get(calls, i);
		const json_t **slot =
			map_ensure_id(&by_offset, (uint64_t)member_integer(call, "il_offset", -1),
				      sizeof(json_t *), NULL);

		*slot = call;
	}
	print_line_end(printer);
	print_locals(printer, json_object_get(reply, "locals"));
	print_handlers(printer, json_object_get(reply, "handlers"));
	for (size_t i = 0; i < json_array_size(instructions); i++)
		print_instruction(printer, json_array_get(instructions, i), &by_offset);
}
