/* The packed form is a run of varints and NUL-terminated texts, in the order of struct listing. */
#include "store/listing.h"

#include "common/text.h"
#include "common/utf.h"
#include "dotnet/names/method_name.h"

#define VARIABLES_MAX 4096
#define VARIABLE_TEXT_MAX 256

static void pack_text(struct buffer *packed, const char *text)
{
	if (text)
		buffer_add_valid_utf8(packed,
				      span_of(text, utf8_prefix_length(text, VARIABLE_TEXT_MAX)));
	buffer_add_char(packed, '\0');
}

static void pack_arguments(const struct metadata *md, uint32_t method, struct buffer *packed)
{
	struct token_range rows = metadata_list(md, method, COL_METHOD_PARAMS);
	struct sig_shape shape = { 0 };

	if (!signature_shape(metadata_blob(md, method, COL_METHOD_SIGNATURE), &shape) ||
	    shape.n_params > VARIABLES_MAX)
		shape = (struct sig_shape){ 0 };
	buffer_add_varint(packed, shape.n_params + shape.has_this);
	if (shape.has_this)
		pack_text(packed, "this");
	/* Rows rise by sequence number; 0 is the result, and an unnamed parameter may have none. */
	if (rows.first < rows.end && metadata_number(md, rows.first, COL_PARAM_SEQUENCE) == 0)
		rows.first++;
	for (uint32_t number = 1; number <= shape.n_params; number++) {
		bool named = rows.first < rows.end &&
			     metadata_number(md, rows.first, COL_PARAM_SEQUENCE) == number;

		pack_text(packed, named ? metadata_string(md, rows.first++, COL_PARAM_NAME) : NULL);
	}
}

static void pack_locals(const struct metadata *md, const struct pdb *pdb, uint32_t method,
			const struct il_body *body, struct buffer *packed)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer type = { 0 };
	struct sig_list locals = { 0 };

	if (!metadata_has(md, TABLE_STANDALONE_SIG, body->locals) ||
	    !signature_parse_list(metadata_blob(md, body->locals, COL_STANDALONE_SIG_SIGNATURE),
				  &arena, &locals))
		locals.count = 0;
	if (locals.count > VARIABLES_MAX)
		locals.count = VARIABLES_MAX;
	buffer_add_varint(packed, locals.count);
	for (uint32_t slot = 0; slot < locals.count; slot++) {
		buffer_clear(&type);
		type_name_print(md, &locals.types[slot], method, &type);
		pack_text(packed, buffer_text(&type));
		pack_text(packed, pdb ? pdb_local_name(pdb, method, slot) : NULL);
	}
}

static void pack_handlers(const struct il_body *body, struct buffer *packed)
{
	buffer_add_varint(packed, body->n_handlers);
	for (uint32_t i = 0; i < body->n_handlers; i++) {
		struct il_handler handler = il_body_handler(body, i);

		buffer_add_varint(packed, handler.kind);
		buffer_add_varint(packed, handler.try_offset);
		buffer_add_varint(packed, handler.try_length);
		buffer_add_varint(packed, handler.handler_offset);
		buffer_add_varint(packed, handler.handler_length);
		buffer_add_varint(packed, handler.catch_type);
		buffer_add_varint(packed, handler.filter_offset);
	}
}

/* Offsets and lines are differences, from the statement before and from the method's first line. */
static void pack_statements(const struct pdb *pdb, uint32_t method, struct buffer *packed)
{
	struct sequence_points statements = { 0 };
	struct sequence_point extent = { 0 };
	uint32_t offset = 0;

	if (pdb)
		statements = pdb_sequence_points(pdb, method);
	if (!sequence_points_extent(statements, &extent))
		statements.count = 0;
	buffer_add_varint(packed, extent.line);
	buffer_add_varint(packed, statements.count);
	for (size_t i = 0; i < statements.count; i++) {
		const struct sequence_point *point = &statements.points[i];

		buffer_add_varint(packed, point->il_offset - offset);
		offset = point->il_offset;
		if (point->line == 0 || point->document != extent.document) {
			buffer_add_varint(packed, 0);
			continue;
		}
		buffer_add_varint(packed, point->line - extent.line + 1);
		buffer_add_varint(packed, point->column);
		buffer_add_varint(packed, point->end_line - point->line);
		buffer_add_varint(packed, point->end_column);
	}
	free(statements.points);
}

static void name_operands(struct span code, listing_token_function *name_token, void *context)
{
	struct il_instruction instruction;

	for (uint32_t at = 0; il_decode(code, at, &instruction); at = instruction.next)
		if (il_has_token(&instruction) && instruction.info->flow != FLOW_CALL)
			name_token(instruction.token, context);
}

static void name_tokens(const struct il_body *body, listing_token_function *name_token,
			void *context)
{
	name_operands(body->code, name_token, context);
	for (uint32_t i = 0; i < body->n_handlers; i++) {
		uint32_t caught = il_body_handler(body, i).catch_type;

		if (caught != 0)
			name_token(caught, context);
	}
}

bool listing_pack(const struct assembly *assembly, const struct pdb *pdb, uint32_t method,
		  struct buffer *packed, listing_token_function *name_token, void *context)
{
	struct il_body body;

	if (!assembly_method_body(assembly, method, &body) || body.code.size > LISTING_CODE_MAX)
		return false;
	buffer_add_varint(packed, body.code.size);
	buffer_add(packed, body.code.data, body.code.size);
	buffer_add_varint(packed, body.max_stack);
	pack_arguments(&assembly->metadata, method, packed);
	pack_locals(&assembly->metadata, pdb, method, &body, packed);
	pack_handlers(&body, packed);
	pack_statements(pdb, method, packed);
	name_tokens(&body, name_token, context);
	return true;
}

static bool unpack_number(struct span *in, uint32_t *ret)
{
	uint64_t number;

	if (!span_varint(in, &number) || number > UINT32_MAX)
		return false;
	*ret = (uint32_t)number;
	return true;
}

/* Every item takes a byte at least, which bounds what a count can make us allocate. */
static bool unpack_count(struct span *in, size_t *ret)
{
	uint32_t count;

	if (!unpack_number(in, &count) || count > in->size)
		return false;
	*ret = count;
	return true;
}

static bool unpack_variables(struct span *in, struct arena *arena, struct listing *listing)
{
	if (!unpack_count(in, &listing->argument_count))
		return false;
	listing->arguments = arena_alloc(arena, listing->argument_count * sizeof(const char *));
	for (size_t i = 0; i < listing->argument_count; i++)
		if (!span_text(in, &listing->arguments[i]))
			return false;
	if (!unpack_count(in, &listing->local_count))
		return false;
	listing->locals = arena_alloc(arena, listing->local_count * sizeof(*listing->locals));
	for (size_t i = 0; i < listing->local_count; i++)
		if (!span_text(in, &listing->locals[i].type) ||
		    !span_text(in, &listing->locals[i].name))
			return false;
	return true;
}

static bool unpack_handlers(struct span *in, struct arena *arena, struct listing *listing)
{
	if (!unpack_count(in, &listing->handler_count))
		return false;
	listing->handlers = arena_alloc(arena, listing->handler_count * sizeof(*listing->handlers));
	for (size_t i = 0; i < listing->handler_count; i++) {
		struct il_handler *handler = &listing->handlers[i];
		uint32_t kind;

		if (!unpack_number(in, &kind) || !unpack_number(in, &handler->try_offset) ||
		    !unpack_number(in, &handler->try_length) ||
		    !unpack_number(in, &handler->handler_offset) ||
		    !unpack_number(in, &handler->handler_length) ||
		    !unpack_number(in, &handler->catch_type) ||
		    !unpack_number(in, &handler->filter_offset))
			return false;
		handler->kind = (enum il_handler_kind)kind;
	}
	return true;
}

static bool unpack_statements(struct span *in, struct arena *arena, struct sequence_points *ret)
{
	uint32_t first_line;
	uint32_t offset = 0;

	if (!unpack_number(in, &first_line) || !unpack_count(in, &ret->count))
		return false;
	ret->points = arena_alloc(arena, ret->count * sizeof(*ret->points));
	for (size_t i = 0; i < ret->count; i++) {
		struct sequence_point *point = &ret->points[i];
		uint32_t step;
		uint32_t line;
		uint32_t more_lines;

		if (!unpack_number(in, &step) || !unpack_number(in, &line))
			return false;
		offset += step;
		point->il_offset = offset;
		if (line == 0)
			continue;
		if (!unpack_number(in, &point->column) || !unpack_number(in, &more_lines) ||
		    !unpack_number(in, &point->end_column))
			return false;
		point->line = first_line + line - 1;
		point->end_line = point->line + more_lines;
	}
	return true;
}

bool listing_unpack(struct span packed, struct arena *arena, struct listing *ret)
{
	struct listing listing = { 0 };
	size_t code_size;

	if (!unpack_count(&packed, &code_size) || !span_take(&packed, code_size, &listing.code) ||
	    !unpack_number(&packed, &listing.max_stack) ||
	    !unpack_variables(&packed, arena, &listing) ||
	    !unpack_handlers(&packed, arena, &listing) ||
	    !unpack_statements(&packed, arena, &listing.statements))
		return false;
	*ret = listing;
	return true;
}

void listing_visit_tokens(struct span packed, listing_token_function *name_token, void *context)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct listing listing;

	if (!listing_unpack(packed, &arena, &listing))
		return;
	name_operands(listing.code, name_token, context);
	for (size_t i = 0; i < listing.handler_count; i++) {
		if (listing.handlers[i].catch_type != 0)
			name_token(listing.handlers[i].catch_type, context);
	}
}

const char *listing_variable_name(const struct listing *listing, const struct il_instruction *code)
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
