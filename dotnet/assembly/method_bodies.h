/* The IL of every method, gathered from between the native code and data of an image. */
#pragma once

#include "common/buffer.h"
#include "dotnet/assembly/pe.h"

#define NO_BODY UINT32_MAX

struct method_bodies {
	struct buffer bytes; /* bodies, headers included, end to end */
	uint32_t offsets[];  /* into them, or NO_BODY; by MethodDef row */
};

int method_bodies_read(const struct image *image, const struct pe *pe, const struct metadata *md,
		       struct method_bodies **ret, struct error *error);
void method_bodies_free(struct method_bodies *bodies);
