/* Metadata in the notation of the runtime's events, so that the two can be compared. */
#pragma once

#include "common/buffer.h"
#include "dotnet/assembly/members.h"
#include "dotnet/assembly/signature.h"

/* Appends a TypeDef's or TypeRef's name: System.Collections.Generic.List`1+Enumerator. */
void runtime_type_name(const struct metadata *metadata, uint32_t type, struct buffer *out);

/*
 * Appends a signature: instance !0  (int32,class N.I). That notation leaves out enclosing types and
 * the number of type parameters; the result is a hash of what it left out.
 */
uint64_t runtime_signature(const struct metadata *metadata, const struct sig_method *signature,
			   struct buffer *out);

static inline uint64_t hash_combine(uint64_t hash, uint64_t more)
{
	return (hash ^ (hash >> 29) ^ more) * 0x9e3779b97f4a7c15U + 1;
}
