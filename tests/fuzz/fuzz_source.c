/* The input is source text. Its first line also names the calls that are looked for. */
#include "analysis/explain/method_lines.h"
#include "dotnet/source/basic_columns.h"

#define CALLS_MAX 24

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct steps steps_of(const char *line, struct arena *arena)
{
	static const uint8_t code[] = { IL_CALL, 1, 0, 0, 6 };
	struct steps steps = { 0 };

	for (char *rest = arena_strdup(arena, line); rest && steps.count < CALLS_MAX;) {
		const char *member = strsep(&rest, " ");
		struct step step = { .call = { member, "Money", "int", steps.count % 3,
					       *member == 'I' } };

		il_decode(span_of(code, sizeof(code)), 0, &step.code);
		LIST_ADD(arena, steps, step);
	}
	return steps;
}

static void search(__typeof__(call_columns_find) *find, const struct source_text *text,
		   const struct written_statement *statement)
{
	find(text, statement);
	LIST_FOREACH (step, statement->steps)
		if (step->found.end.line > (int64_t)text->line_count ||
		    step->found.start.line != step->found.end.line ||
		    step->found.start.column > step->found.end.column)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct source_text text = source_text_split(span_of(data, size), &arena);
	struct extent nested = { { 3, 1 }, { 4, 1 } };
	struct written_statement statement = {
		.extent = { { 2, 1 }, { (int64_t)text.line_count, 1 } },
		.steps = steps_of(source_text_line(&text, 1), &arena),
		.nested = { &nested, 1 }
	};

	for (const char *byte = source_text_line(&text, statement.extent.end.line); *byte; byte++)
		statement.extent.end.column += columns_of_byte(*byte);
	search(call_columns_find, &text, &statement);
	search(basic_columns_find, &text, &statement);
	statement.is_case_labels = true;
	statement.extent.end = (struct position){ 3, 1 };
	search(call_columns_find, &text, &statement);
	method_lines(&text, (struct line_range){ 2, 2 }, "C.F()");
	return 0;
}
