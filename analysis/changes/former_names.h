/*
 * Version 1.0.0 stored what Visual Basic and F# generate under the compiler's names. This finds
 * those methods again in a build that names them after their owners.
 */
#pragma once

#include "common/map.h"
#include "store/read/code.h"

/* By body id: its counterpart's id in the other build, or 0 if that cannot be known. */
void former_names_pair(struct reader *reader, int64_t former_build, int64_t build,
		       struct map *counterparts);
