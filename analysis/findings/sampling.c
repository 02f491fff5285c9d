#include "analysis/findings/sampling.h"

#include "analysis/coverage/coverage.h"
#include "common/buffer.h"
#include "store/read/builds.h"
#include "store/read/profile.h"

#include <inttypes.h>
#include <math.h>

/* The runtime's loader is not counted, since it cannot be told from the collector. */
#define DOMINANT_STARTUP_SHARE 0.25
#define FEW_SAMPLES 100

static const char *summarise(struct reader *reader, const struct sampling *sampling)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_printf(&text, "%s is ranked by %" PRId64 " CPU sample%s",
		      service_name(reader, sampling->service), sampling->samples,
		      sampling->samples == 1 ? "" : "s");
	if (isnan(sampling->seconds))
		buffer_add_text(
			&text,
			". An older release took some, so their CPU time and where in a method they fell are unknown.");
	else
		buffer_printf(&text, ", which stand for %.2f s.", sampling->seconds);
	if (sampling->startup_dominates > 0)
		buffer_printf(
			&text,
			" Start-up dominates: %.0f%% fell in the JIT, the host and code that was not yet optimised. A longer run would rank better.",
			100 * sampling->startup_share);
	else if (sampling->samples < FEW_SAMPLES)
		buffer_add_text(&text, " That is few, so the order is rough.");
	if (sampling->unnamed)
		buffer_printf(&text, " %s", sampling->unnamed);
	return arena_strdup(reader_arena(reader), buffer_text(&text));
}

static bool dominates(int64_t startup, int64_t warm, int64_t all)
{
	return startup > warm && (double)startup >= DOMINANT_STARTUP_SHARE * (double)all;
}

/* The answer must hold whatever the unknown samples were in. */
static int judge_startup(const struct cpu_time *time)
{
	int64_t unknown = time->unknown_samples;

	if (dominates(time->startup_samples, time->warm_samples + unknown, time->samples))
		return 1;
	return dominates(time->startup_samples + unknown, time->warm_samples, time->samples) ? -1
											     : 0;
}

struct sampling describe_sampling(struct reader *reader, int64_t build)
{
	const struct stored_build *stored = stored_build(reader, build);
	const struct cpu_time time = build_cpu_time(reader, build);
	struct sampling sampling = { stored->service,	   build,
				     stored->samples,	   .seconds = NAN,
				     .startup_share = NAN, .startup_dominates = -1 };

	if (time.samples == stored->samples) {
		sampling.seconds = (double)time.nanoseconds / 1e9;
		sampling.startup_share = (double)time.startup_samples / (double)time.samples;
		sampling.startup_dominates = judge_startup(&time);
	}
	sampling.unnamed = why_samples_are_unnamed(reader, build);
	sampling.summary = summarise(reader, &sampling);
	return sampling;
}
