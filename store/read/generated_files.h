/* Tells the source files that a tool wrote, without keeping their texts in memory. */
#pragma once

#include "store/read/reader.h"

/* False for file 0. */
bool file_is_generated(struct reader *reader, int64_t file);
