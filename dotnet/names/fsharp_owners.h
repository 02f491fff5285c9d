/*
 * Finds the source function of each closure, state machine and inner function that F# made. They
 * are named after the nearest binding, and may stand in another type than their owner. So the whole
 * assembly is read at once.
 */
#pragma once

#include "dotnet/names/generated.h"

/* Whether F# made the method, or its type, from a part of some function. */
bool fsharp_is_generated(const struct metadata *md, uint32_t method);

/* Adds those whose owner is certain to generated->methods. */
void fsharp_find_owners(struct generated_methods *generated);
