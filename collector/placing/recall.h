/*
 * Remembers what was made of a compilation, so that the same events need not be placed again.
 *
 * Placing depends on the events and on the assemblies that it has read. So a compilation is
 * recalled only in a process that has each module of its tree with the same content, and no other
 * version of any module that had been read by then. A method that was found by its name, such as
 * an override, must also have a type that no other assembly defines.
 */
#pragma once

#include "collector/placing/placer.h"

/* Of all processes. Beyond it, the oldest scope adds no more, and any other empties the table. */
#define RECALL_BYTES_MAX (4u << 20)

/* It and the placers that use it belong to one thread. */
struct recall;

/* A note is whatever its user wants to keep of a compilation. */
struct recall *recall_new(size_t note_size) NEVER_NULL;
void recall_free(struct recall *recall);

/* What is remembered in one scope is recalled in no other. */
struct recall_scope {
	int64_t build;
	uint64_t generation;
};

/* One process's use of it, inside the hooks of its placer. */
struct recaller {
	struct recall *recall;
	struct placer *placer;
	struct recall_scope scope;
	/* Tells apart the ways in which the caller may store a module that has been read. */
	int64_t (*stored_as)(void *context, struct code_module *module);
	void *context;
};

/*
 * Keeps the note, unless the compilation may come out otherwise next time: events were lost, or
 * a method could not be found. The caller has stored its modules, so this opens no file.
 */
void recall_keep(const struct recaller *recaller, const struct placed_compilation *compilation,
		 const void *note);
/* Copies the note that was kept for these events, if it holds here. It may open files. */
bool recall_find(const struct recaller *recaller, const struct placed_compilation *compilation,
		 void *note);
