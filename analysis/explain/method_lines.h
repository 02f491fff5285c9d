/* A PDB gives a method's statements; a reader wants its declaration and closing brace too. */
#pragma once

#include "dotnet/source/source_text.h"

struct line_range {
	int64_t first;
	int64_t last; /* inclusive */
};

/* Widens the lines of the statements, and keeps them within the text. */
struct line_range method_lines(const struct source_text *text, struct line_range statements,
			       const char *printed_name);
/* The first of those lines. */
int64_t method_declaration_line(const struct source_text *text, int64_t first_statement,
				const char *printed_name);
