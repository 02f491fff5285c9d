/* The IL of one method, with resolved names, locals, handlers and the verdict of each call. */
#include "common/utf.h"
#include "query/explain/explain_text.h"
#include "query/explain/explainer.h"
#include "query/explain/il_additions.h"
#include "query/sql.h"
#include "store/flags.h"

#include <inttypes.h>

#define STATEMENT_SHOWN_MAX 160 /* bytes */

static const char *const handler_kinds[] = { "catch", "filter", "finally", "fault", NULL };

static const struct field local_fields[] = {
	{ "type", FIELD_TEXT, .description = "Its type." },
	{ "name", FIELD_TEXT, .description = "Null for one of the compiler's, or without a PDB." },
	{ 0 },
};

static const struct field handler_fields[] = {
	{ "kind", FIELD_TEXT, .description = "What handles the block.", .choices = handler_kinds },
	{ "try_offset", FIELD_INTEGER, .description = "Where the protected block starts." },
	{ "try_end", FIELD_INTEGER, .description = "The offset after it." },
	{ "handler_offset", FIELD_INTEGER, .description = "Where the handler starts." },
	{ "handler_end", FIELD_INTEGER, .description = "The offset after it." },
	{ "filter_offset", FIELD_INTEGER, .description = "Where a filter starts." },
	{ "catch_type", FIELD_TEXT, .description = "What a catch takes." },
	{ "added", FIELD_TEXT, .description = "What made the compiler add it.",
	  .choices = addition_names },
	{ 0 },
};

static const struct field instruction_fields[] = {
	{ "offset", FIELD_INTEGER, .description = "Within the method." },
	{ "opcode", FIELD_TEXT, .description = "As ECMA-335 names it." },
	{ "operand", FIELD_TEXT, .description = "With names resolved." },
	{ "line", FIELD_INTEGER, .description = "Of its statement; null for hidden code." },
	{ "statement", FIELD_TEXT,
	  .description = "On a statement's first instruction, the start of its source." },
	{ "added", FIELD_TEXT, .description = "What made the compiler add it.",
	  .choices = addition_names },
	{ "verdict", FIELD_TEXT,
	  .description = "Of a call; the item of calls at this offset has the rest." },
	{ 0 },
};

static const struct field il_fields[] = {
	SUBJECT_FIELDS,
	{ "no_il", FIELD_TEXT, .description = "Why there are no instructions." },
	{ "max_stack", FIELD_INTEGER, .description = "The depth of the evaluation stack." },
	{ "locals", FIELD_OBJECTS, .description = "By number.", .fields = local_fields },
	{ "handlers", FIELD_OBJECTS, .description = "Innermost first.", .fields = handler_fields },
	{ "instructions", FIELD_OBJECTS, .description = "In order.", .fields = instruction_fields },
	{ "calls", FIELD_OBJECTS, .description = "Every call.", .fields = call_fields },
	{ 0 },
};

struct lister {
	struct explainer explainer;
	const struct subject *subject;
	struct listing listing;
	struct map calls; /* offset to the call's object */
};

static const json_t *call_by_offset(const struct lister *lister, uint32_t offset)
{
	const json_t *const *call = map_find_id(&lister->calls, offset);

	return call ? *call : NULL;
}

static const char *name_token(struct lister *lister, uint32_t token)
{
	struct request *request = lister->explainer.request;
	AUTO_SQL struct sql *row =
		sql_select(request, "SELECT name FROM token_name WHERE module = ?1 AND token = ?2",
			   lister->subject->module, token);

	if (!sql_next(row))
		return arena_printf(request->arena, "0x%08" PRIx32, token);
	return arena_strdup(request->arena, sql_text(row, 0));
}

/* "" unless the instruction names an argument or a local that has a name. */
static const char *name_variable(const struct listing *listing, const struct il_instruction *code)
{
	const char *opcode = code->info->name;
	bool argument = text_starts_with(opcode + 2, "arg");
	uint64_t number = (uint64_t)code->integer;

	if ((!argument && !text_starts_with(opcode + 2, "loc")) || code->opcode == IL_LOCALLOC)
		return "";
	if (code->info->operand == OPERAND_NONE)
		number = (uint64_t)(opcode[strlen(opcode) - 1] - '0');
	if (argument)
		return number < listing->argument_count ? listing->arguments[number] : "";
	return number < listing->local_count ? listing->locals[number].name : "";
}

static const char *print_switch(struct arena *arena, const struct il_instruction *code)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (uint32_t i = 0; i < code->n_targets; i++)
		buffer_printf(&text, "%sIL_%04" PRIx32, i > 0 ? ", " : "",
			      il_switch_target(code, i));
	return arena_printf(arena, "(%s)", buffer_text(&text));
}

/* The fewest digits that read back as the same number. */
static const char *print_real(struct arena *arena, const struct il_instruction *code)
{
	bool single = code->info->operand == OPERAND_FLOAT32;
	const char *text = arena_printf(arena, "%.*g", single ? 6 : 15, code->real);
	double read = strtod(text, NULL);

	if ((single ? (double)(float)read : read) == code->real)
		return text;
	return arena_printf(arena, "%.*g", single ? 9 : 17, code->real);
}

static const char *print_operand(struct lister *lister, const struct il_instruction *code)
{
	struct arena *arena = lister->explainer.request->arena;
	const char *variable = name_variable(&lister->listing, code);
	const char *callee = member_text(call_by_offset(lister, code->offset), "callee", NULL);

	if (il_has_token(code))
		return callee ? callee : name_token(lister, code->token);
	switch (code->info->operand) {
	case OPERAND_NONE:
		return *variable ? arena_printf(arena, "(%s)", variable) : "";
	case OPERAND_FLOAT32:
	case OPERAND_FLOAT64:
		return print_real(arena, code);
	case OPERAND_BRANCH8:
	case OPERAND_BRANCH32:
		return arena_printf(arena, "IL_%04" PRIx32, code->target);
	case OPERAND_SWITCH:
		return print_switch(arena, code);
	default:
		if (*variable)
			return arena_printf(arena, "%" PRId64 " (%s)", code->integer, variable);
		return arena_printf(arena, "%" PRId64, code->integer);
	}
}

static json_t *value_nonempty(const char *text)
{
	return value_text(*text ? text : NULL);
}

static json_t *quote_statement(struct lister *lister, const struct sequence_point *point)
{
	const struct source_file *file = explainer_file(&lister->explainer, lister->subject->file);
	const char *line = source_text_line(&file->text, point->line);
	size_t start = line_offset_of_column(line, point->column);
	size_t end = point->end_line == point->line ? line_offset_of_column(line, point->end_column)
						    : strlen(line);
	AUTO_FREE char *text = xstrndup(line + start, end > start ? end - start : 0);

	text[utf8_prefix_length(text, STATEMENT_SHOWN_MAX)] = '\0';
	for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
		*tab = ' ';
	return value_text(text);
}

static json_t *instruction_object(struct lister *lister, const struct listed_instruction *item)
{
	uint32_t offset = item->code.offset;
	const struct sequence_point *point = sequence_point_at(lister->listing.statements, offset);
	json_t *object = json_object();

	json_object_set_new(object, "offset", json_integer(offset));
	json_object_set_new(object, "opcode", value_text(item->code.info->name));
	json_object_set_new(object, "operand", value_nonempty(item->operand));
	json_object_set_new(object, "line", value_positive(point ? point->line : 0));
	json_object_set_new(object, "statement",
			    point && point->il_offset == offset ? quote_statement(lister, point)
								: json_null());
	json_object_set_new(object, "added", value_text(addition_name(item->added)));
	json_object_set_new(
		object, "verdict",
		value_text(member_text(call_by_offset(lister, offset), "verdict", NULL)));
	return object;
}

static json_t *handler_object(struct lister *lister, const struct il_handler *handler,
			      enum addition added)
{
	size_t kind = handler->kind < HANDLER_FAULT ? handler->kind : 3;
	json_t *object = json_object();

	json_object_set_new(object, "kind", value_text(handler_kinds[kind]));
	json_object_set_new(object, "try_offset", json_integer(handler->try_offset));
	json_object_set_new(object, "try_end",
			    json_integer((int64_t)handler->try_offset + handler->try_length));
	json_object_set_new(object, "handler_offset", json_integer(handler->handler_offset));
	json_object_set_new(
		object, "handler_end",
		json_integer((int64_t)handler->handler_offset + handler->handler_length));
	json_object_set_new(object, "filter_offset",
			    handler->kind == HANDLER_FILTER ? json_integer(handler->filter_offset)
							    : json_null());
	json_object_set_new(
		object, "catch_type",
		value_text(handler->catch_type ? name_token(lister, handler->catch_type) : NULL));
	json_object_set_new(object, "added", value_text(addition_name(added)));
	return object;
}

static json_t *list_locals(const struct listing *listing)
{
	json_t *locals = json_array();

	for (size_t i = 0; i < listing->local_count; i++)
		json_array_append_new(locals, json_pack("{s:o,s:o}", "type",
							value_text(listing->locals[i].type), "name",
							value_nonempty(listing->locals[i].name)));
	return locals;
}

static void reply_with_listing(struct lister *lister)
{
	struct request *request = lister->explainer.request;
	const struct listing *listing = &lister->listing;
	struct listed_method method = {
		.listing = listing,
		.is_state_machine = text_ends_with(lister->subject->part, ".MoveNext()"),
		.handlers =
			arena_alloc(request->arena, listing->handler_count * sizeof(enum addition)),
	};
	json_t *handlers = json_array();
	json_t *instructions = json_array();
	struct il_instruction code;
	size_t capacity = 0;

	for (uint32_t at = 0; il_decode(listing->code, at, &code); at = code.next)
		ARRAY_APPEND(method.instructions, method.count, capacity,
			     (struct listed_instruction){
				     code, .operand = print_operand(lister, &code) });
	il_mark_additions(&method);
	for (size_t i = 0; i < listing->handler_count; i++)
		json_array_append_new(handlers, handler_object(lister, &listing->handlers[i],
							       method.handlers[i]));
	for (size_t i = 0; i < method.count; i++)
		json_array_append_new(instructions,
				      instruction_object(lister, &method.instructions[i]));
	free(method.instructions);
	reply_set(request, "max_stack",
		  listing->code.size > 0 ? json_integer(listing->max_stack) : json_null());
	reply_set(request, "locals", list_locals(listing));
	reply_set(request, "handlers", handlers);
	reply_set(request, "instructions", instructions);
}

/* Returns why there is no listing, or NULL. */
static const char *read_listing(struct lister *lister)
{
	struct request *request = lister->explainer.request;
	const struct subject *subject = lister->subject;
	AUTO_SQL struct sql *row =
		sql_select(request, "SELECT packed FROM listing WHERE body = ?1", subject->body);

	if (sql_next(row)) {
		struct span packed = sql_blob(row, 0);

		packed.data = arena_memdup(request->arena, packed.data, packed.size);
		if (!listing_unpack(packed, request->arena, &lister->listing))
			return "the stored listing is damaged";
		return NULL;
	}
	if (subject->module == 0)
		return "its IL is in no file that could be read for this build";
	if (subject->il_size <= 0)
		return "the method has no IL";
	if (subject->il_size > LISTING_CODE_MAX)
		return "the method is too large";
	if (!(subject->flags & BODY_OWN))
		return "listings are kept only for own code; see `own` in inlinewatch.conf(5)";
	return "a listing is kept once the JIT has compiled or inlined the method";
}

static int reply_with_il(struct request *request, const struct subject *subject)
{
	struct lister lister = { .explainer.request = request, .subject = subject };
	json_t *calls = explain_calls(&lister.explainer, subject);

	for (size_t i = 0; i < json_array_size(calls); i++) {
		const json_t *call = json_array_get(calls, i);
		const json_t **slot = map_ensure_id(&lister.calls,
						    (uint64_t)member_integer(call, "il_offset", -1),
						    sizeof(json_t *), NULL);

		*slot = call;
	}
	reply_set_all(request, subject_object(request, subject));
	reply_set(request, "no_il", value_text(read_listing(&lister)));
	reply_with_listing(&lister);
	reply_set(request, "calls", calls);
	map_free(&lister.calls);
	explainer_free(&lister.explainer);
	return 0;
}

static int show_il_by_id(struct request *request)
{
	struct subject subject;
	int result = subject_of_path(request, &subject);

	return result < 0 ? result : reply_with_il(request, &subject);
}

static int show_il_by_name(struct request *request)
{
	struct subject subject;
	int result = subject_of_parameter(request, NAMING_PREFER_STATE_MACHINE, &subject);

	return result < 0 ? result : reply_with_il(request, &subject);
}

const struct route method_il_route = {
	.path = "/v1/methods/{id}/il",
	.name = "method_il",
	.summary = "A method's IL, with the verdict of each call and what the compiler added",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = il_fields,
	.run = show_il_by_id,
	.print_text = print_il,
};

const struct route il_route = {
	.path = "/v1/il",
	.name = "il",
	.summary = "The IL of the one method that a name means, with the verdict of each call",
	.description = "The source name of an async method or an iterator means its state machine; "
		       "its whole printed name means the stub that starts it.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = subject_parameters,
	.fields = il_fields,
	.run = show_il_by_name,
	.print_text = print_il,
};
