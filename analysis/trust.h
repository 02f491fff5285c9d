/* How far to trust a predicted verdict. docs/first-day.md has the measurements behind this. */
#pragma once

#include "analysis/refusal.h"

/* Each gives a sentence or two that stand alone, or NULL unless the build is predicted. */

/* Of a decision. `refusal` has no reason if it inlined. */
const char *trust_in_decision(struct reader *reader, int64_t build, const struct refusal *refusal);
/* Of a call about which the JIT reported nothing. */
const char *trust_in_silence(struct reader *reader, int64_t build);
/* Of a refusal whose call the samples of the running code may have shown being made. */
const char *trust_in_finding(struct reader *reader, int64_t build, const struct refusal *refusal,
			     bool has_samples);

/* Whether it is predicted, and the running code may well have inlined the call. */
bool is_doubtful_prediction(struct reader *reader, int64_t build, const struct refusal *refusal);
