/* One input is a baseline file, and also a name that has to survive being written in one. */
#include "analysis/baseline/baseline.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void print(struct baseline *baseline, struct buffer *text)
{
	struct texts lines = baseline_lines(baseline, &baseline->arena);

	LIST_FOREACH (line, lines)
		buffer_printf(text, "%s\n", *line);
}

/* Any text at all may be the name of an assembly, a method or a reason. */
static void check_as_name(struct span input)
{
	AUTO_BASELINE struct baseline written = { .runtime = "10.0.0" };
	AUTO_BASELINE struct baseline read = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	const char *raw = arena_strndup(&written.arena, (const char *)input.data, input.size);
	const char *name = baseline_escape(&written.arena, raw);
	struct baseline_site site = { name, name, name, .nth = 2, .is_optimized = true };
	bool added;

	LIST_ADD(&written.arena, site.verdicts,
		 (struct baseline_verdict){ .callee = arena_printf(&written.arena, "%s()", name),
					    .reason = name });
	baseline_ensure(&written, &site, &added);
	print(&written, &text);

	int result = baseline_parse("written", buffer_span(&text), &read, NULL);
	const struct baseline_site *found = baseline_find(&read, &site);
	assert(result == 0 && found && baseline_verdicts_agree(found, &site));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BASELINE struct baseline baseline = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	struct error error;

	if (baseline_parse("baseline", span_of(data, size), &baseline, &error) == 0)
		print(&baseline, &text);
	if (size > 0)
		check_as_name(span_of(data, size));
	return 0;
}
