/* Where and how a method's declaration in C# gets its MethodImpl attribute. */
#pragma once

#include "common/error.h"
#include "dotnet/source/source_text.h"

/* Within one line. A line feed in the text stands for the file's own line end. */
struct edit {
	int64_t line;
	size_t offset; /* in bytes */
	size_t removed;
	const char *text;
};

struct edits LIST_OF(struct edit);

struct attribute_request {
	const char *name;	 /* as in metadata: Total, get_Count, op_Addition, .ctor */
	const char *type;	 /* its type's bare name */
	struct extent statement; /* one that is in its body */
	bool has_options;	 /* so the compiler saw such an attribute on it */
	bool forbids;		 /* NoInlining, instead of AggressiveInlining */
	bool removes; /* takes the option away. An edit that removes a whole line counts its end
			 as 1. */
};

/* -ENOTSUP, with the cause, if there is any doubt about the place. */
int attribute_add(const struct source_text *source, const struct attribute_request *request,
		  struct edits *edits, struct arena *arena, struct error *error);
