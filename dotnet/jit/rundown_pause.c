#include "dotnet/jit/rundown_pause.h"

#include "common/clock.h"

#include <stdlib.h>

int64_t rundown_pause_bound(const char *runtime, uint64_t code_bytes)
{
	(void)runtime;
	(void)code_bytes;
	return -1;
}
