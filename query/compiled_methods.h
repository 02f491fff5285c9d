/* Which methods of one assembly a process was seen to compile. `analyze` checks its work by it. */
#pragma once

#include "query/query.h"

struct compiled_method {
	uint32_t token;
	int64_t method;	  /* its id */
	int64_t file;	  /* its file's id if that file's text is stored, else 0 */
	uint32_t inlined; /* in that compilation */
	uint32_t refused;
};

struct compiled_methods {
	struct compiled_method *items;
	size_t count;
	size_t capacity;
};

/* Appends one item for each compilation. The caller frees `items`. */
int compiled_methods_read(struct reader *reader, int64_t process, const char *assembly,
			  struct compiled_methods *found, struct error *error);
