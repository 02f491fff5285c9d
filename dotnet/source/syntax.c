#include "dotnet/source/syntax.h"

#include <ctype.h>

/* These bound the work of looking ahead. */
#define TYPE_NESTING_MAX 16
#define TYPE_TOKENS_MAX 256

#define PREFIX_WORDS "new await ref out throw stackalloc not typeof sizeof checked unchecked"
#define BUILT_IN_TYPES                                                                             \
	"bool byte sbyte char short ushort int uint long ulong nint nuint float double decimal "   \
	"string object"

bool syntax_is_name(const struct source_tokens *tokens, size_t index)
{
	return index < tokens->count && tokens->items[index].is_identifier;
}

bool syntax_is_literal(const struct source_tokens *tokens, size_t index)
{
	if (index >= tokens->count)
		return false;

	const struct source_token *token = &tokens->items[index];
	return source_token_is(tokens, index, STRING_TOKEN) ||
	       isdigit((unsigned char)token->text[token->length > 1 && *token->text == '.']);
}

bool syntax_is_joined(const struct source_tokens *tokens, size_t index)
{
	return index + 1 < tokens->count &&
	       position_compare(tokens->items[index].extent.end,
				tokens->items[index + 1].extent.start) == 0;
}

static bool starts_primary(const struct source_tokens *tokens, size_t index)
{
	return (syntax_is_name(tokens, index) && !source_token_among(tokens, index, INFIX_WORDS)) ||
	       syntax_is_literal(tokens, index) || source_token_among(tokens, index, "( ~");
}

bool syntax_starts_operand(const struct source_tokens *tokens, size_t index)
{
	return starts_primary(tokens, index) ||
	       source_token_among(tokens, index, "[ ! + - ++ -- & * ^");
}

size_t syntax_skip_brackets(const struct source_tokens *tokens, size_t index)
{
	if (!source_token_among(tokens, index, "( [ {"))
		return index;
	return tokens->items[index].partner + 1;
}

size_t syntax_skip_type_arguments(const struct source_tokens *tokens, size_t index)
{
	size_t depth = 0;

	for (size_t at = index; at < tokens->count && at - index < TYPE_TOKENS_MAX; at++) {
		if (source_token_is(tokens, at, "<"))
			depth++;
		else if (depth > 0 && source_token_is(tokens, at, ">"))
			depth--;
		else if (depth == 0 || tokens->items[at].depth < tokens->items[index].depth ||
			 !(syntax_is_name(tokens, at) ||
			   source_token_among(tokens, at, ", . ? [ ] ( ) * ::")))
			break;
		if (depth == 0)
			return tokens->items[at].depth == tokens->items[index].depth ? at + 1
										     : index;
	}
	return index;
}

size_t syntax_skip_name(const struct source_tokens *tokens, size_t index, size_t *last)
{
	size_t end = index;

	*last = index;
	if (source_token_among(tokens, index, PREFIX_WORDS " " INFIX_WORDS))
		return index;
	for (size_t at = index; syntax_is_name(tokens, at) && at - index < TYPE_TOKENS_MAX;
	     at = end + 1) {
		*last = at;
		end = syntax_skip_type_arguments(tokens, at + 1);
		if (!source_token_among(tokens, end, ". ::"))
			break;
	}
	return end;
}

static size_t skip_nested_type(const struct source_tokens *tokens, size_t index, int nesting);

static size_t skip_tuple_type(const struct source_tokens *tokens, size_t index, int nesting)
{
	size_t at = index;
	size_t elements = 0;

	do {
		size_t end = skip_nested_type(tokens, at + 1, nesting + 1);

		if (end == at + 1)
			return index;
		at = end + syntax_is_name(tokens, end);
		elements++;
	} while (source_token_is(tokens, at, ","));
	return elements > 1 && source_token_is(tokens, at, ")") ? at + 1 : index;
}

static size_t skip_nested_type(const struct source_tokens *tokens, size_t index, int nesting)
{
	size_t last;
	size_t at = syntax_skip_name(tokens, index, &last);

	if (source_token_is(tokens, index, "(") && nesting < TYPE_NESTING_MAX)
		at = skip_tuple_type(tokens, index, nesting);
	if (source_token_is(tokens, index, "delegate") && source_token_is(tokens, at, "*")) {
		at = syntax_skip_brackets(tokens, at + 1 + syntax_is_name(tokens, at + 1));
		at = syntax_skip_type_arguments(tokens, at);
	}
	while (at > index) {
		if (source_token_among(tokens, at, "? *"))
			at++;
		else if (source_token_is(tokens, at, "[") &&
			 source_token_among(tokens, at + 1, "] ,"))
			at = syntax_skip_brackets(tokens, at);
		else
			break;
	}
	return at;
}

size_t syntax_skip_type(const struct source_tokens *tokens, size_t index)
{
	return skip_nested_type(tokens, index, 0);
}

size_t syntax_skip_declared_type(const struct source_tokens *tokens, size_t index)
{
	size_t name = syntax_skip_type(tokens, index);

	if (name == index || !syntax_is_name(tokens, name) ||
	    source_token_among(tokens, name, INFIX_WORDS))
		return index;
	if (source_token_is(tokens, name + 1, "=") || source_token_is(tokens, index - 1, "out"))
		return name;
	/* `a * b` is a product, and `F(a < b, c > d)` has two comparisons. */
	if (source_token_is(tokens, name - 1, "*") ||
	    (source_token_is(tokens, name - 1, ">") && source_token_among(tokens, name + 1, ", )")))
		return index;
	return name + 1 == tokens->count || source_token_among(tokens, name + 1, ", ; )") ? name
											  : index;
}

size_t syntax_skip_cast(const struct source_tokens *tokens, size_t index)
{
	if (!source_token_is(tokens, index, "("))
		return index;

	size_t close = tokens->items[index].partner;
	if (close == index + 1 || syntax_skip_type(tokens, index + 1) != close)
		return index;
	/* (a) - b subtracts, unless `a` can only be a type. */
	if (source_token_among(tokens, close - 1, "> ] ? * " BUILT_IN_TYPES))
		return syntax_starts_operand(tokens, close + 1) ? close + 1 : index;
	return starts_primary(tokens, close + 1 + source_token_is(tokens, close + 1, "!"))
		       ? close + 1
		       : index;
}

size_t syntax_skip_lambda_head(const struct source_tokens *tokens, size_t index)
{
	size_t at =
		source_token_is(tokens, index, "[") ? syntax_skip_brackets(tokens, index) : index;

	while (source_token_among(tokens, at, "async static") &&
	       !source_token_is(tokens, at + 1, "=>"))
		at++;
	if (source_token_is(tokens, at, "delegate") && source_token_among(tokens, at + 1, "( {"))
		return source_token_is(tokens, at + 1, "(") ? syntax_skip_brackets(tokens, at + 1)
							    : at + 1;
	if (syntax_is_name(tokens, at) && source_token_is(tokens, at + 1, "=>"))
		return at + 2;

	/* In `c ? (x) => 1 : null`, `c?` is no return type. */
	size_t after_type = syntax_skip_type(tokens, at);
	if (source_token_is(tokens, after_type, "(") &&
	    !source_token_is(tokens, after_type - 1, "?"))
		at = after_type;
	if (source_token_is(tokens, at, "(") &&
	    source_token_is(tokens, syntax_skip_brackets(tokens, at), "=>"))
		return syntax_skip_brackets(tokens, at) + 1;
	return index;
}

size_t syntax_skip_range_variable(const struct source_tokens *tokens, size_t index)
{
	if (!source_token_among(tokens, index, "from join"))
		return index;

	size_t at = syntax_skip_type(tokens, index + 1);
	if (at > index + 1 && !source_token_is(tokens, at, "in") && syntax_is_name(tokens, at))
		at++;
	return at > index + 1 && source_token_is(tokens, at, "in") ? at + 1 : index;
}

size_t syntax_find(const struct source_tokens *tokens, size_t index, const char *texts)
{
	while (index < tokens->count && !source_token_among(tokens, index, texts) &&
	       !source_token_among(tokens, index, ") ] }")) {
		size_t after = syntax_skip_brackets(tokens, index);

		index = after > index ? after : index + 1;
	}
	return index;
}
