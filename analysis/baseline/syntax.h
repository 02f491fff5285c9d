/* The words that the writer and the parser of a baseline share. */
#pragma once

#include "analysis/baseline/baseline.h"

#define BASELINE_TITLE "inlinewatch baseline, format"
#define BASELINE_FORMAT 1
#define BASELINE_MODE "mode:"
#define BASELINE_ASSEMBLY "own assembly:"
#define BASELINE_RUNTIME "runtime:"
#define BASELINE_CALLEE_SIZE "il="
#define BASELINE_CALLER_SIZE "caller-il="
#define BASELINE_ROOT "in "
#define BASELINE_UNREPORTED "unreported"
#define BASELINE_NOT_OPTIMIZED "not_optimized"

/* A word between the braces, which stands for one bit. */
struct baseline_word {
	const char *text; /* NULL after the last */
	unsigned callee_flag;
	unsigned call_flag;
	unsigned mark;
};

extern const struct baseline_word baseline_words[];
