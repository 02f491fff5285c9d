/* Types, methods, fields and attributes, read from the tables. As in metadata.h, a bad token reads
 * as zeros and empty names. Damaged metadata can nest types or derive them in a circle, so bound
 * every walk, as TYPE_NESTING_MAX does. */
#pragma once

#include "dotnet/assembly/metadata.h"

#define TYPE_NESTING_MAX 64

/* Of a TypeDef or a TypeRef. */
struct type_label {
	const char *name_space; /* "" for a nested type, as a rule */
	const char *name;	/* List`1 */
	uint32_t enclosing;	/* a token of the same table, or 0 */
};

/* A MethodDef, Field, MemberRef or MethodSpec, as an instruction names it. */
struct member {
	uint32_t token;	 /* MethodDef, Field or MemberRef: a MethodSpec is looked through */
	uint32_t parent; /* TypeDef, TypeRef or TypeSpec; rarely a ModuleRef */
	uint32_t type;	 /* TypeDef or TypeRef: `parent` less its type arguments; 0 for arrays */
	const char *name;
	struct span signature;
	struct span arguments; /* a MethodSpec's, for signature_parse_list(); else empty */
};

struct type_label metadata_type_label(const struct metadata *md, uint32_t type);
bool metadata_type_is(const struct metadata *md, uint32_t type, const char *name_space,
		      const char *name);
/* The name of the assembly that a TypeRef points into; NULL if it is this one. */
const char *metadata_type_assembly(const struct metadata *md, uint32_t type);
/* A TypeDef or TypeRef itself; for a TypeSpec its generic type, or 0 if it is something else. */
uint32_t metadata_generic_type(const struct metadata *md, uint32_t type);

/* The TypeDef that declares a MethodDef or a Field. */
uint32_t metadata_declaring_type(const struct metadata *md, uint32_t member);
bool metadata_member(const struct metadata *md, uint32_t token, struct member *ret);

/* The GenericParam rows of a TypeDef (those of its enclosing types come first) or a MethodDef. */
struct token_range metadata_generic_params(const struct metadata *md, uint32_t owner);

/* Whether `parent` bears the attribute. `ret_value`, if not NULL, gets its blob (II.23.3). */
bool metadata_attribute(const struct metadata *md, uint32_t parent, const char *name_space,
			const char *name, struct span *ret_value);

/* Whether a MethodDef or a TypeDef itself bears [Intrinsic]. */
bool metadata_is_intrinsic(const struct metadata *md, uint32_t token);
/* Of a TypeDef. */
bool metadata_is_delegate(const struct metadata *md, uint32_t type);
bool metadata_is_value_type(const struct metadata *md, uint32_t type);

/* Valid UTF-8 that the caller frees, or NULL. */
char *metadata_informational_version(const struct metadata *md);
char *metadata_target_framework(const struct metadata *md); /* .NETCoreApp,Version=v8.0 */
