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

/* A generated method that has another name in a module with MODULE_FORMER_NAMES. */
struct renamed_body {
	int64_t body;
	int64_t former_method; /* 0 if no method of that name was stored */
	int64_t owner;	       /* the method that the programmer wrote; 0 if it is not stored */
};

struct renamed_bodies LIST_OF(struct renamed_body);

struct renamed_bodies renamed_bodies_of(struct reader *reader, int64_t module);
