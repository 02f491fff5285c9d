/*
 * Methods, their bodies and the calls in them, by row id. An unknown id gives a struct of zeroes,
 * or a NULL text.
 */
#pragma once

#include "dotnet/source/source_text.h"
#include "store/read/reader.h"
#include "store/verdict.h"

/* A method's identity, the same in every build. */
struct stored_method {
	int64_t id;
	const char *assembly; /* NULL if unresolved */
	/* These are never NULL. The printed name is type + "." + name + signature + part. */
	const char *type;
	const char *name;
	const char *signature;
	const char *part; /* empty unless the compiler generated the method */
};

const struct stored_method *stored_method(struct reader *reader, int64_t id) NEVER_NULL;
/* Shop.Cart.Total(int) */
const char *method_name(struct reader *reader, int64_t method);

/* Of the method and its overloads, the only one that `build` has and `other` lacks; else 0. */
int64_t lone_overload(struct reader *reader, int64_t method, int64_t build, int64_t other);
/* How many of them the build has, in assemblies whose every method is known. */
int64_t count_overloads(struct reader *reader, int64_t build, int64_t method);

/* One version of an assembly. */
struct stored_module {
	const char *assembly;
	unsigned flags;	      /* MODULE_* */
	const char *no_lines; /* why there are no source positions */
	const char *version;  /* NULL if unknown */
};

const struct stored_module *stored_module(struct reader *reader, int64_t id) NEVER_NULL;
/* The modules that a build loaded. */
struct ids build_modules(struct reader *reader, int64_t build);

struct stored_call {
	struct site_key site;
	int il_offset;
	unsigned flags; /* CALL_* */
	int64_t file;	/* 0 if the statement is unknown */
	struct extent statement;
	size_t index; /* counts the calls of this read from 0, for side tables */
};

struct stored_calls LIST_OF(struct stored_call);

/* A method as it stands in one module. */
struct stored_body {
	int64_t id;
	int64_t method;
	int64_t module;	 /* 0 if unresolved */
	int64_t il_size; /* NO_VALUE if unknown */
	unsigned flags;	 /* BODY_* */
	uint32_t token;	 /* its MethodDef; 0 if unresolved */
	int64_t file;
	int64_t line; /* of the first statement */
	int64_t end_line;
	size_t index; /* counts the bodies of this read from 0, for side tables */
};

/* The same id gives the same pointer. */
const struct stored_body *stored_body(struct reader *reader, int64_t id) NEVER_NULL;
/* The method as the build has it, or NULL. */
const struct stored_body *body_in_build(struct reader *reader, int64_t build, int64_t method);
/* Whether it comes with the runtime, as far as its assembly's name tells. */
bool body_is_in_framework(struct reader *reader, const struct stored_body *body);
/* The same, but NULL too if the build has loaded versions that differ in size. */
const struct stored_body *sole_body_in_build(struct reader *reader, int64_t build, int64_t method);
/* By offset. `body` is a pointer that stored_body gave. Empty without BODY_CALLS_LISTED. */
struct stored_calls body_calls(struct reader *reader, const struct stored_body *body);
/* NULL if no call is there. */
const struct stored_call *call_at(struct reader *reader, const struct stored_body *body,
				  int il_offset);
/* How many of the body's calls name that method. */
int count_calls(struct reader *reader, const struct stored_body *body, int64_t target);

/* For a call without a line, its caller's file. */
static inline int64_t call_file(const struct stored_body *caller, const struct stored_call *call)
{
	return call->file ?: caller->file;
}

/* As the PDB names it. */
const char *file_path(struct reader *reader, int64_t file);
/* The runtime's text. */
const char *reason_text(struct reader *reader, int64_t reason);
/* The other way round. NULL gives 0, and a text that no decision has gives NO_VALUE. */
int64_t find_reason(struct reader *reader, const char *text);
/* Type arguments: "int, __Canon". */
const char *instantiation_text(struct reader *reader, int64_t instantiation);
