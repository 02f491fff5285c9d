/* Prints signatures with the least detail that tells the overloads in a type apart. */
#pragma once

#include "common/map.h"
#include "dotnet/assembly/members.h"
#include "dotnet/names/types.h"

enum {
	STYLE_QUALIFIED = 1 << 0, /* (Shop.Item) */
	STYLE_RESULT = 1 << 1,	  /* (Money)~int */
};

struct signature_style {
	uint8_t flags;
	uint32_t number; /* (int)~2, where nothing that C# can write differs; else 0 */
};

/* Zeroed, with `md` set, it is ready. It compares one type's methods at a time, on demand. */
struct overloads {
	const struct metadata *md;
	struct map compared; /* TypeDefs */
	struct map styles;   /* MethodDef to its style, for the few that need detail */
};

struct signature_style overloads_style(struct overloads *overloads, uint32_t method);
/* C# overloads these by their result, so it is always shown. */
bool is_conversion(const char *name);
void overloads_clear(struct overloads *overloads);

/* <T>(int, List<T>), and what the style adds. The first `n_inherited` of <T> are left out. */
void print_signature(struct type_printer *printer, const struct member *method,
		     struct signature_style style, uint32_t n_inherited);
