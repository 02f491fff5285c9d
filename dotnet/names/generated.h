/*
 * Finds the source method from which a compiler made a lambda, a local function, a closure or a
 * state machine. Their own names give at best the owner's name without its overload, and hold
 * numbers that change with any edit. So ownership is read from the IL: a method owns what it refers
 * to.
 */
#pragma once

#include "common/map.h"
#include "dotnet/assembly/assembly.h"
#include "dotnet/assembly/members.h"

#define BASIC_LAMBDA "_Lambda$__"
#define BASIC_CLOSURE "_Closure$__"
#define BASIC_STATE_MACHINE "VB$StateMachine_"
#define FSHARP_SEQUENCE_STEP "GenerateNext" /* the MoveNext of a `seq { }` */

/* The values go into stored hashes, so they never change. */
enum generated_kind {
	GENERATED_LAMBDA,
	GENERATED_LOCAL_FUNCTION,
	GENERATED_STATE_MACHINE, /* a member of one */
	GENERATED_CLOSURE,	 /* its constructor; in F#, any member but Invoke */
	GENERATED_LAMBDA_CACHE,	 /* constructors of the holder of a generic method's lambdas */
	GENERATED_ADAPTER,	 /* Visual Basic fits a method to a delegate of another signature */
};

enum source_language {
	LANGUAGE_CSHARP,
	LANGUAGE_BASIC,
	LANGUAGE_FSHARP,
};

struct generated_method {
	enum generated_kind kind;
	uint32_t owner;	  /* the MethodDef that the programmer wrote */
	uint32_t kickoff; /* of a state machine: the owner, or its lambda or local function */
	uint32_t order;	  /* from 1, among the owner's of that kind, or local functions so named */
	enum source_language language;
};

/* It scans one type at a time, on demand. */
struct generated_methods {
	const struct assembly *assembly;
	struct map methods;  /* MethodDef to struct generated_method */
	struct map scanned;  /* TypeDefs: source types searched, generated types claimed */
	bool is_csharp_only; /* no name in it is one that Visual Basic or F# makes up */
	bool has_read_fsharp;
	uint64_t steps;
};

struct generated_methods generated_methods_of(const struct assembly *assembly);
/* NULL for a method that the programmer wrote, or whose owner is not known. */
const struct generated_method *generated_methods_find(struct generated_methods *generated,
						      uint32_t method);
void generated_methods_clear(struct generated_methods *generated);

/* Helper, of <Total>g__Helper|3_0 or of Helper@12. */
struct span local_function_name(const char *name);

/* The rest is for the searches themselves. This is false once they have taken too long. */
bool generated_take_step(struct generated_methods *generated);
/* Visits each method and field of the assembly's own types that the method's IL names. */
void generated_visit_references(struct generated_methods *generated, uint32_t method,
				void (*visit)(void *context, uint32_t method,
					      const struct member *member),
				void *context);
/* The MethodDef of a generated method, or 0. */
uint32_t generated_find_definition(struct generated_methods *generated,
				   const struct member *member);
