/*
 * Just enough of C#'s lexical grammar to find names in a statement. Comments and literals are left
 * out, except for the code in the holes of interpolated strings.
 */
#pragma once

#include "dotnet/source/source_text.h"

#define SOURCE_TOKENS_MAX 20000

struct source_token {
	const char *text; /* borrowed from the source; an identifier's @ is left out */
	size_t length;
	struct extent extent;
	bool is_identifier;
	size_t depth;	/* of the round, square and curly brackets around it */
	size_t partner; /* of an opening bracket: the index of its closing one, or the count */
};

struct source_tokens {
	struct source_token *items;
	size_t count;
	size_t capacity;
};

#define AUTO_SOURCE_TOKENS CLEANUP(source_tokens_free)

/* Fills a zeroed list. False if the extent has more than SOURCE_TOKENS_MAX. */
bool source_tokenize(const struct source_text *text, struct extent extent,
		     struct source_tokens *tokens);
void source_tokens_free(struct source_tokens *tokens);

/* Whether there is a token at that index, with that text. */
bool source_token_is(const struct source_tokens *tokens, size_t index, const char *text);
