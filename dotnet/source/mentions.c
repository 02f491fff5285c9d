#include "dotnet/source/mentions.h"

#include "dotnet/source/parser.h"

/* A sequence point covers only the head of a compound statement, so these can be passed over. */
#define LEADING_WORDS                                                                              \
	"return throw yield if while switch when lock using fixed ref scoped const readonly "      \
	"static public private protected internal volatile unsafe required event"

static void skip_leading_words(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;

	for (;;) {
		size_t next = parser->at + 1;
		bool is_using =
			parser_sees(parser, "await") && source_token_is(tokens, next, "using");
		bool hides = parser_sees(parser, "new") &&
			     source_token_among(tokens, next, LEADING_WORDS);

		if (!is_using && !hides && !parser_sees(parser, LEADING_WORDS))
			return;
		parser->at = next;
	}
}

/* In `class A(int x) : B(x)`, the statement is `B(x)`. A constructor's own head looks much alike.
 */
static void add_base_type(struct parser *parser)
{
	size_t name;
	size_t open = syntax_skip_name(parser->tokens, 0, &name);

	if (open > 0 && source_token_is(parser->tokens, open, "(") && !parser->has_declaration &&
	    syntax_skip_brackets(parser->tokens, open) == parser->tokens->count &&
	    parser->tokens->count > open + 2)
		parser_add_token(parser, USE_CHAIN, name, 0);
}

bool mentions_of_statement(const struct source_tokens *tokens, struct extents nested,
			   unsigned variant, struct mentions *mentions)
{
	struct parser parser = { tokens, mentions, nested, variant, .arrow = SIZE_MAX };

	skip_leading_words(&parser);
	/* In a debug build, the tests of a switch expression are a statement of their own. */
	if (source_token_is(tokens, 0, "switch") && parser_sees(&parser, "{")) {
		parse_switch_arms(&parser);
	} else {
		do
			parse_expression(&parser);
		while (parser_takes(&parser, ","));
	}
	parser_takes(&parser, ";");
	add_base_type(&parser);
	return !parser.failed && parser.at == tokens->count;
}

bool mentions_of_cases(const struct source_tokens *tokens, struct mentions *mentions)
{
	struct parser parser = { tokens, mentions, .arrow = SIZE_MAX };

	parser_expect(&parser, "switch");
	parser_skips_to(&parser, syntax_skip_brackets(tokens, parser.at));
	parse_case_labels(&parser);
	return !parser.failed;
}

void mentions_free(struct mentions *mentions)
{
	free(mentions->items);
	*mentions = (struct mentions){ 0 };
}
