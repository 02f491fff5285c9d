#include "analysis/explain/file.h"

#include "analysis/explain/why.h"
#include "common/text.h"

static struct file_method describe_method(struct reader *reader, const struct source_text *text,
					  const struct stored_body *body)
{
	struct file_method method = {
		.body = *body,
		.is_generated = *stored_method(reader, body->method)->part != '\0',
		.attributes = list_attributes(reader, body->flags),
	};

	if (text->line_count > 0)
		method.declaration_line = method_declaration_line(
			text, body->line, method_name(reader, body->method) ?: "");
	return method;
}

/* Returns how many have no verdict. */
static size_t count_verdicts(const struct explained_calls *calls, size_t first,
			     struct file_method *method)
{
	size_t undecided = 0;

	for (size_t i = first; i < calls->count; i++) {
		enum verdict verdict = site_verdict(&calls->items[i].tally);

		method->inlined += verdict == VERDICT_INLINED;
		method->refused += verdict == VERDICT_REFUSED;
		method->mixed += verdict == VERDICT_MIXED;
		method->guarded += verdict == VERDICT_GUARDED;
		undecided += !calls->items[i].verdict;
	}
	return undecided;
}

struct explained_file explain_file(struct reader *reader, int64_t build, int64_t file)
{
	AUTO_EXPLAINER struct explainer explainer = { .reader = reader };
	struct explained_file whole = { .source.subject = { .build = *stored_build(reader, build),
							    .body.file = file } };
	const struct stored_source *stored = locator_source(&explainer.locator, reader, file);
	struct ids bodies = bodies_in_file(reader, file);

	source_add_text(reader, stored, (struct line_range){ 1, (int64_t)stored->text.line_count },
			&whole.source);
	LIST_FOREACH (id, bodies) {
		const struct stored_body *body = stored_body(reader, *id);
		struct file_method method = describe_method(reader, &stored->text, body);
		size_t first = whole.source.calls.count;

		source_add_calls(&explainer, *id, &whole.source);
		if (count_verdicts(&whole.source.calls, first, &method) > 0)
			method.no_data = why_no_verdicts(reader, build, body);
		LIST_ADD(reader_arena(reader), whole.methods, method);
	}
	return whole;
}
