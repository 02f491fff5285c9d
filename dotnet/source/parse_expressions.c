/* Operators, from assignments down to prefixes, and the order in which their operands are emitted.
 */
#include "dotnet/source/parser.h"

enum precedence {
	PRECEDENCE_OR,
	PRECEDENCE_AND,
	PRECEDENCE_BIT_OR,
	PRECEDENCE_BIT_XOR,
	PRECEDENCE_BIT_AND,
	PRECEDENCE_EQUALITY,
	PRECEDENCE_RELATION,
	PRECEDENCE_SHIFT,
	PRECEDENCE_SUM,
	PRECEDENCE_PRODUCT,
	PRECEDENCE_SWITCH,
	PRECEDENCE_RANGE,
	PRECEDENCE_COUNT,
};

static const char *const binary_operators[PRECEDENCE_COUNT] = {
	"||", "&&",  "|",     "^",	     "&",  "== !=", "< > <= >= is as",
	"<<", "+ -", "* / %", "switch with", "..",
};

/* The lexer gives `>>=` as `>` and `>=`. */
struct operator_tokens {
	size_t count; /* 0 if there is no operator */
	struct span symbol;
	enum precedence precedence;
	bool assigns;
};

static struct operator_tokens peek_right_shift(const struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;
	size_t last = parser->at;

	while (last < parser->at + 2 && source_token_is(tokens, last, ">") &&
	       syntax_is_joined(tokens, last) && source_token_among(tokens, last + 1, "> >="))
		last++;
	if (last == parser->at)
		return (struct operator_tokens){ 0 };

	size_t count = last - parser->at + 1;
	return (struct operator_tokens){ count, span_of(">>>", count), PRECEDENCE_SHIFT,
					 source_token_is(tokens, last, ">=") };
}

static struct operator_tokens peek_operator(const struct parser *parser)
{
	struct operator_tokens shift = peek_right_shift(parser);
	struct span text = parser_text(parser, parser->at);

	if (shift.count > 0 && !parser->failed)
		return shift;
	if (parser_sees(parser, "= += -= *= /= %= &= |= ^= <<= ?\?="))
		return (struct operator_tokens){ 1, span_of(text.data, text.size - 1),
						 .assigns = true };
	for (enum precedence level = 0; level < PRECEDENCE_COUNT; level++)
		if (parser_sees(parser, binary_operators[level]))
			return (struct operator_tokens){ 1, text, level, false };
	return (struct operator_tokens){ 0 };
}

static struct mention take_operator(struct parser *parser, struct operator_tokens found)
{
	struct extent characters =
		parser_characters(parser, parser->at, parser->at + found.count - 1);

	parser->at += found.count;
	return (struct mention){ USE_OPERATOR, 0, found.symbol, characters };
}

static void add_write(struct parser *parser, size_t target)
{
	if (target == NO_MENTION)
		return;

	struct mention write = parser->mentions->items[target];
	write.use = USE_WRITE;
	write.flags &= MENTION_UNORDERED;
	parser_add(parser, write);
}

static void parse_increments(struct parser *parser)
{
	while (parser_takes(parser, "++ --")) {
		parser_add_token(parser, USE_OPERATOR, parser->at - 1, 0);
		add_write(parser, parser->target);
	}
}

static void parse_unary(struct parser *parser);

static void parse_prefix_operator(struct parser *parser)
{
	size_t token = parser->at++;
	struct mention mention = { USE_OPERATOR, 0, parser_text(parser, token),
				   parser_characters(parser, token, token) };

	if (source_token_is(parser->tokens, token, "-"))
		mention.name = span_of_text(NEGATION_NAME);
	if (source_token_is(parser->tokens, token, "+"))
		mention.name = span_of_text(UNARY_PLUS_NAME);
	parse_unary(parser);
	parser_add(parser, mention);
	if (source_token_among(parser->tokens, token, "++ --"))
		add_write(parser, parser->target);
}

static void parse_cast(struct parser *parser, size_t end)
{
	struct mention mention = { USE_CAST,
				   .characters = parser_characters(parser, parser->at, end - 1) };
	size_t name;

	syntax_skip_name(parser->tokens, parser->at + 1, &name);
	mention.name = parser_text(parser, name);
	parser->at = end;
	parse_unary(parser);
	/* The operand may be nullable. */
	if (!source_token_is(parser->tokens, parser->at - 1, "Value"))
		parser_imply(parser, USE_READ, "Value", 0);
	parser_add(parser, mention);
}

/* In a query, `(a) select b` is no cast. */
static void parse_unary(struct parser *parser)
{
	const struct source_tokens *tokens = parser->tokens;
	size_t after_cast = syntax_skip_cast(tokens, parser->at);

	if (!parser_enter(parser))
		return;
	if (parser_sees(parser, "+ - ! ~ ++ --")) {
		parse_prefix_operator(parser);
	} else if (parser_takes(parser, "& * ^ await")) {
		parse_unary(parser);
		parser->target = NO_MENTION;
	} else if (parser_takes(parser, "throw")) {
		parse_expression(parser);
	} else if (after_cast > parser->at &&
		   !(parser->in_query && source_token_among(tokens, after_cast, QUERY_WORDS))) {
		parse_cast(parser, after_cast);
	} else {
		parse_operand(parser);
		parse_increments(parser);
	}
	parser_leave(parser);
}

/* In `a as T ? b : c`, the question mark is no part of the type. */
static void parse_type_after_as(struct parser *parser)
{
	size_t end = syntax_skip_type(parser->tokens, parser->at);

	if (source_token_is(parser->tokens, end - 1, "?") &&
	    syntax_starts_operand(parser->tokens, end))
		end--;
	if (!parser_skips_to(parser, end))
		parser->failed = true;
}

static void parse_range_end(struct parser *parser)
{
	if (syntax_starts_operand(parser->tokens, parser->at))
		parse_unary(parser);
}

static void parse_binary(struct parser *parser, enum precedence lowest)
{
	if (!parser_sees(parser, ".."))
		parse_unary(parser);
	for (;;) {
		struct operator_tokens next = peek_operator(parser);

		if (next.count == 0 || next.assigns || next.precedence < lowest)
			return;
		if (parser_takes(parser, "is")) {
			parse_pattern(parser);
		} else if (parser_takes(parser, "as")) {
			parse_type_after_as(parser);
		} else if (parser_takes(parser, "switch")) {
			parse_switch_arms(parser);
		} else if (parser_takes(parser, "with")) {
			parse_operand(parser);
		} else if (parser_takes(parser, "..")) {
			parse_range_end(parser);
		} else {
			struct mention mention = take_operator(parser, next);

			parse_binary(parser, next.precedence + 1);
			if (next.precedence > PRECEDENCE_AND)
				parser_add(parser, mention);
		}
		parser->target = NO_MENTION;
	}
}

/* Moves the mentions from `middle` on before those from `first` on. */
static void swap_runs(struct parser *parser, size_t first, size_t middle)
{
	struct mention *items = parser->mentions->items;
	size_t later = parser->mentions->count - middle;

	if (first == middle || later == 0)
		return;

	AUTO_FREE struct mention *earlier = xmalloc((middle - first) * sizeof(*items));
	memcpy(earlier, items + first, (middle - first) * sizeof(*items));
	memmove(items + first, items + middle, later * sizeof(*items));
	memcpy(items + first + later, earlier, (middle - first) * sizeof(*items));
}

static bool has_strong_mention(const struct parser *parser, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		if (!(parser->mentions->items[i].flags & MENTION_WEAK))
			return true;
	return false;
}

static void choose_order(struct parser *parser, size_t first, size_t middle)
{
	struct mentions *mentions = parser->mentions;

	if (!has_strong_mention(parser, first, middle) ||
	    !has_strong_mention(parser, middle, mentions->count))
		return;
	if (mentions->choices == CHOICES_MAX)
		parser_add_flags(parser, first, MENTION_UNORDERED);
	else if (parser->variant & (1U << mentions->choices++))
		swap_runs(parser, first, middle);
}

/* If B is a struct, `a?.B ?? c` is compiled as `a != null ? a.B : c`. */
static void parse_coalescing(struct parser *parser)
{
	size_t first = parser->mentions->count;

	parse_binary(parser, PRECEDENCE_OR);

	size_t guarded = parser->guarded;
	size_t middle = parser->mentions->count;
	if (!parser_takes(parser, "??") || !parser_enter(parser))
		return;
	parse_coalescing(parser);
	if (guarded >= first && guarded < middle)
		choose_order(parser, guarded, middle);
	parser->target = NO_MENTION;
	parser_leave(parser);
}

/* With one of these in an arm, the compiler may turn the conditional into an `if` statement. */
static bool may_become_statement(const struct parser *parser, size_t first_token)
{
	for (size_t i = first_token; i < parser->at; i++)
		if (source_token_among(parser->tokens, i, "await switch stackalloc is .."))
			return true;
	return false;
}

/* The arm after the colon is emitted first. */
static void parse_arms(struct parser *parser)
{
	size_t first_token = parser->at;
	size_t first = parser->mentions->count;

	parse_expression(parser);
	parser_expect(parser, ":");

	size_t middle = parser->mentions->count;
	parse_expression(parser);
	if (may_become_statement(parser, first_token))
		choose_order(parser, first, middle);
	else
		swap_runs(parser, first, middle);
	parser->target = NO_MENTION;
}

static void parse_assignment(struct parser *parser, size_t first, struct operator_tokens found)
{
	struct mentions *mentions = parser->mentions;
	struct mention operation = take_operator(parser, found);
	size_t end = mentions->count;

	if (parser->target != NO_MENTION)
		mentions->items[parser->target].flags |= MENTION_TARGET;
	parse_expression(parser);
	if (operation.name.size > 0)
		parser_add(parser, operation);
	for (size_t i = first; i < end; i++) {
		if (!(mentions->items[i].flags & MENTION_TARGET))
			continue;
		mentions->items[i].flags &= ~MENTION_TARGET;
		if (operation.name.size == 0)
			mentions->items[i].flags |= MENTION_ASSIGNED;
		add_write(parser, i);
	}
	parser->target = NO_MENTION;
}

void parse_and_forget(struct parser *parser)
{
	size_t count = parser->mentions->count;
	unsigned choices = parser->mentions->choices;

	parse_expression(parser);
	parser->mentions->count = count;
	parser->mentions->choices = choices;
	parser->target = parser->guarded = NO_MENTION;
}

/* Only the first source and those of joins are no lambdas. */
static void parse_query(struct parser *parser)
{
	bool was_in_query = parser->in_query;
	bool is_ordering = false;

	parser->in_query = true;
	parser_skips_to(parser, syntax_skip_range_variable(parser->tokens, parser->at));
	parse_expression(parser);
	while (parser_sees(parser, QUERY_WORDS) || (is_ordering && parser_sees(parser, ","))) {
		bool is_join = parser_sees(parser, "join");

		is_ordering = parser_sees(parser, "orderby , ascending descending");
		if (parser_takes(parser, "ascending descending"))
			continue;
		if (!parser_skips_to(parser,
				     syntax_skip_range_variable(parser->tokens, parser->at)))
			parser->at++;
		if (is_join)
			parse_expression(parser);
		else
			parse_and_forget(parser);
	}
	parser->in_query = was_in_query;
}

static bool parse_lambda(struct parser *parser)
{
	size_t body = syntax_skip_lambda_head(parser->tokens, parser->at);

	if (body - 1 == parser->arrow || !parser_skips_to(parser, body))
		return false;
	if (parser_sees(parser, "{"))
		parser->at = syntax_skip_brackets(parser->tokens, body);
	else
		parse_and_forget(parser);
	parser->target = parser->guarded = NO_MENTION;
	return true;
}

static void parse_operators(struct parser *parser)
{
	size_t first = parser->mentions->count;

	if (parser_skips_to(parser, syntax_skip_declared_type(parser->tokens, parser->at)))
		parser->has_declaration = true;
	parse_coalescing(parser);

	struct operator_tokens next = peek_operator(parser);
	if (next.assigns)
		parse_assignment(parser, first, next);
	else if (parser_takes(parser, "?"))
		parse_arms(parser);
}

void parse_expression(struct parser *parser)
{
	parser->target = parser->guarded = NO_MENTION;
	if (!parser_enter(parser))
		return;
	parser_takes(parser, "ref out in");
	if (parser_sees(parser, "from") &&
	    syntax_skip_range_variable(parser->tokens, parser->at) > parser->at)
		parse_query(parser);
	else if (!parse_lambda(parser))
		parse_operators(parser);
	parser_leave(parser);
}
