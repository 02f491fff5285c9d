/* What a MethodDef's attributes, and those of its types, say about who wrote it. */
#pragma once

#include "dotnet/assembly/metadata.h"

/* [GeneratedCode], which source generators and other tools apply. */
bool metadata_is_by_generator(const struct metadata *md, uint32_t method);
/* [CompilerGenerated]. Lambdas and state machines have it too, though people wrote their code. */
bool metadata_is_by_compiler(const struct metadata *md, uint32_t method);
