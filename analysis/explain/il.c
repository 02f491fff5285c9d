#include "analysis/explain/il.h"

#include "common/text.h"
#include "common/utf.h"

#include "dotnet/names/method_name.h"
#include <inttypes.h>
#include <sys/param.h>

#define STATEMENT_SHOWN_MAX 160 /* bytes */
#define NO_IL "the method has no IL"
#define TOO_LARGE "the method is too large"

const char *const handler_kinds[] = { "catch", "filter", "finally", "fault", NULL };

static const char *name_token(struct reader *reader, const struct explained_il *il, uint32_t token)
{
	AUTO_BUFFER struct buffer name = { 0 };

	if (il->metadata) {
		token_name_print(il->metadata, token, il->subject.body.token, &name);
		return arena_strdup(reader_arena(reader), buffer_text(&name));
	}
	return stored_token_name(reader, il->subject.body.module, token)
		       ?: arena_printf(reader_arena(reader), "0x%08" PRIx32, token);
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

/* For any operand but a token. */
static const char *print_operand(struct arena *arena, const struct listing *listing,
				 const struct il_instruction *code)
{
	const char *variable = listing_variable_name(listing, code);

	switch (code->info->operand) {
	case OPERAND_NONE:
		return *variable ? arena_printf(arena, "(%s)", variable) : NULL;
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

static const char *quote_statement(struct arena *arena, const struct source_text *source,
				   const struct sequence_point *point)
{
	const char *line = source_text_line(source, point->line);
	size_t start = line_offset_of_column(line, point->column);
	size_t end = point->end_line == point->line ? line_offset_of_column(line, point->end_column)
						    : strlen(line);
	size_t length =
		MIN(end - MIN(start, end), utf8_prefix_length(line + start, STATEMENT_SHOWN_MAX));
	char *text = arena_strndup(arena, line + start, length);

	for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
		*tab = ' ';
	return text;
}

static void add_instruction(struct explainer *explainer, const struct il_instruction *code,
			    struct explained_il *il)
{
	struct reader *reader = explainer->reader;
	struct arena *arena = reader_arena(reader);
	const struct explained_call *call = explained_call_at(il->calls, code->offset);
	const struct sequence_point *point =
		sequence_point_at(il->code.listing.statements, code->offset);
	struct listed_instruction instruction = {
		.code = *code,
		.opcode = code->info->name,
		.line = point ? point->line : 0,
		.verdict = call ? call->verdict : NULL,
		.origin = call ? call->origin : ORIGIN_NONE,
	};

	if (il_has_token(code))
		instruction.operand = method_name(reader, call ? call->callee : 0)
					      ?: name_token(reader, il, code->token);
	else
		instruction.operand = print_operand(arena, &il->code.listing, code);
	if (point && point->il_offset == code->offset)
		instruction.statement =
			quote_statement(arena,
					&locator_source(&explainer->locator, explainer->reader,
							il->subject.body.file)
						 ->text,
					point);
	LIST_ADD(arena, il->code.instructions, instruction);
}

static void add_handler(struct reader *reader, const struct il_handler *handler,
			enum addition added, struct explained_il *il)
{
	const struct listed_handler listed = {
		.kind = handler->kind < HANDLER_FAULT ? handler_kinds[handler->kind] : "fault",
		.try_offset = handler->try_offset,
		.try_end = (int64_t)handler->try_offset + handler->try_length,
		.handler_offset = handler->handler_offset,
		.handler_end = (int64_t)handler->handler_offset + handler->handler_length,
		.filter_offset = handler->kind == HANDLER_FILTER ? (int64_t)handler->filter_offset
								 : NO_VALUE,
		.catch_type =
			handler->catch_type ? name_token(reader, il, handler->catch_type) : NULL,
		.added = added,
	};

	LIST_ADD(reader_arena(reader), il->handlers, listed);
}

static void skip_token(uint32_t token, void *context)
{
	(void)token;
	(void)context;
}

/* These two return why there is no listing, or NULL. */
static const char *list_from_file(struct rereader *rereader, struct explained_il *il)
{
	struct arena *arena = reader_arena(rereader->reader);
	const struct build_file *stored = subject_file(rereader->reader, &il->subject);
	AUTO_BUFFER struct buffer packed = { 0 };
	struct il_body body;

	if (!stored->id && !il->subject.body.module)
		return "its IL is in no file that could be read for this build";
	if (!stored->id)
		return "the place of its assembly was not recorded; run the build again";

	const struct reread_file *file = reread(rereader, stored);
	if (file->problem)
		return arena_printf(arena,
				    "it is not stored, and its assembly cannot be read again: %s",
				    file->problem);

	uint32_t token = subject_token(file, &il->subject);
	if (!token)
		return "no one method of its assembly has that name";
	if (!assembly_method_body(file->assembly, token, &body))
		return NO_IL;
	if (!listing_pack(file->assembly, NULL, token, &packed, skip_token, NULL))
		return TOO_LARGE;
	il->metadata = &file->assembly->metadata;
	il->subject.body.token = token;
	il->subject.body.il_size = (int64_t)body.code.size;
	if (!listing_unpack(span_of(arena_memdup(arena, packed.data, packed.size), packed.size),
			    arena, &il->code.listing))
		return "its IL is damaged";
	return NULL;
}

static const char *find_listing(struct rereader *rereader, struct explained_il *il)
{
	const struct stored_body *body = &il->subject.body;
	int result = stored_listing(rereader->reader, body->id, &il->code.listing);

	if (result == 0)
		return NULL;
	if (result == -EBADMSG)
		return "the stored listing is damaged";
	if (body->module && body->il_size <= 0)
		return NO_IL;
	if (body->il_size > LISTING_CODE_MAX)
		return TOO_LARGE;
	return list_from_file(rereader, il);
}

struct explained_il explain_il(struct rereader *rereader, const struct subject *subject)
{
	struct reader *reader = rereader->reader;
	AUTO_EXPLAINER struct explainer explainer = { .reader = reader };
	struct explained_il il = {
		.subject = *subject,
		.code.is_state_machine = text_ends_with(subject->method.part, STATE_MACHINE_PART),
		.calls = explain_calls(&explainer, subject->build.id, subject->body.id),
	};
	const struct listing *listing = &il.code.listing;
	const char *no_il = find_listing(rereader, &il);
	enum addition *added =
		arena_alloc(reader_arena(reader), listing->handler_count * sizeof(*added));
	struct il_instruction code;

	il.no_il = no_il;
	il.max_stack = listing->code.size > 0 ? (int64_t)listing->max_stack : NO_VALUE;
	for (uint32_t at = 0; il_decode(listing->code, at, &code); at = code.next)
		add_instruction(&explainer, &code, &il);
	il_mark_additions(&il.code, added);
	for (size_t i = 0; i < listing->handler_count; i++)
		add_handler(reader, &listing->handlers[i], added[i], &il);
	for (size_t i = 0; i < listing->local_count; i++) {
		struct listing_local local = listing->locals[i];

		local.name = *local.name ? local.name : NULL;
		LIST_ADD(reader_arena(reader), il.locals, local);
	}
	return il;
}
