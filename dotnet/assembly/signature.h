/* Signature blobs (ECMA-335 II.23.2) as trees. The nodes belong to the arena given. Tokens in them
 * are not checked against any table, and TypeSpecs are not followed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/arena.h"
#include "common/span.h"

#define SIGNATURE_DEPTH_MAX 64
#define SIGNATURE_SIZE_MAX 65536

enum element_type {
	ELEMENT_VOID = 0x01,
	ELEMENT_BOOLEAN,
	ELEMENT_CHAR,
	ELEMENT_I1,
	ELEMENT_U1,
	ELEMENT_I2,
	ELEMENT_U2,
	ELEMENT_I4,
	ELEMENT_U4,
	ELEMENT_I8,
	ELEMENT_U8,
	ELEMENT_R4,
	ELEMENT_R8,
	ELEMENT_STRING,
	ELEMENT_PTR,	     /* element */
	ELEMENT_BYREF,	     /* element */
	ELEMENT_VALUETYPE,   /* token */
	ELEMENT_CLASS,	     /* token */
	ELEMENT_VAR,	     /* number: a type's parameter, !0 */
	ELEMENT_ARRAY,	     /* element; number is the rank */
	ELEMENT_GENERICINST, /* element is the CLASS or VALUETYPE; arguments */
	ELEMENT_TYPEDBYREF,
	ELEMENT_I = 0x18,
	ELEMENT_U,
	ELEMENT_FNPTR = 0x1b, /* method */
	ELEMENT_OBJECT,
	ELEMENT_SZARRAY, /* element */
	ELEMENT_MVAR,	 /* number: a method's parameter, !!0 */
	ELEMENT_CMOD_REQD,
	ELEMENT_CMOD_OPT,
	ELEMENT_SENTINEL = 0x41,
	ELEMENT_PINNED = 0x45,
};

/* The low four bits of a signature's first byte. */
enum signature_kind {
	SIGNATURE_DEFAULT,
	SIGNATURE_CDECL,
	SIGNATURE_STDCALL,
	SIGNATURE_THISCALL,
	SIGNATURE_FASTCALL,
	SIGNATURE_VARARG,
	SIGNATURE_FIELD,
	SIGNATURE_LOCALS,
	SIGNATURE_PROPERTY,
	SIGNATURE_UNMANAGED,
	SIGNATURE_ARGUMENTS,
};

struct sig_list {
	uint32_t count;
	struct sig_type *types;
};

struct sig_modifier {
	bool required;
	uint32_t token;
	struct sig_modifier *next;
};

/* Modifiers and `pinned` are fields, never a `kind`. */
struct sig_type {
	enum element_type kind;
	bool pinned;
	uint32_t token;
	uint32_t number;
	struct sig_type *element;
	struct sig_list arguments;
	struct sig_method *method;
	struct sig_modifier *modifiers;
};

struct sig_method {
	enum signature_kind kind;
	bool has_this;
	bool explicit_this;
	uint32_t n_type_params;
	struct sig_type result;
	struct sig_list params;
	uint32_t n_fixed; /* the parameters before a vararg call's sentinel; else all */
};

/* What a call does to the stack, with no tree built. */
struct sig_shape {
	bool has_this;
	bool returns_value;
	uint32_t n_type_params;
	uint32_t n_params;
};

/* Each is false if the blob is malformed, of another kind, or past the limits above. */
bool signature_parse_method(struct span blob, struct arena *arena, struct sig_method *ret);
bool signature_parse_field(struct span blob, struct arena *arena, struct sig_type *ret);
bool signature_parse_type(struct span blob, struct arena *arena,
			  struct sig_type *ret); /* TypeSpec */
/* A method's locals, or a MethodSpec's type arguments. */
bool signature_parse_list(struct span blob, struct arena *arena, struct sig_list *ret);
bool signature_shape(struct span blob, struct sig_shape *ret);
/* The type that a TypeSpec names or instantiates; 0 for an array, a pointer and the like. */
uint32_t signature_head_type(struct span blob);

/* For a type with an element code of its own, "int" and "Int32" (in System); else NULL. */
const char *element_keyword(enum element_type kind);
const char *element_type_name(enum element_type kind);
