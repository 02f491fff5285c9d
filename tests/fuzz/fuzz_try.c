/* The input is a method's name, a line end, and C# in which a $ marks the method's statement. */
#include "cli/try/metric.h"
#include "cli/try/unified_diff.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct extent find_mark(const struct source_text *source)
{
	for (size_t i = 0; i < source->line_count; i++) {
		const char *line = source->lines[i];
		int64_t number = (int64_t)i + 1;

		if (strchr(line, '$'))
			return (struct extent){ { number, (int64_t)strcspn(line, "$") + 1 },
						{ number, (int64_t)strcspn(line, ";") + 1 } };
	}
	return (struct extent){ { 1, 1 }, { 1, 1 } };
}

static void read_as_output(struct span text)
{
	regex_t metric;
	struct reading reading;

	if (metric_compile("=(.*)", &metric, NULL) < 0)
		abort();
	if (metric_read(&metric, text, &reading, NULL) == 0 && !(reading.value > 0))
		abort();
	regfree(&metric);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUFFER struct buffer diff = { 0 };
	struct span content = span_of(data, size);
	struct edits edits = { 0 };
	struct span name;

	if (!span_line(&content, &name))
		return 0;
	read_as_output(name);

	struct source_text source = diff_source_text(content, &arena);
	const struct attribute_request request = {
		.name = arena_strndup(&arena, (const char *)name.data, name.size),
		.type = "C",
		.statement = find_mark(&source),
	};
	if (attribute_add(&source, &request, &edits, &arena, NULL) == 0)
		diff_add_file(&diff, "C.cs", content, edits, NULL);
	return 0;
}
