#include "dotnet/jit/rundown_pause.h"

#include "common/clock.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/*
 * Each is about twice the longest that bench/rundown.py has measured, by MiB of code. .NET 8 also
 * lists the maps from IL to native code, in a time that grows with the square.
 */
#define MS_PER_SQUARED_MIB_ON_8 6
#define MS_PER_MIB_LOCKED 20
/* No wait was seen. This keeps the runtime's buffer for an unasked list to about 32 MiB. */
#define MS_PER_MIB_UNLOCKED 3

/* The lock went with dotnet/runtime#132757. */
static bool lists_without_lock(const char *runtime, long major)
{
	const char *patch = strrchr(runtime, '.');

	if (!patch || strchr(runtime, '-'))
		return false;
	return major > 10 || (major == 10 && strtol(patch + 1, NULL, 10) >= 13);
}

int64_t rundown_pause_bound(const char *runtime, uint64_t code_bytes)
{
	long major = strtol(runtime, NULL, 10);
	double mib = (double)code_bytes / (1 << 20);
	double per_mib = MS_PER_MIB_LOCKED;

	/* A rundown can crash .NET 6 while it compiles (dotnet/runtime#69375). 7 is not measured.
	 */
	if (major < 8 || code_bytes == 0)
		return -1;
	if (major == 8)
		per_mib = MS_PER_SQUARED_MIB_ON_8 * mib;
	else if (lists_without_lock(runtime, major))
		per_mib = MS_PER_MIB_UNLOCKED;
	return (int64_t)MIN(per_mib * mib * MILLISECOND, HOUR);
}
