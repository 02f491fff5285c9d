#include "dotnet/source/source_tokens.h"

#include "common/text.h"

#include <ctype.h>
#include <sys/param.h>

#define STRING_NESTING_MAX 16
#define FILE_TOKENS_MAX 1000000

struct string_literal {
	size_t quotes;	/* 1, or 3 and more for a raw string */
	size_t dollars; /* how many braces open a hole; 0 if not interpolated */
	bool verbatim;
	size_t hole_depth; /* the depth of brackets at which its present hole began */
};

struct lexer {
	const struct source_text *text;
	struct position at;
	struct position end;
	const char *rest; /* of the line */
	struct source_tokens *tokens;
	size_t depth;
	size_t open; /* the innermost open bracket; until closed, its partner is the next one out */
	struct string_literal strings[STRING_NESTING_MAX]; /* whose holes we are in */
	size_t string_count;
};

/* The longest first. `>>` stays two tokens, as it may close two lists of type arguments. */
static const char *const operators[] = { "<<=", "?\?=", "=>", "==", "!=", "<=", ">=", "+=", "-=",
					 "*=",	"/=",	"%=", "&=", "|=", "^=", "++", "--", "&&",
					 "||",	"??",	"?.", "<<", "::", "->", ".." };

static bool at_end(const struct lexer *lexer)
{
	return position_compare(lexer->at, lexer->end) >= 0 ||
	       (uint64_t)lexer->at.line > lexer->text->line_count;
}

/* The end of a line counts as one byte. */
static void advance(struct lexer *lexer, size_t bytes)
{
	for (; bytes > 0; bytes--) {
		if (*lexer->rest) {
			lexer->at.column += columns_of_byte(*lexer->rest++);
			continue;
		}
		lexer->at = (struct position){ lexer->at.line + 1, 1 };
		lexer->rest = source_text_line(lexer->text, lexer->at.line);
	}
}

static void add_marker(struct lexer *lexer, const char *text)
{
	struct source_tokens *tokens = lexer->tokens;
	struct source_token token = {
		text, strlen(text), { lexer->at, lexer->at }, .depth = lexer->depth
	};

	ARRAY_APPEND(tokens->items, tokens->count, tokens->capacity, token);
}

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static void skip_line(struct lexer *lexer)
{
	const char *directive = lexer->rest + strspn(lexer->rest, "# \t");

	if (*lexer->rest == '#' &&
	    (text_starts_with(directive, "if") || text_starts_with(directive, "el")))
		lexer->tokens->certain = MIN(lexer->tokens->certain, lexer->tokens->count);
	advance(lexer, strlen(lexer->rest));
}

static void skip_block_comment(struct lexer *lexer)
{
	advance(lexer, 2);
	while (!at_end(lexer) && !text_starts_with(lexer->rest, "*/"))
		advance(lexer, 1);
	advance(lexer, 2);
}

/* An apostrophe that opens no character literal, as in F#'s 'T, is skipped alone. */
static void skip_character_literal(struct lexer *lexer)
{
	const char *text = lexer->rest;
	size_t length = 2;

	add_marker(lexer, STRING_TOKEN);
	if (text[1] == '\\' && text[2]) {
		length = 3 + strspn(text + 3, "0123456789abcdefABCDEF");
	} else if (text[1]) {
		while (text[length] && columns_of_byte(text[length]) == 0)
			length++;
	}
	advance(lexer, text[1] && text[length] == '\'' ? length + 1 : 1);
}

/* Skips text up to the string's end, or up to a hole, which is then the lexer's innermost. */
static void skip_string_text(struct lexer *lexer, struct string_literal string)
{
	while (!at_end(lexer)) {
		size_t quotes = strspn(lexer->rest, "\"");
		size_t braces = string.dollars > 0 ? strspn(lexer->rest, "{") : 0;
		bool raw = string.quotes > 1;

		if ((*lexer->rest == '\\' && !raw && !string.verbatim) ||
		    (quotes >= 2 && string.verbatim) || (braces >= 2 && !raw)) {
			advance(lexer, 2);
		} else if (quotes >= string.quotes) {
			advance(lexer, string.quotes);
			return;
		} else if (braces > 0 && braces >= string.dollars &&
			   lexer->string_count < STRING_NESTING_MAX) {
			advance(lexer, braces);
			add_marker(lexer, HOLE_START);
			string.hole_depth = lexer->depth;
			lexer->strings[lexer->string_count++] = string;
			return;
		} else {
			advance(lexer, 1);
		}
	}
}

static bool skip_string(struct lexer *lexer)
{
	if (*lexer->rest != '"' && *lexer->rest != '$' && *lexer->rest != '@')
		return false;

	size_t prefix = strspn(lexer->rest, "$@");
	size_t quotes = strspn(lexer->rest + prefix, "\"");
	struct string_literal string = { .verbatim = memchr(lexer->rest, '@', prefix) != NULL };

	if (quotes == 0)
		return false;
	string.dollars = prefix - string.verbatim;
	string.quotes = quotes >= 3 && !string.verbatim ? quotes : 1;
	add_marker(lexer, STRING_TOKEN);
	advance(lexer, prefix + string.quotes);
	skip_string_text(lexer, string);
	return true;
}

/* A hole's code ends at its closing brace, or at the colon before its format. */
static bool leave_hole(struct lexer *lexer)
{
	if (lexer->string_count == 0 || (*lexer->rest != '}' && *lexer->rest != ':') ||
	    lexer->strings[lexer->string_count - 1].hole_depth != lexer->depth ||
	    text_starts_with(lexer->rest, "::"))
		return false;
	add_marker(lexer, HOLE_END);
	advance(lexer, 1);
	skip_string_text(lexer, lexer->strings[--lexer->string_count]);
	return true;
}

/* As in 1, 0xff, 1.5e-3f and .5; but 1..2 and 1.ToString() have more tokens. */
static size_t number_length(const char *text)
{
	bool is_hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
	size_t length = 0;

	for (;; length++) {
		char byte = text[length];
		bool is_sign = (byte == '+' || byte == '-') && !is_hexadecimal &&
			       tolower((unsigned char)text[length - 1]) == 'e';

		if (!is_word_byte(byte) &&
		    !((byte == '.' || is_sign) && isdigit((unsigned char)text[length + 1])))
			return length;
	}
}

static size_t token_length(const char *text)
{
	size_t length = 0;

	if (isdigit((unsigned char)text[*text == '.']))
		return number_length(text);
	while (is_word_byte(text[length]))
		length++;
	if (length == 0 && !ispunct((unsigned char)text[1]))
		return 1;
	for (size_t i = 0; length == 0 && i < ARRAY_LENGTH(operators); i++)
		if (*text == *operators[i] && text_starts_with(text, operators[i]))
			length = strlen(operators[i]);
	return length > 0 ? length : 1;
}

static void close_bracket(struct lexer *lexer)
{
	struct source_token *opening = &lexer->tokens->items[lexer->open];

	lexer->open = opening->partner;
	opening->partner = lexer->tokens->count;
	lexer->depth--;
}

static void read_token(struct lexer *lexer)
{
	struct source_tokens *tokens = lexer->tokens;
	struct source_token token = { .extent.start = lexer->at };

	if (*lexer->rest == '@' && is_word_byte(lexer->rest[1]))
		advance(lexer, 1);
	token.text = lexer->rest;
	token.length = token_length(token.text);
	token.is_identifier = is_word_byte(*token.text) && !isdigit((unsigned char)*token.text);
	advance(lexer, token.length);
	token.extent.end = lexer->at;
	if (strchr(")]}", *token.text) && lexer->depth > 0)
		close_bracket(lexer);
	token.depth = lexer->depth;
	if (strchr("([{", *token.text)) {
		token.partner = lexer->open;
		lexer->open = tokens->count;
		lexer->depth++;
	}
	ARRAY_APPEND(tokens->items, tokens->count, tokens->capacity, token);
}

static bool tokenize(const struct source_text *text, struct extent extent, size_t limit,
		     struct source_tokens *tokens)
{
	const char *line = source_text_line(text, extent.start.line);
	struct lexer lexer = {
		.text = text,
		.at = extent.start,
		.end = extent.end,
		.rest = line + line_offset_of_column(line, extent.start.column),
		.tokens = tokens,
	};

	tokens->certain = SIZE_MAX;
	while (!at_end(&lexer) && tokens->count < limit) {
		if (!*lexer.rest || isspace((unsigned char)*lexer.rest))
			advance(&lexer, 1);
		else if ((*lexer.rest == '/' && lexer.rest[1] == '/') || *lexer.rest == '#')
			skip_line(&lexer);
		else if (*lexer.rest == '/' && lexer.rest[1] == '*')
			skip_block_comment(&lexer);
		else if (*lexer.rest == '\'')
			skip_character_literal(&lexer);
		else if (!skip_string(&lexer) && !leave_hole(&lexer))
			read_token(&lexer);
	}
	while (lexer.depth > 0)
		close_bracket(&lexer);
	tokens->certain = MIN(tokens->certain, tokens->count);
	return tokens->count < limit;
}

bool source_tokenize(const struct source_text *text, struct extent extent,
		     struct source_tokens *tokens)
{
	return tokenize(text, extent, SOURCE_TOKENS_MAX, tokens);
}

bool source_tokenize_file(const struct source_text *text, struct source_tokens *tokens)
{
	return tokenize(text, (struct extent){ { 1, 1 }, { INT64_MAX, 1 } }, FILE_TOKENS_MAX,
			tokens);
}

void source_tokens_free(struct source_tokens *tokens)
{
	free(tokens->items);
	*tokens = (struct source_tokens){ 0 };
}

bool source_token_is(const struct source_tokens *tokens, size_t index, const char *text)
{
	return index < tokens->count && tokens->items[index].length == strlen(text) &&
	       memcmp(tokens->items[index].text, text, strlen(text)) == 0;
}

bool source_token_among(const struct source_tokens *tokens, size_t index, const char *texts)
{
	if (index >= tokens->count)
		return false;

	/* The parser asks this many times of each token, and the first byte mostly settles it. */
	const struct source_token *token = &tokens->items[index];
	for (const char *at = strchr(texts, *token->text); at; at = strchr(at + 1, *token->text)) {
		if ((at == texts || at[-1] == ' ') &&
		    strncmp(at, token->text, token->length) == 0 &&
		    (at[token->length] == ' ' || !at[token->length]))
			return true;
	}
	return false;
}
