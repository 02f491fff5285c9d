#include "analysis/explain/source.h"

#include "common/text.h"

#include "dotnet/names/method_name.h"
#include <sys/param.h>

void source_add_text(struct reader *reader, const struct stored_source *file,
		     struct line_range range, struct explained_source *source)
{
	source->link = file->link;
	source->no_source = file->no_text;
	source->first_line = file->no_text ? NO_VALUE : range.first;
	for (int64_t line = range.first; !file->no_text && line <= range.last; line++)
		LIST_ADD(reader_arena(reader), source->lines, source_text_line(&file->text, line));
}

void source_add_calls(struct explainer *explainer, int64_t body, struct explained_source *source)
{
	struct explained_calls calls = explain_calls(explainer, source->subject.build.id, body);

	LIST_FOREACH (call, calls)
		if (source->no_source || call->file == 0 || call->file == source->subject.body.file)
			LIST_ADD(reader_arena(explainer->reader), source->calls, *call);
}

static const char *part_of(struct reader *reader, const struct stored_body *body)
{
	return stored_method(reader, body->method)->part;
}

/* An async method or an iterator has no lines itself: they are its state machine's. */
static void borrow_lines(struct reader *reader, struct ids related, struct subject *subject)
{
	const char *part =
		arena_printf(reader_arena(reader), "%s" STATE_MACHINE_PART, subject->method.part);

	LIST_FOREACH (id, related) {
		const struct stored_body *other = stored_body(reader, *id);

		if (subject->body.line == 0 && text_equal(part_of(reader, other), part)) {
			subject->body.file = other->file;
			subject->body.line = other->line;
			subject->body.end_line = other->end_line;
		}
	}
}

/* A local function may stand after the last statement of its owner. */
static struct line_range lines_of_statements(struct reader *reader, struct ids related,
					     const struct subject *subject)
{
	struct line_range range = { subject->body.line, subject->body.end_line };
	const char *part =
		text_equal(subject->method.part, STATE_MACHINE_PART) ? "" : subject->method.part;

	LIST_FOREACH (id, related) {
		const struct stored_body *other = stored_body(reader, *id);

		if (other->line > 0 && other->file == subject->body.file &&
		    text_starts_with(part_of(reader, other), part)) {
			range.first = MIN(range.first, other->line);
			range.last = MAX(range.last, other->end_line);
		}
	}
	return range;
}

static int compare_places(const void *a, const void *b)
{
	const struct stored_body *left = a;
	const struct stored_body *right = b;

	return COMPARE(left->line, right->line) ?: COMPARE(left->id, right->id);
}

static void add_inner_calls(struct explainer *explainer, struct ids related,
			    struct line_range range, struct explained_source *source)
{
	struct reader *reader = explainer->reader;
	struct LIST_OF(struct stored_body) inner = { 0 };

	LIST_FOREACH (id, related) {
		const struct stored_body *body = stored_body(reader, *id);

		if (body->file && body->file == source->subject.body.file &&
		    *part_of(reader, body) && body->line >= range.first &&
		    body->end_line <= range.last)
			LIST_ADD(reader_arena(reader), inner, *body);
	}
	LIST_SORT(inner, compare_places);
	LIST_FOREACH (body, inner)
		source_add_calls(explainer, body->id, source);
}

struct explained_source explain_source(struct reader *reader, const struct subject *subject)
{
	AUTO_EXPLAINER struct explainer explainer = { .reader = reader };
	struct explained_source source = { .subject = *subject };
	struct ids related = related_bodies(reader, &subject->body);

	borrow_lines(reader, related, &source.subject);

	const struct stored_source *file =
		locator_source(&explainer.locator, reader, source.subject.body.file);
	struct line_range statements = lines_of_statements(reader, related, &source.subject);
	struct line_range range = method_lines(&file->text, statements,
					       method_name(reader, subject->method.id) ?: "");

	source.statements = statements;
	source_add_text(reader, file, range, &source);
	if (source.subject.body.file == 0)
		source.no_source =
			subject->module.no_lines ?: "no source position is known for this method";
	source_add_calls(&explainer, subject->body.id, &source);
	add_inner_calls(&explainer, related, range, &source);
	return source;
}
