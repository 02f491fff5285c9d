/* Names, literals, brackets and `new`, with the accesses and calls that follow them. */
#include "dotnet/source/parser.h"

/* Only before one of these does C# read `F<T>` as a generic name. */
#define AFTER_TYPE_ARGUMENTS "( ) ] } : ; , . ? ?. == != | ^ && || & [ " HOLE_END

/* After the opening bracket. False if the list is empty. */
static bool parse_list(struct parser *parser, const char *closing, unsigned target_flags)
{
	size_t start = parser->at;

	while (!parser->failed && !parser_sees(parser, closing)) {
		if (syntax_is_name(parser->tokens, parser->at) &&
		    source_token_is(parser->tokens, parser->at + 1, ":"))
			parser->at += 2;
		parse_expression(parser);
		if (parser->target != NO_MENTION)
			parser->mentions->items[parser->target].flags |= target_flags;
		if (!parser_takes(parser, ","))
			break;
	}
	parser_expect(parser, closing);
	return parser->at > start + 1;
}

static void parse_arguments(struct parser *parser, struct mention call)
{
	if (parser_takes(parser, "(") && parse_list(parser, ")", 0))
		call.flags |= MENTION_WITH_ARGUMENTS;
	parser_add(parser, call);
	parser->target = NO_MENTION;
}

static void parse_name(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;
	size_t name = parser->at;
	size_t end = syntax_skip_type_arguments(tokens, name + 1);

	if (!syntax_is_name(tokens, name)) {
		parser->failed = true;
		return;
	}
	parser->at = name + 1;
	if (end == tokens->count || source_token_among(tokens, end, AFTER_TYPE_ARGUMENTS))
		parser->at = end;
	if (!parser_sees(parser, "(")) {
		parser->target = parser_add_token(parser, USE_READ, name, 0);
		return;
	}
	parser_add_token(parser, USE_READ, name, MENTION_CALLEE);
	parse_arguments(parser, (struct mention){ USE_CALL, 0, parser_text(parser, name),
						  parser_characters(parser, name, name) });
}

static void imply_length(struct parser *parser, unsigned flags)
{
	parser_imply(parser, USE_READ, "Length", flags);
	parser_imply(parser, USE_READ, "Count", flags);
}

/* `a[^1]` and `a[1..]` ask for the length, before or after the index is computed. */
static void parse_index(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;
	size_t open = parser->at++;
	size_t close = tokens->items[open].partner;
	bool is_range = syntax_find(tokens, open + 1, "..") < close;
	bool needs_length = syntax_find(tokens, open + 1, "^") < close ||
			    source_token_is(tokens, close - 1, "..");
	struct mention mention = { USE_CALL, MENTION_WEAK, span_of_text("Slice"),
				   parser_characters(parser, open, close) };

	if (needs_length)
		imply_length(parser, 0);
	parse_list(parser, "]", 0);
	if (needs_length)
		imply_length(parser, 0);
	if (is_range) {
		parser_add(parser, mention);
		mention.name = span_of_text("Substring");
		parser_add(parser, mention);
	}
	parser->target =
		parser_add(parser, (struct mention){ USE_READ, 0, span_of_text(INDEXER_NAME),
						     mention.characters });
}

static bool starts_member_initializer(const struct parser *parser)
{
	size_t end = parser_sees(parser, "[") ? syntax_skip_brackets(parser->tokens, parser->at)
					      : parser->at + 1;

	return source_token_is(parser->tokens, end, "=");
}

static void parse_initializer(struct parser *parser, bool is_array, size_t owner);

static void parse_element(struct parser *parser, bool is_array)
{
	bool is_member = !is_array && starts_member_initializer(parser);

	if (parser_sees(parser, "{"))
		parse_initializer(parser, true, NO_MENTION);
	else if (!is_member)
		parse_expression(parser);
	if (!is_member) {
		if (!is_array)
			parser_imply(parser, USE_CALL, "Add", MENTION_WEAK);
		return;
	}
	if (parser_sees(parser, "["))
		parse_index(parser);
	else
		parse_name(parser);
	parser_expect(parser, "=");
	if (parser->failed)
		return;

	struct mention member = parser->mentions->items[parser->target];
	if (parser_sees(parser, "{")) {
		parse_initializer(parser, false, parser->target);
		return;
	}
	parser->mentions->items[parser->target].flags |= MENTION_ASSIGNED;
	parse_expression(parser);
	member.use = USE_WRITE;
	parser_add(parser, member);
}

/* In `Items = { a, b }`, the `owner` Items is read once for each element. */
static void parse_initializer(struct parser *parser, bool is_array, size_t owner)
{
	if (!parser_enter(parser))
		return;
	parser_expect(parser, "{");
	while (!parser->failed && !parser_sees(parser, "}")) {
		parse_element(parser, is_array);
		if (!parser_takes(parser, ","))
			break;
		if (owner != NO_MENTION && !parser_sees(parser, "}"))
			parser_add(parser, parser->mentions->items[owner]);
	}
	parser_expect(parser, "}");
	parser_leave(parser);
}

static void parse_array_creation(struct parser *parser)
{
	while (parser_takes(parser, "[")) {
		while (parser_takes(parser, ","))
			continue;
		parse_list(parser, "]", 0);
	}
	if (parser_sees(parser, "{"))
		parse_initializer(parser, true, NO_MENTION);
}

static void parse_creation(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;
	size_t keyword = parser->at++;
	size_t end = syntax_skip_type(tokens, parser->at);
	struct mention mention = { USE_NEW,
				   .characters = parser_characters(parser, keyword, keyword) };
	size_t name;

	if (source_token_is(tokens, end, "[") || source_token_is(tokens, end - 1, "]")) {
		parser->at = end;
		parse_array_creation(parser);
		return;
	}
	if (syntax_skip_name(tokens, parser->at, &name) > parser->at) {
		mention.name = parser_text(parser, name);
		mention.characters = parser_characters(parser, keyword, name);
		parser->at = end;
	}
	/* The constructor of an anonymous type is the compiler's own. */
	if (mention.name.size > 0 || parser_sees(parser, "("))
		parse_arguments(parser, mention);
	if (parser_sees(parser, "{"))
		parse_initializer(parser, false, NO_MENTION);
}

/* `[.. a]` may ask for the length of `a`. */
static void parse_collection(struct parser *parser)
{
	if (source_token_is(parser->tokens, syntax_find(parser->tokens, parser->at, ".."), ".."))
		imply_length(parser, MENTION_UNORDERED);
	parser_imply(parser, USE_NEW, "", MENTION_WEAK);
	parse_list(parser, "]", 0);
}

/* The elements of `(a, b) = c` are all assigned. */
static void parse_parentheses(struct parser *parser)
{
	size_t after = syntax_skip_brackets(parser->tokens, parser->at++);
	bool is_assigned = source_token_is(parser->tokens, after, "=");

	parse_list(parser, ")", is_assigned ? MENTION_TARGET : 0);
}

static void parse_string(struct parser *parser)
{
	while (parser_takes(parser, HOLE_START))
		parse_list(parser, HOLE_END, 0);
	parser_takes(parser, "u8 U8");
}

static bool parse_keyword(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;
	size_t keyword = parser->at;
	bool has_brackets = source_token_is(tokens, keyword + 1, "(");

	if (parser_sees(parser, "new stackalloc")) {
		parse_creation(parser);
	} else if (has_brackets && parser_takes(parser, "typeof sizeof nameof default var")) {
		parser->at = syntax_skip_brackets(tokens, parser->at);
	} else if (has_brackets && parser_takes(parser, "checked unchecked")) {
		parse_parentheses(parser);
	} else if (has_brackets && parser_takes(parser, "base this")) {
		parse_arguments(parser,
				(struct mention){ USE_CHAIN, .characters = parser_characters(
								     parser, keyword, keyword) });
	} else {
		return parser_takes(parser, "this base null true false default");
	}
	return true;
}

static void parse_primary(struct parser *parser)
{
	parser->guarded = NO_MENTION;
	if (parser_sees(parser, "(")) {
		parse_parentheses(parser);
		return;
	}
	if (parser_takes(parser, STRING_TOKEN)) {
		parse_string(parser);
	} else if (syntax_is_literal(parser->tokens, parser->at)) {
		parser_add_token(parser, USE_NUMBER, parser->at++, MENTION_WEAK);
	} else if (parser_takes(parser, "[")) {
		parse_collection(parser);
	} else if (parser_sees(parser, "{")) {
		parse_initializer(parser, !source_token_is(parser->tokens, parser->at - 1, "with"),
				  NO_MENTION);
	} else if (!parse_keyword(parser)) {
		parse_name(parser);
		return;
	}
	parser->target = NO_MENTION;
}

static bool takes_null_condition(struct parser *parser)
{
	if (parser_sees(parser, "?") && source_token_is(parser->tokens, parser->at + 1, "[") &&
	    syntax_is_joined(parser->tokens, parser->at))
		return parser_takes(parser, "?");
	return parser_takes(parser, "?.");
}

/* What is called without a name, as in `steps[0](x)`, is marked by its brackets. */
static void parse_unnamed_call(struct parser *parser)
{
	size_t close = parser->tokens->items[parser->at].partner;

	parse_arguments(parser, (struct mention){ USE_CALL, .characters = parser_characters(
								    parser, parser->at, close) });
}

void parse_operand(struct parser *parser)
{
	size_t guarded = NO_MENTION;

	parse_primary(parser);
	for (;;) {
		bool is_conditional = takes_null_condition(parser);

		if (is_conditional && guarded == NO_MENTION)
			guarded = parser->mentions->count;
		if (parser_sees(parser, "["))
			parse_index(parser);
		else if (is_conditional || parser_takes(parser, ". -> ::"))
			parse_name(parser);
		else if (parser_sees(parser, "("))
			parse_unnamed_call(parser);
		else if (!parser_takes(parser, "!"))
			return;
		parser->guarded = guarded;
	}
}
