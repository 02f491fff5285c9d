#include "collector/recorder/method_rows.h"

#include "common/text.h"
#include "dotnet/assembly/authorship.h"
#include "store/listing.h"
#include "store/write/calls.h"
#include "store/write/listings.h"

/* A method of a stored module, while its rows are being written. */
struct definition {
	struct method_rows *rows;
	struct code_method *method;
	struct module_row *module;
	const struct pdb *pdb;	     /* may be NULL */
	struct listing_block *block; /* while its listing is packed */
	struct sequence_points statements;
	struct sequence_point extent; /* its document is 0 if there are no statements */
};

struct method_row {
	struct body_row body;
	struct method_row *older;
};

static struct body_row *row_of(struct method_rows *rows, struct code_method *method)
{
	if (!method->user) {
		struct method_row *row = arena_alloc(&rows->arena, sizeof(*row));

		row->older = rows->newest;
		rows->newest = row;
		method->user = (uintptr_t)&row->body;
	}
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the placer's slot for us is a number */
	return (struct body_row *)(uintptr_t)method->user;
}

static bool has_former_name(struct method_rows *rows, const struct code_method *method)
{
	return method->origin == METHOD_DEFINED &&
	       method_has_former_name(module_rows_namer(rows->modules, method->module),
				      method->token);
}

/* The rows that 1.0.0 wrote for a module refer to each other by its names, so those stay. */
static bool keeps_former_names(struct method_rows *rows, const struct code_method *method)
{
	return module_rows_get(rows->modules, method->module)->flags & MODULE_FORMER_NAMES;
}

static struct method_name name_of(struct method_rows *rows, const struct code_method *method)
{
	struct method_name name;

	if (has_former_name(rows, method) && keeps_former_names(rows, method) &&
	    method_former_name(module_rows_namer(rows->modules, method->module), method->token,
			       &rows->scratch, &name))
		return name;
	if (method->origin == METHOD_REPORTED)
		method_name_of_event(method->type_text, method->name_text, method->signature_text,
				     &rows->scratch, &name);
	else if (!method_name_of_token(module_rows_namer(rows->modules, method->module),
				       method->token, &rows->scratch, &name))
		name = (struct method_name){
			.type = "?", .name = "?", .signature = "", .part = ""
		};
	return name;
}

/* That spares naming it. A module does not become one of the build's for this alone. */
static bool has_stored_body(struct method_rows *rows, const struct code_method *method,
			    struct body_row *row)
{
	int64_t module = method->origin == METHOD_DEFINED
				 ? module_rows_id(rows->modules, method->module)
				 : 0;

	return module && store_find_body(rows->store, module, method->token, row);
}

int64_t method_rows_identity(struct method_rows *rows, struct code_method *method)
{
	struct body_row *row = row_of(rows, method);

	if (row->method || has_stored_body(rows, method, row))
		return row->method;

	const struct method_name name = name_of(rows, method);
	const char *assembly =
		method->origin == METHOD_DEFINED ? method->module->assembly->name : NULL;

	if (assembly)
		module_rows_note_file(rows->modules, method->module);
	row->method = store_method(rows->store, assembly, &name);
	arena_reset(&rows->scratch);
	return row->method;
}

static struct source_range range_of(const struct definition *definition,
				    const struct sequence_point *point)
{
	return (struct source_range){
		.file = module_rows_file(definition->rows->modules, definition->module,
					 point->document),
		.line = point->line,
		.column = point->column,
		.end_line = point->end_line,
		.end_column = point->end_column,
	};
}

static bool calls_member(struct method_rows *rows, const struct code_call *call, const char *name)
{
	bool equal = text_equal(name_of(rows, call->target).name, name);

	arena_reset(&rows->scratch);
	return equal;
}

/* The arm that the compiler adds to a switch expression; the rest of the statement follows it. */
static bool ends_switch(struct method_rows *rows, const struct code_call *call)
{
	return calls_member(rows, call, "ThrowSwitchExpressionException") ||
	       calls_member(rows, call, "ThrowSwitchExpressionExceptionParameterless");
}

/*
 * The compiler hides an await's own code, from IsCompleted to GetResult, and does not reopen the
 * statement after it. So in F(await x), the call to F lies under a hidden point.
 */
struct statement_trail {
	const struct sequence_point *point;	/* over the last call */
	const struct sequence_point *statement; /* that the point belongs to, or NULL */
	bool waiting;
};

/* Takes a method's calls in order. NULL for code that the compiler added. */
static const struct sequence_point *statement_of(const struct definition *definition,
						 const struct code_call *call,
						 struct statement_trail *trail)
{
	const struct sequence_point *point =
		sequence_point_covering(definition->statements, call->il_offset);

	if (point && point->line != 0) {
		*trail = (struct statement_trail){ .point = point, .statement = point };
		return point;
	}
	if (point != trail->point) {
		trail->point = point;
		trail->waiting = trail->statement &&
				 calls_member(definition->rows, call, "get_IsCompleted") &&
				 calls_member(definition->rows, call - 1, "GetAwaiter");
		if (!trail->waiting &&
		    !(trail->statement && ends_switch(definition->rows, call - 1)))
			trail->statement =
				point ? sequence_point_around(definition->statements, point) : NULL;
	}
	if (!trail->waiting)
		return trail->statement;
	trail->waiting = !calls_member(definition->rows, call, "GetResult");
	return NULL;
}

static struct call_record call_record_of(const struct definition *definition,
					 const struct code_call *call,
					 const struct sequence_point *point)
{
	struct call_record record = {
		.il_offset = call->il_offset,
		.target = method_rows_identity(definition->rows, call->target),
		.nth = call->nth,
		.flags = call->flags,
	};

	if (point) {
		record.source = range_of(definition, point);
		if (point->document == definition->extent.document)
			record.source.file = 0;
	}
	return record;
}

static void store_calls(const struct definition *definition, int64_t body)
{
	struct method_rows *rows = definition->rows;
	const struct code_call *calls = NULL;
	size_t count = placer_method_calls(rows->placer, definition->method, &calls);
	AUTO_FREE struct call_record *records = xmalloc(count * sizeof(*records));
	struct statement_trail trail = { 0 };

	for (size_t i = 0; i < count; i++)
		records[i] = call_record_of(definition, &calls[i],
					    statement_of(definition, &calls[i], &trail));
	calls_write(store_connection(rows->store), body, (struct call_records){ records, count });
}

static void name_token(uint32_t token, void *context)
{
	const struct definition *definition = context;
	AUTO_BUFFER struct buffer name = { 0 };

	if (!listing_block_wants_name(definition->block, token))
		return;
	token_name_print(&definition->method->module->assembly->metadata, token, 0, &name);
	listing_block_add_name(definition->block, token, buffer_text(&name));
}

static void store_listing(struct definition *definition, int64_t body)
{
	const struct code_method *method = definition->method;
	struct store *store = definition->rows->store;
	AUTO_BUFFER struct buffer packed = { 0 };

	definition->block = store_listing_block(store, definition->module->id);
	if (listing_pack(method->module->assembly, definition->pdb, method->token, &packed,
			 name_token, definition))
		store_add_listing(store, definition->module->id, body, buffer_span(&packed));
}

static uint32_t own_body_flags(const struct code_method *method)
{
	const struct metadata *md = &method->module->assembly->metadata;

	return BODY_OWN | (metadata_is_by_generator(md, method->token) ? BODY_BY_GENERATOR : 0) |
	       (metadata_is_by_compiler(md, method->token) ? BODY_BY_COMPILER : 0);
}

static void add_body(const struct definition *definition, struct body_row *row, uint32_t flags)
{
	struct method_rows *rows = definition->rows;
	struct method_facts facts = placer_method_facts(rows->placer, definition->method);
	struct body_record record = {
		.method = method_rows_identity(rows, definition->method),
		.module = definition->module->id,
		.token = definition->method->token,
		.has_il = facts.has_il,
		.il_size = facts.il_size,
		.flags = facts.flags | flags,
	};

	if (definition->extent.document)
		record.source = range_of(definition, &definition->extent);
	record.compiled_name =
		method_compiled_name(module_rows_namer(rows->modules, definition->method->module),
				     record.token, &rows->scratch);
	row->id = store_add_body(rows->store, &record);
	arena_reset(&rows->scratch);
	row->flags = record.flags;
}

/* Adds the body if it is missing, and its calls if they are wanted. */
static void define(struct method_rows *rows, struct code_method *method, struct body_row *row,
		   bool with_calls)
{
	struct definition definition = {
		.rows = rows,
		.method = method,
		.module = module_rows_get(rows->modules, method->module),
	};
	bool own = definition.module->flags & MODULE_OWN;

	with_calls |= own;
	definition.pdb = symbols_load(&definition.module->symbols, method->module);
	if (definition.pdb)
		definition.statements = pdb_sequence_points(definition.pdb, method->token);
	if (!sequence_points_extent(definition.statements, &definition.extent))
		definition.extent.document = 0;

	if (row->id) {
		store_body_calls_listed(rows->store, definition.module->id, method->token);
		row->flags |= BODY_CALLS_LISTED;
	} else {
		add_body(&definition, row,
			 (own ? own_body_flags(method) : 0) | (with_calls ? BODY_CALLS_LISTED : 0));
		if (own && row->id)
			store_listing(&definition, row->id);
	}
	if (with_calls)
		store_calls(&definition, row->id);
	free(definition.statements.points);
}

/* Looks a defined method up, and tells whether it is stored with all that is wanted. */
static bool is_stored(struct method_rows *rows, struct code_method *method, bool with_calls)
{
	struct body_row *row = row_of(rows, method);

	if (!row->id)
		store_find_body(rows->store, module_rows_get(rows->modules, method->module)->id,
				method->token, row);
	return row->id && (!with_calls || row->flags & BODY_CALLS_LISTED);
}

static void fetch_callees(struct method_rows *rows, struct code_method *method)
{
	const struct code_call *calls = NULL;
	size_t count = placer_method_calls(rows->placer, method, &calls);

	for (size_t i = 0; i < count; i++) {
		if (has_former_name(rows, calls[i].target))
			module_rows_get(rows->modules, calls[i].target->module);
	}
}

static void fetch_sources(struct method_rows *rows, struct module_row *module, uint32_t token)
{
	struct sequence_points statements = pdb_sequence_points(module->symbols.pdb, token);

	for (size_t i = 0; i < statements.count; i++) {
		if (statements.points[i].line != 0)
			module_rows_file(rows->modules, module, statements.points[i].document);
	}
	free(statements.points);
}

void method_rows_fetch(struct method_rows *rows, struct code_method *method, bool with_calls)
{
	if (!method || method->origin != METHOD_DEFINED || is_stored(rows, method, with_calls))
		return;

	struct module_row *module = module_rows_get(rows->modules, method->module);
	bool own = module->flags & MODULE_OWN;

	placer_method_facts(rows->placer, method);
	if (with_calls || own)
		fetch_callees(rows, method);
	if (symbols_load(&module->symbols, method->module) && own)
		fetch_sources(rows, module, method->token);
}

const struct body_row *method_rows_body(struct method_rows *rows, struct code_method *method,
					bool with_calls)
{
	struct body_row *row = row_of(rows, method);

	if (method->origin != METHOD_DEFINED) {
		if (!row->id)
			row->id = store_unresolved_body(rows->store,
							method_rows_identity(rows, method));
		return row;
	}
	if (!is_stored(rows, method, with_calls))
		define(rows, method, row, with_calls);
	return row;
}

void method_rows_forget_ids(struct method_rows *rows)
{
	for (struct method_row *row = rows->newest; row; row = row->older)
		row->body = (struct body_row){ 0 };
	module_rows_forget_ids(rows->modules);
}

void method_rows_trim(struct method_rows *rows)
{
	rows->newest = NULL;
	arena_free(&rows->arena);
	arena_free(&rows->scratch);
}
