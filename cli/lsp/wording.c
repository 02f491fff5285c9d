#include "cli/lsp/wording.h"

#include "analysis/naming/naming_syntax.h"
#include "api/printer.h"
#include "common/text.h"
#include "store/verdict.h"

#define BUILD_ID_SHOWN 12

bool mark_is_refused(const struct mark *mark)
{
	return text_equal(mark->verdict, verdict_names[VERDICT_REFUSED]) ||
	       text_equal(mark->verdict, verdict_names[VERDICT_MIXED]);
}

bool mark_is_decided(const struct mark *mark)
{
	return text_equal(mark->verdict, verdict_names[VERDICT_INLINED]) ||
	       text_equal(mark->verdict, verdict_names[VERDICT_GUARDED]) || mark_is_refused(mark);
}

bool mark_is_doubtful(const struct mark *mark)
{
	return text_equal(member_text(mark->call, "placement", NULL),
			  placement_names[PLACEMENT_INFERRED]);
}

bool is_predicted(const struct recorded_file *file)
{
	return file->db || text_equal(member_text(file->reply, "origin", NULL), "predicted");
}

void add_short_name(struct buffer *text, const char *method)
{
	struct segments segments = { .count = 0 };

	segments_split(slice_of(method), &segments);
	for (size_t i = segments.count > 2 ? segments.count - 2 : 0; i < segments.count; i++)
		buffer_printf(text, "%.*s%s", (int)segments.items[i].name.length,
			      segments.items[i].name.start, i + 1 < segments.count ? "." : "");
}

void add_build_name(struct buffer *text, const json_t *file)
{
	buffer_printf(text, "%s, build %.*s", member_text(file, "service", "?"), BUILD_ID_SHOWN,
		      member_text(file, "build", "?"));
	if (member_text(file, "label", NULL))
		buffer_printf(text, " (%s)", member_text(file, "label", ""));
	if (member_is_true(file, "running"))
		buffer_add_text(text, ", running");
}
