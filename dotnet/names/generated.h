/*
 * Finds the source method from which the C# compiler made a lambda, a local function, a closure or
 * a state machine. Their own names give the owner's name but not its overload, and hold numbers
 * that change with any edit. So ownership is read from the IL: a method owns what it refers to.
 */
#pragma once

#include "common/map.h"
#include "dotnet/assembly/assembly.h"

/* The values go into stored hashes, so they never change. */
enum generated_kind {
	GENERATED_LAMBDA,
	GENERATED_LOCAL_FUNCTION,
	GENERATED_STATE_MACHINE, /* a member of one */
	GENERATED_CLOSURE,	 /* its constructor */
	GENERATED_LAMBDA_CACHE,	 /* constructors of the holder of a generic method's lambdas */
};

struct generated_method {
	enum generated_kind kind;
	uint32_t owner;	  /* the MethodDef that the programmer wrote */
	uint32_t kickoff; /* of a state machine: the owner, or its lambda or local function */
	uint32_t
		order; /* from 1, among the owner's of that kind; for a local function, that name */
};

/* Zeroed, with `assembly` set, it is ready. It scans one type at a time, on demand. */
struct generated_methods {
	const struct assembly *assembly;
	struct map methods; /* MethodDef to struct generated_method */
	struct map scanned; /* TypeDefs: source types searched, generated types claimed */
	uint64_t steps;
};

/* NULL for a method that the programmer wrote, or that nothing refers to. */
const struct generated_method *generated_methods_find(struct generated_methods *generated,
						      uint32_t method);
void generated_methods_clear(struct generated_methods *generated);

/* Helper, of <Total>g__Helper|3_0. */
struct span local_function_name(const char *name);
