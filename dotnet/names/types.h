/* Prints types and parameter lists from metadata in C# syntax. */
#pragma once

#include "dotnet/names/method_name.h"

struct type_printer {
	const struct metadata *md;
	struct arena *scratch;
	struct buffer *out;
	size_t limit;	    /* printing stops once `out` is this long */
	uint32_t type;	    /* the TypeDef whose parameters !0, !1... are; or 0 */
	uint32_t method;    /* the MethodDef for !!0; or 0 */
	uint32_t params_of; /* the MethodDef whose rows say `in` or `out`; or 0 */
	uint32_t owner;	    /* the MethodDef from which `method` was generated; or 0 */
	bool qualified;	    /* with namespaces */
};

/* A printer in the context of a MethodDef, or of none, for one part of a name. */
struct type_printer type_printer_new(const struct metadata *md, uint32_t method,
				     struct arena *scratch, struct buffer *out);

/* A MethodDef's types and name as metadata has them, joined by dots. */
void print_compiled_name(struct type_printer *printer, uint32_t method);
/* Text from metadata, which need not be valid UTF-8. */
void print_identifier(struct type_printer *printer, struct span text);
void print_type(struct type_printer *printer, const struct sig_type *type);
/* A TypeDef, TypeRef or TypeSpec. A generic definition prints with its parameters. */
void print_type_token(struct type_printer *printer, uint32_t token);
/* <int, string>; nothing for an empty list. */
void print_type_arguments(struct type_printer *printer, struct sig_list arguments);
/* <T, U>: the method's own, from number `first`. */
void print_type_parameters(struct type_printer *printer, uint32_t first, uint32_t count);
/* (int, ref T) */
void print_parameters(struct type_printer *printer, const struct sig_method *method);

/* How many type parameters a name such as List`1 declares. Cuts that mark off. */
uint32_t take_arity(struct span *name);
