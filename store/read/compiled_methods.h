/* Which methods of one assembly a process was seen to compile. `analyze` checks its work by it. */
#pragma once

#include "store/read/reader.h"

struct compiled_method {
	uint32_t token;
	int64_t method;	  /* its id */
	int64_t file;	  /* its file's id if that file's text is stored, else 0 */
	uint32_t inlined; /* in that compilation */
	uint32_t refused;
};

struct compiled_methods LIST_OF(struct compiled_method);

/* One item for each compilation. */
struct compiled_methods read_compiled_methods(struct reader *reader, int64_t process,
					      const char *assembly);
