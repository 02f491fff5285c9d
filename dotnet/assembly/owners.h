/* Which type declares each method and field, and which encloses each type, without a search. */
#pragma once

#include "dotnet/assembly/metadata.h"

/* Sets md->owners, which the caller frees, and returns its size. */
size_t owners_build(struct metadata *md);

/* The TypeDef that holds a MethodDef, Field or TypeDef; or 0. */
uint32_t owners_find(const struct metadata *md, uint32_t token);
