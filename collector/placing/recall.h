/*
 * Remembers what was made of a compilation, so that the same events need not be placed again.
 *
 * Placing depends on the events and on the assemblies that it has read. So a compilation is
 * recalled only in a process that has each module of its tree with the same content, and no other
 * version of any module that had been read by then.
 */
#pragma once

#include "collector/placing/placer.h"
#include "common/buffer.h"

/* Of all processes. When it is reached, everything is forgotten. */
#define RECALL_BYTES_MAX (4u << 20)

/* It and the placers that use it belong to one thread. */
struct recall;

struct recall *recall_new(void) NEVER_NULL;
void recall_free(struct recall *recall);
void recall_forget(struct recall *recall);

/* One process's use of it, inside the hooks of its placer. */
struct recaller {
	struct recall *recall;
	struct placer *placer;
	/* What is remembered in one scope is recalled in no other. */
	int64_t scope;
	/* Tells apart the ways in which the caller may store a module that has been read. */
	int64_t (*stored_as)(void *context, struct code_module *module);
	void *context;
};

/*
 * Keeps the note, unless the compilation may come out otherwise next time: events were lost, or
 * a method could not be found. The caller has stored its modules, so this opens no file.
 */
void recall_keep(const struct recaller *recaller, const struct placed_compilation *compilation,
		 struct span note);
/* Adds the note that was kept for these events to `note`, if it holds here. It may open files. */
bool recall_find(const struct recaller *recaller, const struct placed_compilation *compilation,
		 struct buffer *note);
