#include "common/clock.h"

#include <stdio.h>
#include <sys/resource.h>

#define END_OF_YEAR_9999 (253402300800 * SECOND - 1)

int64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

int64_t clock_cpu_of_children(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND + usage.ru_utime.tv_usec +
	       usage.ru_stime.tv_usec;
}

int64_t clock_now(void)
{
	return clock_read(CLOCK_REALTIME);
}

int64_t clock_monotonic(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

struct timespec clock_deadline(int64_t timeout)
{
	int64_t end = clock_monotonic() + timeout;

	return (struct timespec){ .tv_sec = end / SECOND, .tv_nsec = end % SECOND * 1000 };
}

void clock_format(int64_t time, char text[RFC3339_SIZE])
{
	struct tm parts;

	if (time < 0)
		time = 0;
	if (time > END_OF_YEAR_9999)
		time = END_OF_YEAR_9999;

	time_t seconds = time / SECOND;
	size_t length = strftime(text, RFC3339_SIZE, "%FT%T", gmtime_r(&seconds, &parts));
	snprintf(text + length, RFC3339_SIZE - length, ".%03dZ",
		 (int)(time % SECOND / MILLISECOND));
}
