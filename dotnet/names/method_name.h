/* Methods and types named as C# programmers write them, the same in every build.
 *
 * A method prints as type + "." + name + signature + part. All text is valid UTF-8, and belongs to
 * the arena given, or is appended to the buffer given. Damaged metadata prints as "?". */
#pragma once

#include "common/arena.h"
#include "common/buffer.h"
#include "dotnet/assembly/assembly.h"
#include "dotnet/assembly/signature.h"

/* It follows the name of an async method or an iterator, for the method that has its code. */
#define STATE_MACHINE_PART ".MoveNext()"
#define ASYNC_HELPERS "System.Runtime.CompilerServices.AsyncHelpers"

/* Each of the four parts is cut to about this many bytes. The hash still tells such names apart. */
#define METHOD_NAME_PART_MAX 4096

struct method_name {
	const char *type;	/* System.Collections.Generic.List<T>.Enumerator */
	const char *name;	/* Total, get_Count, .ctor; a generated method has its owner's */
	const char *signature;	/* <T>(ref T, int[]), or (Money)~int */
	const char *part;	/* "", or for a generated method .lambda1(Item) */
	int64_t signature_hash; /* of the fully qualified signature and part */
};

/* Names the methods of one assembly, which must outlive it. It remembers what it has learnt of
 * overloads and generated code, so keep one with each assembly, and use it from one thread. */
struct method_namer;

struct method_namer *method_namer_new(const struct assembly *assembly);
void method_namer_free(struct method_namer *namer);

/* Takes a MethodDef, MemberRef or MethodSpec, and names the generic definition. Prefer the
 * MethodDef in the assembly that defines the method: a MemberRef lacks the names of type
 * parameters and `out`, so it is for unresolved methods and array accessors. False for any other
 * token. */
bool method_name_of_token(struct method_namer *namer, uint32_t token, struct arena *arena,
			  struct method_name *ret);

/* Version 1.0.0 gave no owner to what Visual Basic and F# generate. This is the name under which it
 * stored such a MethodDef; false for any other. */
bool method_former_name(struct method_namer *namer, uint32_t token, struct arena *arena,
			struct method_name *ret);
bool method_has_former_name(struct method_namer *namer, uint32_t token);

/* What Visual Basic or F# calls a MethodDef that it generated: Shop.Cart.total@12.Invoke. Stack
 * traces and the JIT use that name, which does not tell the owner. NULL for any other method. */
const char *method_compiled_name(struct method_namer *namer, uint32_t token, struct arena *arena);

/* For a method known only by an event's three strings. Addresses are left out. */
void method_name_of_event(const char *type, const char *name, const char *signature,
			  struct arena *arena, struct method_name *ret);

/* The type arguments in an event's type name, as "int, __Canon". NULL if it has none. */
const char *method_name_event_arguments(const char *type, struct arena *arena);

void method_name_print(const struct method_name *name, struct buffer *out);

/* The signature_hash of a text. It is stored, so it never changes. */
int64_t method_name_hash(struct span identity);

/* For listings. Any instruction's token, with its type arguments: List<int>.Add(int), Cart.items,
 * "text". `context` is the MethodDef whose type parameters !0 and !!0 mean; with 0 they print as
 * T0 and M0, which suits a name shared by all methods of a module. */
void token_name_print(const struct metadata *md, uint32_t token, uint32_t context,
		      struct buffer *out);

/* A local's or a parameter's type, without namespaces. */
void type_name_print(const struct metadata *md, const struct sig_type *type, uint32_t context,
		     struct buffer *out);
