/* The other names of what Visual Basic and F# generate: the compiler's, and that of 1.0.0. */
#pragma once

#include "store/read/method_search.h"

/*
 * The compiled names that contain the text. Edits renumber them, so for each service only an
 * assembly's newest module counts. What a visitor gets lasts until it returns.
 */
void search_compiled_names(struct reader *reader, struct search_scope scope, const char *text,
			   void (*visit)(void *context, int64_t method, const char *compiled),
			   void *context);

struct compiled_body {
	int64_t id;
	const char *name; /* of its type and its own, joined by a dot */
	int64_t owner;	  /* the method that the programmer wrote; 0 if it is not known */
};

struct compiled_bodies LIST_OF(struct compiled_body);

/* The module's bodies that have a compiled name. Both lists are in the order of the source. */
struct compiled_bodies compiled_bodies_of(struct reader *reader, int64_t module);
/* Those that may be generated in a module with MODULE_FORMER_NAMES, under those names. */
struct compiled_bodies former_bodies_of(struct reader *reader, int64_t module);
