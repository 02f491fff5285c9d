/* All times and durations are microseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND ((int64_t)1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define RFC3339_SIZE sizeof("2026-03-01T09:30:00.123Z")

int64_t clock_read(clockid_t clock);
/* Since the Unix epoch. */
int64_t clock_now(void);
/* For deadlines. */
int64_t clock_monotonic(void);
/* On the same clock, for the waits of threads. */
struct timespec clock_deadline(int64_t timeout);
/* UTC with milliseconds. Times outside the years 1970 to 9999 print as the nearer end. */
void clock_format(int64_t time, char text[RFC3339_SIZE]);
/* The CPU time of the children that we have waited for, and of those that they waited for. */
int64_t clock_cpu_of_children(void);
