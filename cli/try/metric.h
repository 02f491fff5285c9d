/* The number in a command's output that --metric names. */
#pragma once

#include "cli/try/reading.h"
#include "common/error.h"
#include "common/span.h"

#include <regex.h>

/* A POSIX extended expression, in which \d is a digit too. Release it with regfree. */
int metric_compile(const char *pattern, regex_t *metric, struct error *error);
/* The number in the last match: in its first group if that has one. It must be above 0. */
int metric_read(const regex_t *metric, struct span output, struct reading *reading,
		struct error *error);
