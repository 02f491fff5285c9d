/* Which methods the JIT is asked to list, before the program's methods are known. */
#pragma once

#include "analysis/naming/naming.h"
#include "common/buffer.h"

/* Appends a value for DOTNET_JitDisasm that takes in every method that the pattern could name. */
void asm_filter_add(struct buffer *filter, const struct method_pattern *pattern);
