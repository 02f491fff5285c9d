/* What the parts of the parser behind mentions.h share. After a failure, no token matches. */
#pragma once

#include "dotnet/source/mentions.h"
#include "dotnet/source/syntax.h"

#define NO_MENTION SIZE_MAX

struct parser {
	const struct source_tokens *tokens;
	struct mentions *mentions;
	struct extents nested;
	unsigned variant;
	size_t at;
	size_t arrow; /* this => belongs to a switch arm, and starts no lambda's body */
	int nesting;
	bool failed;
	bool in_query;
	bool has_declaration;

	/* Of the operand parsed last; each may be NO_MENTION. */
	size_t target;	/* what an assignment to it would write */
	size_t guarded; /* the first mention after its first ?. */
};

bool parser_sees(const struct parser *parser, const char *texts);
bool parser_takes(struct parser *parser, const char *texts);
void parser_expect(struct parser *parser, const char *text);
/* Moves to `index`, if that is further on. */
bool parser_skips_to(struct parser *parser, size_t index);
/* False, and the parser fails, if that is too deep. Else call parser_leave later. */
bool parser_enter(struct parser *parser);
void parser_leave(struct parser *parser);

/* Each returns the mention's index. */
size_t parser_add(struct parser *parser, struct mention mention);
size_t parser_add_token(struct parser *parser, enum use use, size_t token, unsigned flags);
void parser_imply(struct parser *parser, enum use use, const char *name, unsigned flags);
void parser_add_flags(struct parser *parser, size_t first, unsigned flags);
/* From one token to another; only the first, if they are on different lines. */
struct extent parser_characters(const struct parser *parser, size_t first, size_t last);
struct span parser_text(const struct parser *parser, size_t token);

/* In parse_expressions.c. */
void parse_expression(struct parser *parser);
/* For code that is compiled elsewhere. */
void parse_and_forget(struct parser *parser);

/* In parse_operands.c. */
void parse_operand(struct parser *parser);

/* In parse_patterns.c. The first two start after `is` and `switch`. */
void parse_pattern(struct parser *parser);
void parse_switch_arms(struct parser *parser);
void parse_case_labels(struct parser *parser);
