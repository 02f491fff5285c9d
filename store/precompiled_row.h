/* The column build_file.precompiled: what an own ReadyToRun image says of its code. */
#pragma once

#include "common/buffer.h"
#include "dotnet/assembly/precompiled.h"

/* Appends to `packed`. */
void precompiled_pack(const struct precompiled_code *code, struct buffer *packed);
/* The result is in `arena`. False if the bytes are damaged. */
bool precompiled_unpack(struct span packed, struct arena *arena, struct precompiled_code *ret);
