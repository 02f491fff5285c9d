/* All times and durations are microseconds. */
#pragma once

#include <stdint.h>

#define MILLISECOND ((int64_t)1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define RFC3339_SIZE sizeof("2026-03-01T09:30:00.123Z")

/* Since the Unix epoch. */
int64_t clock_now(void);
/* For deadlines. */
int64_t clock_monotonic(void);
/* The CPU time that this thread has used. */
int64_t clock_thread(void);
/* UTC with milliseconds. Times outside the years 1970 to 9999 print as the nearer end. */
void clock_format(int64_t time, char text[RFC3339_SIZE]);
