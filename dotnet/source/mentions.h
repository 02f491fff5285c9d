/*
 * Parses a C# statement into the things that it mentions, in the order in which the compiler emits
 * their code. Without types, `a.B` may be a field or a property, and `a + b` may be a call or not.
 */
#pragma once

#include "dotnet/source/source_tokens.h"

/* Each doubles the work. Further places of unknown order give unordered mentions. */
#define CHOICES_MAX 4

#define INDEXER_NAME "[]"
#define NEGATION_NAME "0-"
#define UNARY_PLUS_NAME "0+"

enum use {
	USE_NONE,
	USE_READ,
	USE_WRITE,
	USE_CALL,
	USE_NEW,   /* of any type, if the name is empty */
	USE_CHAIN, /* of one constructor to another, likewise */
	USE_OPERATOR,
	USE_CAST,
	USE_NUMBER,
};

enum {
	MENTION_WEAK = 1 << 0,	     /* it often has no code at all */
	MENTION_UNORDERED = 1 << 1,  /* its code may lie anywhere in the statement */
	MENTION_IN_PATTERN = 1 << 2, /* patterns share their calls, or repeat them */
	MENTION_WITH_ARGUMENTS = 1 << 3,
	MENTION_CALLEE = 1 << 4, /* it is read only if it holds a delegate */
	MENTION_ASSIGNED =
		1 << 5, /* it is read only if it returns a reference, as a span's indexer does */
	MENTION_TARGET = 1 << 6, /* of an assignment that is being parsed */
};

struct mention {
	enum use use;
	unsigned flags;
	struct span name;
	struct extent characters; /* its line is 0 for code that the compiler may add */
};

struct mentions {
	struct mention *items;
	size_t count;
	size_t capacity;
	unsigned choices; /* the places at which the order depends on types */
};

#define AUTO_MENTIONS CLEANUP(mentions_free)

/*
 * Each bit of `variant` picks the order at one of the choices. What lies within `nested`, or in a
 * lambda, is left out. False if the tokens are not understood.
 */
bool mentions_of_statement(const struct source_tokens *tokens, struct extents nested,
			   unsigned variant, struct mentions *mentions);
/* Those of the `case` patterns of the switch statement with which the tokens begin. */
bool mentions_of_cases(const struct source_tokens *tokens, struct mentions *mentions);
void mentions_free(struct mentions *mentions);
