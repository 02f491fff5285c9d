#include "analysis/coverage/coverage.h"

#include "common/buffer.h"
#include "store/read/builds.h"
#include "store/read/listed_methods.h"
#include "store/read/profile.h"

/* Stubs have no name in any case, so it takes more to be of concern where no cause is known. */
#define SHARE_OF_CONCERN 0.5
#define SHARE_OF_CONCERN_WITH_CAUSE 0.1

const char *why_samples_are_unnamed(struct reader *reader, int64_t build)
{
	int64_t samples = stored_build(reader, build)->samples;
	int64_t unknown = build_cpu_time(reader, build).unknown_samples;
	const char *cause = why_no_rundown(reader, build);
	double share = samples > 0 ? (double)unknown / (double)samples : 1;
	AUTO_BUFFER struct buffer text = { 0 };

	if (cause ? share < SHARE_OF_CONCERN_WITH_CAUSE : unknown == 0 || share < SHARE_OF_CONCERN)
		return NULL;
	if (samples > 0)
		buffer_printf(&text, "%.0f%% of the CPU samples have no name. ", 100 * share);
	if (cause)
		buffer_printf(&text, "Code from before the attach is not named: %s.", cause);
	else
		buffer_add_text(&text, "They fell in stubs, or in code from before the attach that "
				       "no rundown had named by then. See rundown in "
				       "inlinewatch.conf(5).");
	return arena_strdup(reader_arena(reader), buffer_text(&text));
}
