/*
 * Tells what C# construct starts at a token, by looking ahead. The skip_ functions return the index
 * after the construct, or `index` itself if none starts there.
 */
#pragma once

#include "dotnet/source/source_tokens.h"

/* These words may follow an expression, so they neither begin one nor name a new variable. */
#define INFIX_WORDS "is as switch with and or when in"
#define QUERY_WORDS                                                                                \
	"from let where join on equals into orderby ascending descending select group by"

bool syntax_is_name(const struct source_tokens *tokens, size_t index);
bool syntax_is_literal(const struct source_tokens *tokens, size_t index);
/* Whether no space lies between a token and the next. */
bool syntax_is_joined(const struct source_tokens *tokens, size_t index);
bool syntax_starts_operand(const struct source_tokens *tokens, size_t index);

/* Past the partner of an opening bracket. */
size_t syntax_skip_brackets(const struct source_tokens *tokens, size_t index);
size_t syntax_skip_type_arguments(const struct source_tokens *tokens, size_t index);
/* A.B<int>.C, without a ?, * or [] after it. `last` gets the index of its last name. */
size_t syntax_skip_name(const struct source_tokens *tokens, size_t index, size_t *last);
size_t syntax_skip_type(const struct source_tokens *tokens, size_t index);
/* Only the type of a declaration, so that the variable's name is next. */
size_t syntax_skip_declared_type(const struct source_tokens *tokens, size_t index);
size_t syntax_skip_cast(const struct source_tokens *tokens, size_t index);
/* Up to the body of a lambda or of an anonymous method. */
size_t syntax_skip_lambda_head(const struct source_tokens *tokens, size_t index);
/* `from x in` or `join int x in`. */
size_t syntax_skip_range_variable(const struct source_tokens *tokens, size_t index);
/* The first of `texts` from `index` on, outside any further brackets; or where that level ends. */
size_t syntax_find(const struct source_tokens *tokens, size_t index, const char *texts);
