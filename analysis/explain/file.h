/* A whole source file, with its calls and what they add up to in each method. */
#pragma once

#include "analysis/explain/source.h"

struct file_method {
	struct stored_body body;
	int64_t declaration_line; /* 0 without the text */
	bool is_generated;
	struct texts attributes;
	int64_t inlined; /* these count its calls by their verdict */
	int64_t refused;
	int64_t mixed;
	int64_t guarded;
	struct no_data no_data; /* only of a method that makes calls */
};

struct explained_file {
	struct explained_source source; /* its subject has only the build and body.file */
	struct LIST_OF(struct file_method) methods; /* all that start in the file */
};

struct explained_file explain_file(struct reader *reader, int64_t build, int64_t file);
