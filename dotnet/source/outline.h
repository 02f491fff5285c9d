/* The namespaces, types and members of a C# file, and which of them each line belongs to. */
#pragma once

#include "dotnet/source/source_text.h"

enum declaration_kind {
	DECLARES_NAMESPACE,
	DECLARES_TYPE,
	DECLARES_METHOD, /* or a constructor */
	DECLARES_OTHER_MEMBER,
};

struct declaration {
	enum declaration_kind kind;
	const char *name;   /* without type parameters; empty for a block of extension members */
	int64_t line;	    /* of the name */
	uint64_t identity;  /* a hash of the name and those around it, so overloads share it */
	uint64_t signature; /* a hash of its header and those around it, which tells overloads apart
			     */
	const struct declaration *parent;
};

struct outline_line {
	const struct declaration *owner; /* the innermost, or NULL */
	int64_t code_column;		 /* of the first token that starts on the line, or 0 */
	size_t token_count;
};

struct outline {
	struct outline_line *lines;
	size_t line_count;
	bool is_balanced; /* if its brackets are not, the owners cannot be trusted */
};

/* All of it belongs to the arena. */
struct outline outline_of(const struct source_text *text, struct arena *arena);
/* Zeroed outside the text. */
struct outline_line outline_line(const struct outline *outline, int64_t line);
