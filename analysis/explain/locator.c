#include "analysis/explain/locator.h"

#include "common/text.h"
#include "dotnet/source/basic_columns.h"

/* A long list of decisions may touch many files, and each is inflated into the reader's arena. */
#define READER_BYTES_MAX (128U << 20)

void locator_free(struct locator *locator)
{
	map_free(&locator->sources);
	map_free(&locator->bodies);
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

/* F# gets no marks: its compiler inlines, so a statement's calls may be written anywhere. */
void locate_in_statement(const char *path, const struct source_text *text,
			 const struct written_statement *statement)
{
	const char *extension = strrchr(path ?: "", '.') ?: "";

	if (text_is_among(extension, ".cs .csx .cshtml .razor"))
		call_columns_find(text, statement);
	else if (text_is_among(extension, ".vb") && !statement->is_case_labels)
		basic_columns_find(text, statement);
}

static void search_body(struct locator *locator, struct reader *reader,
			const struct stored_body *body)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct compiled_statements statements = statements_of_body(reader, body, &scratch);

	LIST_FOREACH (statement, statements) {
		if (reader_stopped(reader))
			return;
		locate_in_statement(file_path(reader, statement->file),
				    &locator_source(locator, reader, statement->file)->text,
				    &statement->written);
		LIST_FOREACH (step, statement->written.steps) {
			const int64_t key[] = { body->id, step->code.offset };

			if (step->call.member && step->found.start.line > 0)
				*(struct extent *)map_ensure(&locator->positions, key, sizeof(key),
							     sizeof(step->found), NULL) =
					step->found;
		}
	}
}

static bool has_text(struct locator *locator, struct reader *reader, int64_t file)
{
	if (reader_arena(reader)->size > READER_BYTES_MAX && !map_find_id(&locator->sources, file))
		return false;
	return !locator_source(locator, reader, file)->no_text;
}

struct extent locate_call(struct locator *locator, struct reader *reader,
			  const struct stored_body *body, const struct stored_call *call)
{
	const int64_t key[] = { body->id, call->il_offset };
	bool is_new;

	if (!call->site.target || !has_text(locator, reader, call_file(body, call)))
		return (struct extent){ 0 };
	map_ensure_id(&locator->bodies, body->id, 0, &is_new);
	if (is_new)
		search_body(locator, reader, body);

	const struct extent *own = map_find(&locator->positions, key, sizeof(key));
	return own ? *own : (struct extent){ 0 };
}
