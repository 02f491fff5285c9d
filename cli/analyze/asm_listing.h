/* Reads what DOTNET_JitDisasm writes, and compares the JIT's method names with ours. */
#pragma once

#include "analysis/naming/naming_syntax.h"
#include "common/buffer.h"

#include <stdio.h>

struct asm_listing {
	char *method;	    /* Shop.Cart:Total(int):int:this */
	struct buffer text; /* every line */
	int64_t code_size;
};

/* Fills a zeroed or used listing with the next whole one. False at the end of the file. */
bool asm_listing_next(FILE *file, struct asm_listing *listing);
void asm_listing_clear(struct asm_listing *listing);

/* The JIT's name of the method that an instruction calls or jumps to; absent for other lines. */
struct slice asm_call_target(struct slice line);

/* The JIT prints enums as integers and references as `byref`, so parameters need not agree. */
enum name_fit {
	FIT_NONE,
	FIT_NAME,
	FIT_PARAMETER_COUNT,
	FIT_PARAMETERS,
	FIT_COMPILED_NAME, /* only a recording can tell this */
};

enum name_fit asm_name_fit(struct slice jit_name, const char *printed_name);
