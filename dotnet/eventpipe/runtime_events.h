/* The runtime's own events. A trace does not describe their fields, so the layouts are here.
 *
 * Every text is a span of UTF-16LE without its terminator, unaligned, and not checked for
 * validity. It points into the event's payload, and lasts as long as that does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/span.h"
#include "dotnet/eventpipe/nettrace.h"

#define RUNTIME_PROVIDER_NAME "Microsoft-Windows-DotNETRuntime"

/* Inlining and tail calls (0x1000), compilations (0x10) and modules (0x8). */
#define RUNTIME_INLINING_KEYWORDS 0x1018u
#define RUNTIME_INLINING_LEVEL 5u
#define RUNTIME_INLINING_SPEC RUNTIME_PROVIDER_NAME ":0x1018:5"

enum runtime_event_id {
	EVENT_ID_METHOD_LOAD = 143,
	EVENT_ID_METHOD_UNLOAD = 144,
	EVENT_ID_JIT_STARTED = 145,
	EVENT_ID_MODULE_LOAD = 152,
	EVENT_ID_MODULE_UNLOAD = 153,
	EVENT_ID_ASSEMBLY_LOAD = 154,
	EVENT_ID_INLINING_SUCCEEDED = 185,
	EVENT_ID_RUNTIME_INFORMATION = 187,
	EVENT_ID_TAIL_CALL_SUCCEEDED = 188,
	EVENT_ID_TAIL_CALL_FAILED = 191,
	EVENT_ID_INLINING_FAILED = 192,
	EVENT_ID_TIERED_SETTINGS = 280,
	EVENT_ID_LIMIT,
};

enum runtime_event_kind {
	RUNTIME_EVENT_OTHER,
	RUNTIME_EVENT_JIT_STARTED,     /* .jit_started */
	RUNTIME_EVENT_INLINING,	       /* .inlining */
	RUNTIME_EVENT_TAIL_CALL,       /* .tail_call */
	RUNTIME_EVENT_METHOD_LOAD,     /* .method; ends the thread's compilation */
	RUNTIME_EVENT_METHOD_UNLOAD,   /* .method */
	RUNTIME_EVENT_METHOD_RUNDOWN,  /* .method */
	RUNTIME_EVENT_MODULE_LOAD,     /* .module */
	RUNTIME_EVENT_MODULE_UNLOAD,   /* .module */
	RUNTIME_EVENT_MODULE_RUNDOWN,  /* .module */
	RUNTIME_EVENT_ASSEMBLY,	       /* .assembly; loaded, or listed by a rundown */
	RUNTIME_EVENT_INFORMATION,     /* .information; at start-up, or in a rundown */
	RUNTIME_EVENT_TIERED_SETTINGS, /* .tiered_flags */
	RUNTIME_EVENT_PROCESS,	       /* .process; as a session ends */
};

struct event_method_name {
	struct span type;      /* N.Outer+In`1[System.__Canon] */
	struct span name;      /* without the method's type arguments */
	struct span signature; /* instance !0  (int32,class N.I) */
	/* The three with their terminators, as they lie in the payload: a key for caches. */
	struct span whole;
};

struct jit_started_event {
	uint64_t method_id;
	uint64_t module_id;
	uint32_t token; /* 0 for a dynamic method */
	uint32_t il_size;
	struct event_method_name name;
};

struct inlining_event {
	struct event_method_name root;
	struct event_method_name inliner; /* the root, except in a screening failure */
	struct event_method_name inlinee;
	bool succeeded;
	bool fail_always;
	struct span reason; /* empty for a success */
};

enum tail_call_type {
	TAIL_CALL_TYPE_OPTIMIZED,
	TAIL_CALL_TYPE_LOOP,
	TAIL_CALL_TYPE_HELPER,
};

struct tail_call_event {
	struct event_method_name root;
	struct event_method_name caller;
	struct event_method_name callee;
	bool succeeded;
	bool prefixed;
	uint32_t type;	    /* enum tail_call_type, for a success */
	struct span reason; /* empty for a success */
};

enum method_event_flag {
	METHOD_EVENT_DYNAMIC = 0x1,
	METHOD_EVENT_JITTED = 0x8,
	METHOD_EVENT_JIT_HELPER = 0x10,
};

enum jit_tier {
	JIT_TIER_UNKNOWN,
	JIT_TIER_MINOPTS,
	JIT_TIER_OPTIMIZED,
	JIT_TIER_0,
	JIT_TIER_1,
	JIT_TIER_OSR,
	JIT_TIER_0_INSTRUMENTED,
	JIT_TIER_1_INSTRUMENTED,
};

struct method_event {
	uint64_t method_id;
	uint64_t module_id;
	uint64_t address;
	uint32_t size;
	uint32_t token;
	uint32_t flags; /* enum method_event_flag */
	enum jit_tier tier;
	struct event_method_name name;
};

enum module_event_flag {
	MODULE_EVENT_DYNAMIC = 0x4,
	MODULE_EVENT_READY_TO_RUN = 0x20,
};

struct module_event {
	uint64_t module_id;
	uint64_t assembly_id;
	uint32_t flags;	  /* enum module_event_flag */
	struct span path; /* a bare name if the module was not loaded from a file of its own */
	uint8_t pdb_id[NETTRACE_GUID_SIZE]; /* as in the CodeView record; zeros if there is none */
	uint32_t pdb_age;
	struct span pdb_path; /* on the machine that built it */
};

struct assembly_event {
	uint64_t assembly_id;
	uint32_t flags;
	struct span full_name; /* Shop, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null */
};

enum runtime_sku {
	RUNTIME_SKU_MONO = 0x4,
};

struct information_event {
	uint16_t sku;
	uint16_t product_version[4];
	uint16_t file_version[4];
	struct span runtime_path; /* .../shared/Microsoft.NETCore.App/8.0.15/libcoreclr.so */
};

struct process_event {
	struct span command_line;
	struct span os;		  /* empty before .NET 5 */
	struct span architecture; /* likewise */
};

struct runtime_event {
	enum runtime_event_kind kind;
	union {
		struct jit_started_event jit_started;
		struct inlining_event inlining;
		struct tail_call_event tail_call;
		struct method_event method;
		struct module_event module;
		struct assembly_event assembly;
		struct information_event information;
		uint32_t tiered_flags;
		struct process_event process;
	};
};

/* What an event of this type decodes to. It reads no payload, so use it to skip events. */
enum runtime_event_kind runtime_event_kind(const struct event_type *type);

/* Sets ret->kind in any case. Returns false if the payload is too short for its layout: treat
 * that event as lost. Bytes that a later version appends are ignored. */
bool runtime_event_decode(const struct nettrace_event *event, struct runtime_event *ret);
