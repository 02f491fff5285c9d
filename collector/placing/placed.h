/* What the placer yields: compilations whose decisions are tied to calls in the IL. */
#pragma once

#include "dotnet/eventpipe/runtime_events.h"
#include "store/flags.h"

struct assembly;

/* The type that events give to a method made at run time. */
#define DYNAMIC_TYPE "dynamicClass"

/* What the runtime said of a module's precompiled code when it loaded that. */
enum native_use {
	NATIVE_USE_UNKNOWN,
	NATIVE_USED,
	NATIVE_IGNORED,
};

/* An assembly that one process uses. It lives as long as its placer. */
struct code_module {
	const char *path;  /* the process's own; for a bundled assembly, the bundle's */
	const char *entry; /* its name within the bundle, or NULL */
	/* Shared between processes. Set whenever one of its methods is handed out, until
	 * placer_trim; at other times ask placer_read_module. */
	struct assembly *assembly;
	enum native_use native_use;
	uint64_t user; /* the caller's; starts as 0 */
};

enum method_origin {
	METHOD_DEFINED,	   /* `token` is a MethodDef of `module` */
	METHOD_REFERENCED, /* `token` is a MemberRef of `module`; the definition is out of reach */
	METHOD_REPORTED,   /* known only by the runtime's three texts */
};

/* A generic definition, never an instantiation. It lives until placer_trim. */
struct code_method {
	enum method_origin origin;
	uint32_t token;
	struct code_module *module; /* NULL for METHOD_REPORTED */
	/* METHOD_REPORTED only: UTF-8 in the runtime's notation, the type without arguments. */
	const char *type_text;
	const char *name_text;
	const char *signature_text;
	uint64_t user; /* the caller's; starts as 0 */
};

/*
 * A call, callvirt, newobj or calli instruction; or, with CALL_ADDED, a call of the JIT's own. That
 * has the offset of the instruction that it is for, or else the size of the IL.
 */
struct code_call {
	struct code_method *target; /* the method that the IL names; for calli, a METHOD_REPORTED */
	uint32_t il_offset;
	uint32_t nth;	/* 1 for the method's first call to this target */
	uint32_t flags; /* CALL_* */
};

#define ORDINAL_NONE UINT32_MAX

/* Its ordinal is its index plus one. */
struct placed_decision {
	struct code_method *callee;
	const char *instantiation; /* "int, __Canon": the type's, then the method's; or NULL */
	const char *reason;	   /* NULL for a success */
	/* An unplaced decision has no call, no parent, and a caller only if the event names it. */
	struct code_method *caller;
	const struct code_call *call;
	uint32_t parent; /* an ordinal, 0 for the root, or ORDINAL_NONE */
	uint32_t depth;	 /* 1 for the root's calls; 0 if it, or an ancestor, is unplaced */
	uint32_t flags;	 /* NODE_*, except NODE_OWN */
};

struct placed_tail_call {
	struct code_method *caller;
	struct code_method *callee; /* NULL if the JIT did not know it */
	const char *reason;	    /* NULL for a success */
	enum tail_call_type type;   /* of a success */
	bool prefixed;
};

/*
 * The arrays last until the next call that passes the placer an event. Reasons and instantiations
 * are interned: equal texts are one pointer, until placer_trim.
 *
 * A screening failure comes before its parent in the order of ordinals. It is discarded if that
 * parent was refused, or if the JIT later found the virtual call's target and decided again.
 * Any decision is discarded if it lies in a part of the root that OSR code cannot reach.
 */
struct placed_compilation {
	struct code_method *root;
	const char *instantiation; /* an argument that the events do not reveal is "?" */
	uint64_t method_id;
	uint64_t module_id;   /* the runtime's, of the root; 0 if both start and end were missed */
	uint64_t fingerprint; /* a hash_fast of all that its events give to placing */
	uint64_t thread;
	uint64_t started_ticks; /* 0 if the start was missed */
	uint64_t ended_ticks;	/* of its last event */
	uint64_t address;	/* 0 if the end was missed, and so are native_size and tier */
	uint32_t native_size;
	uint32_t il_size; /* as the runtime reports it; 0 if the start was missed */
	enum jit_tier tier;
	bool complete;
	bool is_stub;  /* the runtime wrote its IL, to start or resume an async method or for a
			  P/Invoke */
	bool is_thunk; /* the stub that wraps an async method in a task */
	const struct placed_decision *decisions;
	size_t decision_count;
	const struct placed_tail_call *tail_calls;
	size_t tail_call_count;
};
