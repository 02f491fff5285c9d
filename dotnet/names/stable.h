/* Takes out of compiler-made names the numbers that change when unrelated code is edited. */
#pragma once

#include "common/arena.h"
#include "dotnet/assembly/metadata.h"

#define ANONYMOUS_TYPE "AnonymousType"

/* F# names a closure after the nearest binding and its line: total@12, total@12-1. */
struct fsharp_name {
	struct span binding;
	unsigned long line;
};

bool split_fsharp_name(const char *name, struct fsharp_name *ret);

/* `name` is that of a TypeDef or TypeRef, less its arity. The result may be in the arena. */
struct span stable_type_name(const struct metadata *md, uint32_t type, struct span name,
			     struct arena *arena);
/* The part of that which needs no metadata: anonymous and file-local types. */
struct span stable_csharp_type_name(struct span name, struct arena *arena);

/* Methods that become alike are told apart as overloads are. */
struct span stable_method_name(const char *name);
