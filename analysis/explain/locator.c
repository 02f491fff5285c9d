#include "analysis/explain/locator.h"

#include "analysis/naming/naming_syntax.h"

void locator_free(struct locator *locator)
{
	map_free(&locator->sources);
	map_free(&locator->positions);
}

const struct stored_source *locator_source(struct locator *locator, struct reader *reader,
					   int64_t file)
{
	bool added;
	struct stored_source *source =
		map_ensure_id(&locator->sources, file, sizeof(*source), &added);

	if (added)
		*source = read_source(reader, file);
	return source;
}

/* Total of System.IFoo.Total, Helper of .Helper(int), List of System.List<T>. */
static const char *last_name(struct reader *reader, const char *text)
{
	struct segments segments;

	segments.count = 0;
	if (!segments_split(slice_of(text), &segments) || segments.count == 0)
		return "";

	struct slice name = segments.items[segments.count - 1].name;
	return arena_strndup(reader_arena(reader), name.start, name.length);
}

struct written_call call_as_written(struct reader *reader, const struct stored_call *call)
{
	const struct stored_method *target = stored_method(reader, call->site.target);

	return (struct written_call){
		.member = last_name(reader, *target->part ? target->part : target->name),
		.type = last_name(reader, target->type),
		.is_delegate = call->flags & CALL_DELEGATE,
	};
}

/* Calls that lie within another's statement follow that statement's own. */
static int compare_statements(const void *a, const void *b)
{
	const struct stored_call *left = a;
	const struct stored_call *right = b;

	return COMPARE(left->file, right->file) ?: position_compare(left->statement.start, right->statement.start)
		       ?: position_compare(left->statement.end, right->statement.end)
		       ?: COMPARE(left->il_offset, right->il_offset);
}

/* Finds the calls of the statement that starts the sorted `calls`, and returns their number. */
static size_t locate_statement(struct locator *locator, struct reader *reader, int64_t body,
			       const struct stored_call *calls, size_t count)
{
	const struct stored_source *source = locator_source(locator, reader, calls->file);
	struct LIST_OF(struct written_call) written = { 0 };
	AUTO_ARENA struct arena scratch = { 0 };
	struct extents nested = { 0 };

	LIST_FOREACH (lambda, source->nested)
		if (extent_contains(calls->statement, *lambda))
			LIST_ADD(&scratch, nested, *lambda);
	/* The arms of a switch expression are statements too. */
	for (size_t i = 0; i < count && calls[i].file == calls->file; i++) {
		if (extent_equal(calls->statement, calls[i].statement))
			LIST_ADD(&scratch, written, call_as_written(reader, &calls[i]));
		else if (extent_contains(calls->statement, calls[i].statement))
			LIST_ADD(&scratch, nested, calls[i].statement);
		else
			break;
	}
	call_columns_find(&source->text,
			  &(struct written_statement){ calls->statement, written.items,
						       written.count, nested.items, nested.count });
	for (size_t i = 0; i < written.count; i++) {
		const int64_t key[] = { body, calls[i].il_offset };
		struct extent *position =
			map_ensure(&locator->positions, key, sizeof(key), sizeof(*position), NULL);

		*position = written.items[i].found;
	}
	return written.count;
}

/* A statement's calls need not be neighbours in the IL: an await splits them. */
static void locate_calls(struct locator *locator, struct reader *reader,
			 const struct stored_body *body)
{
	struct stored_calls calls = body_calls(reader, body);

	calls.items =
		arena_memdup(reader_arena(reader), calls.items, calls.count * sizeof(*calls.items));
	LIST_SORT(calls, compare_statements);
	for (size_t i = 0; i < calls.count && !reader_stopped(reader);)
		i += locate_statement(locator, reader, body->id, calls.items + i, calls.count - i);
}

struct extent locate_call(struct locator *locator, struct reader *reader,
			  const struct stored_body *body, const struct stored_call *call)
{
	const int64_t key[] = { body->id, call->il_offset };
	const struct extent *own = map_find(&locator->positions, key, sizeof(key));

	if (!own && !locator_source(locator, reader, call->file)->no_text) {
		locate_calls(locator, reader, body);
		own = map_find(&locator->positions, key, sizeof(key));
	}
	return own ? *own : (struct extent){ 0 };
}
