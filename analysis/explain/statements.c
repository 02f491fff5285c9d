#include "analysis/explain/statements.h"

#include "analysis/naming/naming_syntax.h"
#include "common/map.h"

#include <sys/param.h>

#define NESTED_MAX 2000
#define HIDDEN_POINTS_MAX 64
/* How far above its first section a switch that starts a method is looked for. */
#define HEAD_LINES_MAX 30

struct sorter {
	struct reader *reader;
	const struct stored_body *body;
	struct arena *arena;
	struct listing listing;
	struct map statements; /* by struct statement_key */
	struct map operands;   /* names by token */
};

struct statement_key {
	int64_t file; /* 0 for code that belongs to no statement */
	struct extent extent;
	int64_t is_case_labels;
};

/* Total of System.IFoo.Total, Helper of .Helper(int), List of System.List<T>. */
static struct segment last_segment(struct slice text)
{
	struct segments segments;

	segments.count = 0;
	if (!text.start || !segments_split(text, &segments) || segments.count == 0)
		return (struct segment){ .name = slice_of("") };
	return segments.items[segments.count - 1];
}

static const char *last_name(struct arena *arena, struct slice text)
{
	struct slice name = last_segment(text).name;

	slice_cut_suffix(&name, "?");
	return arena_strndup(arena, name.start, name.length);
}

static struct written_call describe_call(struct reader *reader, const struct stored_call *call,
					 struct arena *arena)
{
	const struct stored_method *target = stored_method(reader, call->site.target);
	struct slice signature = slice_of(target->signature);
	struct segment details = { 0 };
	struct written_call written = {
		.member = last_name(arena, slice_of(*target->part ? target->part : target->name)),
		.type = last_name(arena, slice_of(target->type)),
		.is_delegate = call->flags & CALL_DELEGATE,
	};

	segment_read_details(&signature, &details);
	written.result = last_name(arena, details.result);
	for (struct slice item;
	     details.parameters.length > 0 && slice_next_item(&details.parameters, &item);)
		written.parameter_count++;
	return written;
}

struct written_call call_as_written(struct reader *reader, const struct stored_call *call)
{
	return describe_call(reader, call, reader_arena(reader));
}

/* A variable that the compiler has moved into a field has a name such as <total>5__2. */
static const char *bare_field_name(struct arena *arena, const char *printed)
{
	const char *dot = strrchr(printed, '.');
	const char *name = dot ? dot + 1 : printed;

	if (*name == '<')
		return arena_strndup(arena, name + 1, strcspn(name + 1, ">"));
	return name;
}

static const char *operand_name(struct sorter *sorter, const struct il_instruction *code)
{
	enum il_operand operand = code->info->operand;
	bool added;

	if (operand != OPERAND_FIELD && operand != OPERAND_TYPE)
		return listing_variable_name(&sorter->listing, code);

	const char **name = map_ensure_id(&sorter->operands, code->token, sizeof(*name), &added);
	if (added) {
		const char *printed =
			stored_token_name(sorter->reader, sorter->body->module, code->token) ?: "";

		*name = operand == OPERAND_FIELD ? bare_field_name(sorter->arena, printed)
						 : last_name(sorter->arena, slice_of(printed));
	}
	return *name;
}

static struct extent extent_of_point(const struct sequence_point *point)
{
	return (struct extent){ { point->line, point->column },
				{ point->end_line, point->end_column } };
}

/* The tests of `case` patterns have no position, and directly precede the first section. */
static struct statement_key case_labels_at(const struct sorter *sorter,
					   const struct sequence_point *point)
{
	struct sequence_points points = sorter->listing.statements;
	const struct sequence_point *before = point;
	const struct sequence_point *after = point;

	while (before > points.points && before->line == 0 && point - before < HIDDEN_POINTS_MAX)
		before--;
	while (after + 1 < points.points + points.count && after->line == 0 &&
	       after - point < HIDDEN_POINTS_MAX)
		after++;
	if (after->line == 0 || (before->line == 0 && before > points.points))
		return (struct statement_key){ 0 };

	struct extent between = { extent_of_point(before).start, extent_of_point(after).start };
	if (before->line == 0)
		between.start = (struct position){ MAX(between.end.line - HEAD_LINES_MAX, 1), 1 };
	return (struct statement_key){ sorter->body->file, between, true };
}

/* The statement of the instructions from `point` up to `end`. The recorder has told hidden calls
 * theirs. */
static struct statement_key key_of_run(const struct sorter *sorter,
				       const struct sequence_point *point, uint32_t end)
{
	struct il_instruction code;
	bool has_call = false;

	if (point->line != 0)
		return (struct statement_key){ sorter->body->file, extent_of_point(point), false };
	for (uint32_t at = point->il_offset; at < end && il_decode(sorter->listing.code, at, &code);
	     at = code.next) {
		const struct stored_call *call = call_at(sorter->reader, sorter->body, (int)at);

		if (call && call->file)
			return (struct statement_key){ call->file, call->statement, false };
		has_call |= call != NULL;
	}
	return has_call ? case_labels_at(sorter, point) : (struct statement_key){ 0 };
}

static void add_step(struct sorter *sorter, struct statement_key key,
		     const struct il_instruction *code)
{
	const struct stored_call *call = call_at(sorter->reader, sorter->body, (int)code->offset);
	struct step step = { .code = *code };

	if (call && !key.is_case_labels)
		key = (struct statement_key){ call->file, call->statement, false };
	if (key.file == 0)
		return;
	if (call)
		step.call = describe_call(sorter->reader, call, sorter->arena);
	else
		step.operand = operand_name(sorter, code);

	struct compiled_statement *statement =
		map_ensure(&sorter->statements, &key, sizeof(key), sizeof(*statement), NULL);
	statement->file = key.file;
	statement->has_call |= call != NULL;
	statement->written.extent = key.extent;
	statement->written.is_case_labels = key.is_case_labels;
	LIST_ADD(sorter->arena, statement->written.steps, step);
}

static void add_steps(struct sorter *sorter)
{
	struct sequence_points points = sorter->listing.statements;
	struct il_instruction code;

	for (size_t i = 0; i < points.count && !reader_stopped(sorter->reader); i++) {
		uint32_t end = i + 1 < points.count ? points.points[i + 1].il_offset : UINT32_MAX;
		struct statement_key key = key_of_run(sorter, &points.points[i], end);

		for (uint32_t at = points.points[i].il_offset;
		     at < end && il_decode(sorter->listing.code, at, &code); at = code.next)
			add_step(sorter, key, &code);
	}
}

static int compare_starts(const void *a, const void *b)
{
	const struct compiled_statement *left = a;
	const struct compiled_statement *right = b;

	return COMPARE(left->file, right->file)
	       ?: COMPARE(left->written.is_case_labels, right->written.is_case_labels)
	       ?: position_compare(left->written.extent.start, right->written.extent.start)
	       ?: position_compare(right->written.extent.end, left->written.extent.end);
}

/* The arms of a switch expression are statements too. In the sorted list they follow their own. */
static struct extents find_nested(const struct compiled_statement *outer,
				  const struct compiled_statement *end, struct arena *arena)
{
	struct extents nested = { 0 };

	for (const struct compiled_statement *inner = outer + 1;
	     inner < end && nested.count < NESTED_MAX && inner->file == outer->file &&
	     extent_contains(outer->written.extent, inner->written.extent);
	     inner++)
		LIST_ADD(arena, nested, inner->written.extent);
	return nested;
}

struct compiled_statements statements_of_body(struct reader *reader, const struct stored_body *body,
					      struct arena *arena)
{
	struct sorter sorter = { reader, body, .arena = arena };
	struct compiled_statements all = { 0 };
	struct compiled_statements with_calls = { 0 };

	if (stored_listing(reader, body->id, &sorter.listing) < 0)
		return with_calls;
	add_steps(&sorter);
	MAP_FOREACH (struct compiled_statement, statement, &sorter.statements)
		LIST_ADD(arena, all, *statement);
	map_free(&sorter.statements);
	map_free(&sorter.operands);
	LIST_SORT(all, compare_starts);
	LIST_FOREACH (statement, all) {
		if (!statement->has_call)
			continue;
		if (!statement->written.is_case_labels)
			statement->written.nested =
				find_nested(statement, all.items + all.count, arena);
		LIST_ADD(arena, with_calls, *statement);
	}
	return with_calls;
}
