#include "dotnet/source/parser.h"

#define NESTING_MAX 200

bool parser_sees(const struct parser *parser, const char *texts)
{
	return !parser->failed && source_token_among(parser->tokens, parser->at, texts);
}

bool parser_takes(struct parser *parser, const char *texts)
{
	return parser_sees(parser, texts) && parser_skips_to(parser, parser->at + 1);
}

void parser_expect(struct parser *parser, const char *text)
{
	if (!parser_takes(parser, text))
		parser->failed = true;
}

bool parser_skips_to(struct parser *parser, size_t index)
{
	if (parser->failed || index <= parser->at)
		return false;
	parser->at = index;
	return true;
}

bool parser_enter(struct parser *parser)
{
	if (parser->nesting >= NESTING_MAX)
		parser->failed = true;
	if (!parser->failed)
		parser->nesting++;
	return !parser->failed;
}

void parser_leave(struct parser *parser)
{
	parser->nesting--;
}

size_t parser_add(struct parser *parser, struct mention mention)
{
	struct mentions *mentions = parser->mentions;

	ARRAY_APPEND(mentions->items, mentions->count, mentions->capacity, mention);
	return mentions->count - 1;
}

size_t parser_add_token(struct parser *parser, enum use use, size_t token, unsigned flags)
{
	return parser_add(parser, (struct mention){ use, flags, parser_text(parser, token),
						    parser_characters(parser, token, token) });
}

void parser_imply(struct parser *parser, enum use use, const char *name, unsigned flags)
{
	parser_add(parser, (struct mention){ use, flags, .name = span_of_text(name) });
}

void parser_add_flags(struct parser *parser, size_t first, unsigned flags)
{
	for (size_t i = first; i < parser->mentions->count; i++)
		parser->mentions->items[i].flags |= flags;
}

struct extent parser_characters(const struct parser *parser, size_t first, size_t last)
{
	if (first > last || last >= parser->tokens->count)
		return (struct extent){ 0 };

	struct extent extent = parser->tokens->items[first].extent;
	struct position end = parser->tokens->items[last].extent.end;

	if (end.line == extent.start.line)
		extent.end = end;
	return extent;
}

struct span parser_text(const struct parser *parser, size_t token)
{
	if (token >= parser->tokens->count)
		return span_of_text("");
	return span_of(parser->tokens->items[token].text, parser->tokens->items[token].length);
}
