/* Own assemblies and methods that have no verdicts at all, however whole the recording is. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "store/read/recording.h"

/* Why `analyze` skipped the assembly that this problem names; NULL for any other problem. */
const char *skipping_cause(const struct unread_file *file);
/* Names those that `analyze` has skipped in the build. Zeroed if there are none. */
struct no_data why_skipped(struct reader *reader, int64_t build);
/* The name of an own assembly that is a Debug build, or NULL. */
const char *own_debug_assembly(struct reader *reader, int64_t build);
/* Says so if `analyze` has neither compiled the method nor inlined it. Zeroed otherwise. */
struct no_data why_method_skipped(struct reader *reader, int64_t build,
				  const struct stored_body *body);
