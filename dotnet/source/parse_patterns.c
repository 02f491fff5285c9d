/*
 * Patterns. The compiler turns the alternatives of a pattern or of a switch into one graph of
 * tests, so only a pattern without alternatives keeps the written order.
 */
#include "dotnet/source/parser.h"

#define IN_ANY_ORDER (MENTION_UNORDERED | MENTION_IN_PATTERN)

/* Several strings are told apart by their length and their characters. */
static void imply_string_test(struct parser *parser, unsigned flags)
{
	parser_imply(parser, USE_OPERATOR, "==", 0);
	if (flags & MENTION_UNORDERED) {
		parser_imply(parser, USE_READ, "Length", MENTION_WEAK);
		parser_imply(parser, USE_READ, INDEXER_NAME, MENTION_WEAK);
	}
}

static void imply_list_test(struct parser *parser)
{
	parser_imply(parser, USE_READ, "Length", 0);
	parser_imply(parser, USE_READ, "Count", 0);
	parser_imply(parser, USE_READ, INDEXER_NAME, 0);
}

static bool is_array_type(const struct source_tokens *tokens, size_t bracket)
{
	return syntax_is_name(tokens, bracket - 1) &&
	       !source_token_among(tokens, bracket - 1, "is not and or case");
}

/* The names in `{ A.B: 1 }`. Returns the index after them. */
static size_t add_members(struct parser *parser, size_t index, unsigned flags)
{
	size_t last;
	size_t end = syntax_skip_name(parser->tokens, index, &last);

	if (!source_token_is(parser->tokens, end, ":"))
		return index;
	for (; index < end; index += 2)
		parser_add_token(parser, USE_READ, index, flags);
	return end;
}

static void scan_pattern(struct parser *parser, size_t index, size_t end, unsigned flags)
{
	const struct source_tokens *tokens = parser->tokens;
	bool has_members =
		source_token_is(tokens, index - 1, "{") && tokens->items[index - 1].partner == end;

	if (!parser_enter(parser))
		return;
	while (index < end && index < tokens->count) {
		if (has_members && source_token_among(tokens, index - 1, "{ ,"))
			index = add_members(parser, index, flags);

		size_t after = syntax_skip_brackets(tokens, index);
		if (source_token_is(tokens, index, STRING_TOKEN))
			imply_string_test(parser, flags);
		if (source_token_is(tokens, index, "[") && !is_array_type(tokens, index))
			imply_list_test(parser);
		if (after > index)
			scan_pattern(parser, index + 1, after - 1, flags);
		index = after > index ? after : index + 1;
	}
	parser_leave(parser);
}

static size_t skip_simple_pattern(const struct source_tokens *tokens, size_t index)
{
	size_t last;

	while (source_token_among(tokens, index, "not < > <= >= - +"))
		index++;
	if (syntax_is_literal(tokens, index))
		return index + 1;
	index = syntax_skip_name(tokens, index, &last);
	while (source_token_among(tokens, index, "( [ {"))
		index = syntax_skip_brackets(tokens, index);
	/* A new variable, or a constant after a cast. */
	if (source_token_among(tokens, index, QUERY_WORDS) &&
	    syntax_starts_operand(tokens, index + 1))
		return index;
	return syntax_is_literal(tokens, index) ? index + 1
						: syntax_skip_name(tokens, index, &last);
}

void parse_pattern(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;
	size_t end = skip_simple_pattern(tokens, parser->at);
	unsigned flags = 0;

	while (source_token_among(tokens, end, "and or"))
		end = skip_simple_pattern(tokens, end + 1);
	for (size_t i = parser->at; i < end; i++)
		if (source_token_is(tokens, i, "or"))
			flags = IN_ANY_ORDER;
	scan_pattern(parser, parser->at, end, flags);
	if (!parser_skips_to(parser, end))
		parser->failed = true;
}

static bool is_nested(const struct parser *parser, size_t token)
{
	if (token >= parser->tokens->count)
		return false;
	LIST_FOREACH (nested, parser->nested)
		if (extent_contains(*nested, parser->tokens->items[token].extent))
			return true;
	return false;
}

/*
 * The parts of an arm are statements of their own, wherever the compiler gives them positions. But
 * the tests of a switch within one may have none, and then count as part of the outer statement.
 */
static void parse_part_of_arm(struct parser *parser)
{
	struct mentions *mentions = parser->mentions;
	bool has_position = is_nested(parser, parser->at);
	unsigned choices = mentions->choices;
	size_t first = mentions->count;
	size_t kept = first;

	parse_expression(parser);
	for (size_t i = first; i < mentions->count; i++) {
		struct mention mention = mentions->items[i];

		if (has_position && !(mention.flags & MENTION_UNORDERED))
			continue;
		mention.flags = (mention.flags & ~MENTION_IN_PATTERN) | MENTION_UNORDERED;
		mentions->items[kept++] = mention;
	}
	mentions->count = kept;
	mentions->choices = choices;
	parser->target = parser->guarded = NO_MENTION;
}

static void parse_arm(struct parser *parser)
{
	size_t end = syntax_find(parser->tokens, parser->at, "when =>");

	scan_pattern(parser, parser->at, end, IN_ANY_ORDER);
	parser->at = end;
	if (parser_takes(parser, "when")) {
		size_t outer_arrow = parser->arrow;

		parser->arrow = syntax_find(parser->tokens, parser->at, "=>");
		parse_part_of_arm(parser);
		parser->arrow = outer_arrow;
	}
	parser_expect(parser, "=>");
	parse_part_of_arm(parser);
}

void parse_switch_arms(struct parser *parser)
{
	parser_expect(parser, "{");
	while (!parser->failed && !parser_sees(parser, "}")) {
		parse_arm(parser);
		if (!parser_takes(parser, ","))
			break;
	}
	parser_expect(parser, "}");
}

/* The tests of an inner switch may directly follow those of the outer one. */
void parse_case_labels(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;

	if (!parser_takes(parser, "{") ||
	    tokens->items[parser->at - 1].partner >= tokens->certain) {
		parser->failed = true;
		return;
	}

	const struct source_token *brace = &tokens->items[parser->at - 1];
	for (size_t i = parser->at; i < brace->partner; i++) {
		bool is_own = tokens->items[i].depth == brace->depth + 1;

		if (source_token_is(tokens, i, "case"))
			scan_pattern(parser, i + 1, syntax_find(tokens, i + 1, "when : ; case"),
				     is_own ? IN_ANY_ORDER : MENTION_UNORDERED);
	}
}
