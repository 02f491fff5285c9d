/* How long a runtime keeps its JIT waiting while it lists its code. */
#pragma once

#include <stdint.h>

/*
 * In microseconds, from the size of the JIT's executable memory. Negative if that is 0, or the
 * runtime, such as 9.0.4, has not been measured.
 */
int64_t rundown_pause_bound(const char *runtime, uint64_t code_bytes);
