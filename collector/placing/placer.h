/* Turns one process's runtime events into placed compilations. */
#pragma once

#include "collector/placing/assembly_cache.h"
#include "collector/placing/placed.h"
#include "common/error.h"

/* A compilation with more events keeps these, and is incomplete. */
#define COMPILATION_EVENTS_MAX 65536u
#define PLACER_MODULES_MAX 16384u

struct placer_hooks {
	/* Opens an assembly or a bundle: a descriptor that the placer closes, or -errno. */
	int (*open)(void *context, const char *path, struct error *error);
	/* It may call placer_read_module, placer_method and the two functions that describe one. */
	void (*compiled)(void *context, const struct placed_compilation *compilation);
	/* Once for each file that was needed and cannot be used. May be NULL. */
	void (*unusable)(void *context, const char *path, const char *cause);
	/*
	 * Called when a module that no event has named is not among the known files. It may call
	 * placer_add_file. May be NULL.
	 */
	void (*find_files)(void *context);
	/*
	 * Comes before placing, so the compilation has only what its events say: no root, decisions
	 * or tail calls. If it returns true, it is not placed. May be NULL.
	 */
	bool (*repeated)(void *context, const struct placed_compilation *compilation);
	void *context;
};

struct placer;

/* Borrows the cache, and copies the hooks. */
struct placer *placer_new(struct assembly_cache *cache,
			  const struct placer_hooks *hooks) NEVER_NULL;
void placer_free(struct placer *placer);
DEFINE_CLEANUP(struct placer *, placer_free)

/*
 * Names an assembly that the process may have loaded before the stream began: a mapped file, or one
 * in a folder to search. It is opened when first needed. A path that is known gives the same
 * module. NULL beyond PLACER_MODULES_MAX.
 */
struct code_module *placer_add_file(struct placer *placer, const char *path);
/* The same for each assembly of a single-file program. Fails with -ENOEXEC if it is no bundle. */
int placer_add_bundle(struct placer *placer, const char *path, struct error *error);
/*
 * A reference to an assembly X that the process has not loaded is tried as X.dll beside the
 * referring assembly, then in these folders and those of the known files. Such a file is never
 * taken for the module of a compilation.
 */
void placer_add_search_folder(struct placer *placer, const char *folder);
/* For the modules whose load events, which would say so, came before the stream began. */
void placer_note_ready_to_run_off(struct placer *placer);
/* The known modules in order of appearance, then NULL. */
struct code_module *placer_module_at(const struct placer *placer, size_t index);

/*
 * For a trace file, a first pass over its events. A rundown names modules only at the end, and one
 * thread's compilations can come before another thread's load of their module.
 */
void placer_preview(struct placer *placer, const struct runtime_event *event);
/* Takes any decoded event; it uses those on compilations, inlining, tail calls and modules. */
void placer_event(struct placer *placer, uint64_t thread, uint64_t ticks,
		  const struct runtime_event *event);
/* Events of this thread were dropped, or could not be decoded. */
void placer_loss(struct placer *placer, uint64_t thread);
/* At the end of the stream: yields the open compilations that have decisions, as incomplete. */
void placer_finish(struct placer *placer);

/*
 * Forgets every code_method and all else that can be worked out again. Call it, outside the hooks,
 * when the process has been quiet for some seconds or placer_memory is over budget. Then call
 * assembly_cache_trim. Unfinished compilations are not affected.
 */
void placer_trim(struct placer *placer);
/* About how many bytes placer_trim would release, not counting assemblies. */
size_t placer_memory(const struct placer *placer);

/* Sets module->assembly and returns it, or NULL if the file is unusable. */
struct assembly *placer_read_module(struct placer *placer, struct code_module *module);
/* NULL if the module is unusable or has no such MethodDef. */
struct code_method *placer_method(struct placer *placer, struct code_module *module,
				  uint32_t token);

/* The method whose code a rundown lists. `is_thunk` is as in a placed_compilation. */
struct code_method *placer_listed_method(struct placer *placer, const struct method_event *event,
					 bool *is_thunk) NEVER_NULL;

struct method_facts {
	bool has_il; /* false if it is abstract, native, unresolved or damaged */
	uint32_t il_size;
	uint32_t flags; /* BODY_*, except BODY_OWN and BODY_CALLS_LISTED */
};

struct method_facts placer_method_facts(struct placer *placer, struct code_method *method);
/* The calls of its IL, in order. They live until placer_trim. */
size_t placer_method_calls(struct placer *placer, struct code_method *method,
			   const struct code_call **calls);
