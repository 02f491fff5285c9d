/* The verdicts in the final code of one recorded run, kept to compare with another's. */
#pragma once

#include "cli/try/assemblies.h"
#include "store/read/reader.h"

/* A zeroed one is empty. */
struct verdicts {
	struct map sites;
	struct arena arena;
};

#define AUTO_VERDICTS CLEANUP(verdicts_free)

void verdicts_add_build(struct verdicts *verdicts, struct reader *reader, int64_t build);
void verdicts_free(struct verdicts *verdicts);

/* The call sites that are inlined in one run and refused in the other. */
size_t verdicts_count_flips(const struct verdicts *before, const struct verdicts *after);
/* NULL if a call to the method has changed as it was meant to; else why not, as a sentence. */
const char *verdicts_explain_sameness(const struct verdicts *before, const struct verdicts *after,
				      const struct change *change, struct arena *arena);
