/* Takes out of compiler-made names the numbers that change when unrelated code is edited. */
#pragma once

#include "common/arena.h"
#include "dotnet/assembly/metadata.h"

/* `name` is that of a TypeDef or TypeRef, less its arity. The result may be in the arena. */
struct span stable_type_name(const struct metadata *md, uint32_t type, struct span name,
			     struct arena *arena);

/* Methods that become alike are told apart as overloads are. */
struct span stable_method_name(const char *name);
