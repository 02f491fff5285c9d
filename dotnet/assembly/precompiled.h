/* What a ReadyToRun image says of its own machine code: which methods have any, and what is in it.
 */
#pragma once

#include "common/list.h"
#include "dotnet/assembly/assembly.h"

#define PRECOMPILED_SECTION_MAX (8U << 20)
#define PRECOMPILED_INLINES_MAX (1U << 20)

/* These are stored, so their values never change. */
enum native_code {
	NATIVE_CODE_NONE,
	NATIVE_CODE_WHOLE,
	/* Generic or runtime async. Its forms have entry points elsewhere, which are not read. */
	NATIVE_CODE_BY_FORM,
	NATIVE_CODE_ONLY_INLINED,
};

enum image_kind {
	IMAGE_LISTS_INLINES,
	IMAGE_WITHOUT_INLINES, /* that section was stripped */
	IMAGE_IN_COMPOSITE,    /* its code is in another file, so nothing is known */
};

/*
 * MethodDef rows. The callee is somewhere in the root's code, at any depth and in any of its forms.
 * A callee of 0 is a method of another assembly.
 */
struct precompiled_inline {
	uint32_t root;
	uint32_t callee;
};

struct precompiled_inlines LIST_OF(struct precompiled_inline);

struct precompiled_code {
	enum image_kind kind;
	struct span methods;		    /* an enum native_code for each row, from row 1 */
	struct precompiled_inlines inlines; /* by root and then callee. Only callees of 0 repeat */
};

/* `assembly` was opened from this image. The result is in `arena`. -ENOEXEC without native code. */
int precompiled_read(const struct image *image, const struct assembly *assembly,
		     struct arena *arena, struct precompiled_code *ret, struct error *error);

/* NATIVE_CODE_BY_FORM also where nothing is known. */
enum native_code precompiled_method(const struct precompiled_code *code, uint32_t row);

/* The rest is for tests of damaged and rare sections. */

enum inlining_format {
	INLINING_OF_NET_6,	/* section 114 */
	INLINING_OF_ONE_MODULE, /* section 119 */
	INLINING_OF_MODULES,	/* the same, if the header allows for several assemblies */
};

/* Keeps the inlines whose root is one of the assembly's `rows`. */
int precompiled_parse_inlines(struct span section, enum inlining_format format, uint32_t rows,
			      struct arena *arena, struct precompiled_inlines *ret);
