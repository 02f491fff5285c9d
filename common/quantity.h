/* Durations and sizes as people write them. Each parser takes the whole text, or fails. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a duration may be besides amounts with units, such as 1.5s, 1h30m or 2weeks. */
enum duration_form {
	DURATION_SECONDS = 1 << 0, /* 90 */
	DURATION_CLOCK = 1 << 1,   /* [[DD:]HH:]MM:SS, as dotnet-trace takes it */
	DURATION_SPACED = 1 << 2,  /* 90 days */
};

bool parse_duration(const char *text, unsigned forms, int64_t *microseconds);
/* 4096, 1.5 G, 2GiB or 500MB. */
bool parse_size(const char *text, int64_t *bytes);
/* A number alone, such as 12 or 1.25, times `unit` and rounded down. */
bool parse_decimal(const char *text, int64_t unit, int64_t *quantity);
