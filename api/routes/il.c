/* /v1/il and /v1/methods/{id}/il. The text is a listing in the manner of ildasm. */
#include "analysis/explain/il.h"
#include "api/routes/explanation.h"

#include <inttypes.h>

#define ROW struct listing_local
static const struct field local_fields[] = {
	{ "type", AS_TEXT(type), "The local variable has this type." },
	{ "name", AS_TEXT(name), "The name is null if the compiler made it, or without a PDB." },
	{ 0 },
};
#undef ROW

#define ROW struct listed_handler
static const struct field handler_fields[] = {
	{ "kind", AS_CHOICE(kind, handler_kinds), "The exception handler is of this kind." },
	{ "try_offset", AS_INTEGER(try_offset), "The protected block starts at this IL offset." },
	{ "try_end", AS_INTEGER(try_end), "The protected block ends just before this offset." },
	{ "handler_offset", AS_INTEGER(handler_offset), "The handler starts at this IL offset." },
	{ "handler_end", AS_INTEGER(handler_end), "The handler ends just before this offset." },
	{ "filter_offset", AS_INTEGER(filter_offset), "A `when` filter starts at this IL offset." },
	{ "catch_type", AS_TEXT(catch_type), "A catch block takes exceptions of this type." },
	{ "added", AS_CHOICE(added, addition_names),
	  "The C# compiler added it for this construct. It is null for code that you wrote." },
	{ 0 },
};
#undef ROW

#define ROW struct listed_instruction
static const struct field instruction_fields[] = {
	{ "offset", AS_INTEGER(code.offset),
	  "The instruction starts this many bytes into the IL." },
	{ "opcode", AS_TEXT(opcode), "The operation has this name in ECMA-335." },
	{ "operand", AS_TEXT(operand), "The operand has names in place of metadata tokens." },
	{ "line", AS_POSITIVE(line), "Its statement starts on this line. Hidden code has none." },
	{ "statement", AS_TEXT(statement),
	  "On a statement's first instruction, this is the start of the statement's source." },
	{ "added", AS_CHOICE(added, addition_names),
	  "The C# compiler added it for this construct. It is null for code that you wrote." },
	{ "verdict", AS_TEXT(verdict),
	  "A call has this verdict. The item of calls at the same offset has the details." },
	ORIGIN_FIELD(origin),
	{ 0 },
};
#undef ROW

#define ROW struct explained_il
static const struct field il_fields[] = {
	SUBJECT_FIELDS,
	{ "no_il", AS_TEXT(no_il), "If there are no instructions, this says why." },
	{ "max_stack", AS_INTEGER(max_stack),
	  "The evaluation stack holds up to this many values." },
	{ "locals", AS_OBJECTS(locals, local_fields), "The local variables are listed by number." },
	{ "handlers", AS_OBJECTS(handlers, handler_fields),
	  "The exception handlers are listed innermost first." },
	{ "instructions", AS_OBJECTS(code.instructions, instruction_fields),
	  "The instructions are listed by offset." },
	{ "calls", AS_OBJECTS(calls, explained_call_fields), "Every call is listed, by offset." },
	BUILD_ORIGIN_FIELD(subject.build.id),
	{ 0 },
};
#undef ROW

static int show_il(struct request *request)
{
	AUTO_REREADER struct rereader rereader = request_rereader(request);
	struct subject subject;

	if (request_subject(request, &subject) < 0)
		return -EINVAL;

	struct explained_il il = explain_il(&rereader, &subject);
	reply_describe(request, &il);
	return 0;
}

static void print_locals(struct printer *printer, const json_t *locals)
{
	JSON_FOREACH (local, locals) {
		const char *name = member_text(local, "name", NULL);

		print_line(printer, STYLE_PLAIN, "%-8s[%zu] %s%s%s",
			   local_index == 0 ? ".locals" : "", local_index,
			   member_text(local, "type", "?"), name ? " " : "", name ? name : "");
	}
}

static void print_addition(struct printer *printer, const json_t *item)
{
	const char *added = member_text(item, "added", NULL);

	if (added)
		print_term(printer, STYLE_YELLOW, LEGEND_ADDITION, "  [%s]", added);
}

static void print_handlers(struct printer *printer, const json_t *handlers)
{
	JSON_FOREACH (handler, handlers) {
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
			      const json_t *call)
{
	int64_t offset = member_integer(instruction, "offset", 0);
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
	if (verdict) {
		print(printer, STYLE_DIM, "  // ");
		print_outcome(printer, call);
	}
	print_line_end(printer);
}

static void print_il(struct printer *printer, const json_t *reply)
{
	const json_t *instructions = json_object_get(reply, "instructions");
	const json_t *calls = json_object_get(reply, "calls");
	const char *no_il = member_text(reply, "no_il", NULL);
	size_t next_call = 0;

	print_subject(printer, reply);
	if (no_il) {
		print_line(printer, STYLE_YELLOW, "No listing: %s", no_il);
		print_line_end(printer);
		print_calls(printer, calls);
		return;
	}
	print_line_end(printer);
	print_locals(printer, json_object_get(reply, "locals"));
	print_handlers(printer, json_object_get(reply, "handlers"));
	JSON_FOREACH (instruction, instructions) {
		const json_t *call = json_array_get(calls, next_call);

		next_call += member_integer(call, "il_offset", -1) ==
			     member_integer(instruction, "offset", 0);
		print_instruction(printer, instruction, call);
	}
}

const struct route method_il_route = {
	.path = "/v1/methods/{id}/il",
	.name = "method_il",
	.summary = "Show a method's IL, with each call's verdict and what the compiler added",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = il_fields,
	.run = show_il,
	.print_text = print_il,
};

const struct route il_route = {
	.path = "/v1/il",
	.name = "il",
	.summary = "Show the IL of the one method that a name means, with the verdict of each call",
	.description = "The source name of an async method or an iterator means its state machine; "
		       "its whole printed name means the stub that starts it.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = subject_parameters,
	.fields = il_fields,
	.run = show_il,
	.print_text = print_il,
};
