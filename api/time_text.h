/* Times as users write them. Results are microseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* RFC 3339 (UTC if it has no zone), a date, epoch seconds or milliseconds, "now", or an age. */
bool parse_time(const char *text, int64_t now, int64_t *time);
