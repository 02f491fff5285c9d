/*
 * Just enough of C#'s lexical grammar to parse a statement. Comments are left out. A string or a
 * character is the one token STRING_TOKEN, followed by the code of each of its holes in between
 * HOLE_START and HOLE_END.
 */
#pragma once

#include "dotnet/source/source_text.h"

#define SOURCE_TOKENS_MAX 20000

#define STRING_TOKEN "\""
#define HOLE_START "${"
#define HOLE_END "$}"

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
	size_t certain; /* those before the first #if, after which some may not have been compiled
			 */
};

#define AUTO_SOURCE_TOKENS CLEANUP(source_tokens_free)

/* Fills a zeroed list. False if the extent has more than SOURCE_TOKENS_MAX. */
bool source_tokenize(const struct source_text *text, struct extent extent,
		     struct source_tokens *tokens);
/* The same for a whole file, of up to a million tokens. */
bool source_tokenize_file(const struct source_text *text, struct source_tokens *tokens);
void source_tokens_free(struct source_tokens *tokens);

/* Whether there is a token at that index, with that text. */
bool source_token_is(const struct source_tokens *tokens, size_t index, const char *text);
/* The same for any of several texts, which spaces separate. */
bool source_token_among(const struct source_tokens *tokens, size_t index, const char *texts);
