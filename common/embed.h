/* Builds a file of the source tree into the binary. List the file in sources.am too. */
#pragma once

#include "common/span.h"

/*
 * At file scope. `name` becomes a NUL-terminated string; `path` is from the top of the tree. The
 * name is global, since link-time optimisation may move its users to another object.
 */
#define EMBED_FILE(name, path)                                                                     \
	__asm__(".globl " #name ", " #name "_end\n"                                                \
		".hidden " #name ", " #name "_end\n"                                               \
		".pushsection .rodata\n" #name ":\n"                                               \
		".incbin \"" path "\"\n" #name "_end:\n"                                           \
		".byte 0\n"                                                                        \
		".popsection\n");                                                                  \
	extern const char(name)[] __attribute__((visibility("hidden")));                           \
	extern const char name##_end[] __attribute__((visibility("hidden")))

#define EMBEDDED_SPAN(name) span_of((name), (uintptr_t)name##_end - (uintptr_t)(name))
