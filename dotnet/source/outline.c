#include "dotnet/source/outline.h"

#include "common/buffer.h"
#include "common/hash.h"
#include "dotnet/source/source_tokens.h"

#include <sys/param.h>

#define NESTING_MAX 32
#define MODIFIERS                                                                                  \
	"public private protected internal static readonly virtual override abstract sealed "      \
	"async unsafe extern new ref partial required"

struct outliner {
	struct source_tokens tokens;
	struct outline outline;
	struct arena *arena;
};

/* Indexes of tokens. The end is exclusive. */
struct run {
	size_t start;
	size_t end;
};

/* The token's one character, or 0 if it has more. */
static char sign_at(const struct source_tokens *tokens, size_t index)
{
	return index < tokens->count && tokens->items[index].length == 1
		       ? tokens->items[index].text[0]
		       : '\0';
}

static bool opens(char sign)
{
	return sign == '(' || sign == '[' || sign == '{';
}

/* Steps over a pair of brackets as a whole. */
static size_t next_outside(const struct source_tokens *tokens, size_t index)
{
	return (opens(sign_at(tokens, index)) ? tokens->items[index].partner : index) + 1;
}

/* A declaration ends with its semicolon or its block. A property's block may have = after it. */
static size_t declaration_end(const struct source_tokens *tokens, struct run rest)
{
	bool has_expression = false;

	for (size_t i = rest.start; i < rest.end; i = next_outside(tokens, i)) {
		char sign = sign_at(tokens, i);

		has_expression |= sign == '=' || source_token_is(tokens, i, "=>");
		if (sign == ';' || (sign == '{' && !has_expression &&
				    sign_at(tokens, next_outside(tokens, i)) != '='))
			return MIN(next_outside(tokens, i), rest.end);
	}
	return rest.end;
}

static const char *text_of(struct outliner *outliner, struct run run)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = run.start; i < run.end; i++)
		buffer_add(&text, outliner->tokens.items[i].text, outliner->tokens.items[i].length);
	return arena_strdup(outliner->arena, buffer_text(&text));
}

/* `keyword` is the index of namespace, class or the like. */
static struct run name_after(const struct source_tokens *tokens, size_t keyword, size_t end)
{
	struct run name = { keyword + 1, keyword + 1 };

	if (source_token_among(tokens, name.start, "class struct"))
		name.start++;
	name.end = MIN(name.start + 1, end);
	while (name.end + 1 < end && sign_at(tokens, name.end) == '.')
		name.end += 2;
	return name;
}

/* The name is the last word before the parameters, the body or the value. */
static enum declaration_kind read_header(const struct source_tokens *tokens, struct run whole,
					 struct run *name)
{
	size_t angles = 0;

	*name = (struct run){ whole.start, whole.start };
	for (size_t i = whole.start; i < whole.end; i = next_outside(tokens, i)) {
		char sign = sign_at(tokens, i);

		if (sign == '=' || sign == '{' || source_token_is(tokens, i, "=>"))
			break;
		if (sign == '(' && angles == 0 && name->end > name->start)
			return DECLARES_METHOD;
		angles += sign == '<';
		angles -= sign == '>' && angles > 0;
		if (angles > 0 || !tokens->items[i].is_identifier ||
		    source_token_among(tokens, i, MODIFIERS))
			continue;
		if (source_token_among(tokens, i, "namespace class struct interface enum record")) {
			*name = name_after(tokens, i, whole.end);
			return source_token_is(tokens, i, "namespace") ? DECLARES_NAMESPACE
								       : DECLARES_TYPE;
		}
		if (i == whole.start && source_token_is(tokens, i, "extension"))
			return DECLARES_TYPE;
		*name = (struct run){ i, i + 1 };
		if (source_token_is(tokens, i, "operator"))
			break;
	}
	return DECLARES_OTHER_MEMBER;
}

/* Attributes, base types and constraints are left out. */
static uint64_t hash_header(const struct source_tokens *tokens, struct run rest, uint64_t hash)
{
	while (rest.start < rest.end && sign_at(tokens, rest.start) == '[')
		rest.start = next_outside(tokens, rest.start);

	size_t end = rest.start;
	while (end < rest.end && !source_token_among(tokens, end, "{ => ; : where"))
		end = next_outside(tokens, end);
	for (size_t i = rest.start; i < MIN(end, rest.end); i++) {
		const uint64_t parts[] = { hash, hash_fast(tokens->items[i].text,
							   tokens->items[i].length) };

		hash = hash_fast(parts, sizeof(parts));
	}
	return hash;
}

static struct declaration *declare(struct outliner *outliner, struct run whole,
				   const struct declaration *parent)
{
	struct declaration *declaration = arena_alloc(outliner->arena, sizeof(*declaration));
	struct run name;

	declaration->kind = read_header(&outliner->tokens, whole, &name);
	declaration->name = text_of(outliner, name);
	declaration->line =
		outliner->tokens.items[MIN(name.start, whole.end - 1)].extent.start.line;
	declaration->parent = parent;

	const uint64_t path[] = { parent ? parent->identity : 0,
				  hash_fast(declaration->name, strlen(declaration->name)) };
	declaration->identity = hash_fast(path, sizeof(path));
	/* The parts of a partial type may differ in their modifiers. */
	if (declaration->kind <= DECLARES_TYPE)
		whole.start = name.start;
	declaration->signature =
		hash_header(&outliner->tokens, whole, parent ? parent->signature : 0);
	return declaration;
}

static void own_lines(struct outliner *outliner, struct run run, const struct declaration *owner)
{
	const struct source_token *items = outliner->tokens.items;
	int64_t last =
		MIN(items[run.end - 1].extent.start.line, (int64_t)outliner->outline.line_count);

	for (int64_t line = items[run.start].extent.start.line; line <= last; line++)
		outliner->outline.lines[line - 1].owner = owner;
}

static struct run inside_block(const struct source_tokens *tokens, struct run whole)
{
	for (size_t i = whole.start; i < whole.end; i = next_outside(tokens, i)) {
		if (sign_at(tokens, i) == '{')
			return (struct run){ i + 1, MIN(tokens->items[i].partner, whole.end) };
	}
	return (struct run){ 0 };
}

/* NOLINTNEXTLINE(misc-no-recursion): NESTING_MAX bounds it */
static void read_declarations(struct outliner *outliner, struct run rest,
			      const struct declaration *parent, int depth)
{
	const struct source_tokens *tokens = &outliner->tokens;

	while (rest.start < rest.end && depth < NESTING_MAX) {
		struct run whole = { rest.start, declaration_end(tokens, rest) };
		const struct declaration *declaration = declare(outliner, whole, parent);
		bool is_member = declaration->kind > DECLARES_TYPE;

		rest.start = whole.end;
		/* What stands outside a type is a directive or a top-level statement. */
		if (is_member && (!parent || parent->kind != DECLARES_TYPE))
			continue;
		own_lines(outliner, whole, declaration);
		if (declaration->kind == DECLARES_NAMESPACE &&
		    sign_at(tokens, whole.end - 1) == ';' && !parent)
			parent = declaration;
		else if (!is_member)
			read_declarations(outliner, inside_block(tokens, whole), declaration,
					  depth + 1);
	}
}

static void survey_tokens(const struct source_tokens *tokens, struct outline *outline)
{
	int64_t open = 0;

	outline->is_balanced = true;
	for (size_t i = 0; i < tokens->count; i++) {
		struct position start = tokens->items[i].extent.start;
		char sign = sign_at(tokens, i);

		open += opens(sign) - (sign == ')' || sign == ']' || sign == '}');
		outline->is_balanced &= open >= 0;
		if ((size_t)start.line <= outline->line_count &&
		    outline->lines[start.line - 1].token_count++ == 0)
			outline->lines[start.line - 1].code_column = start.column;
	}
	outline->is_balanced &= open == 0;
}

struct outline outline_of(const struct source_text *text, struct arena *arena)
{
	struct outliner outliner = { .outline.line_count = text->line_count, .arena = arena };

	outliner.outline.lines =
		arena_alloc(arena, (text->line_count + 1) * sizeof(struct outline_line));
	source_tokenize_file(text, &outliner.tokens);
	survey_tokens(&outliner.tokens, &outliner.outline);
	read_declarations(&outliner, (struct run){ 0, outliner.tokens.count }, NULL, 0);
	source_tokens_free(&outliner.tokens);
	return outliner.outline;
}

struct outline_line outline_line(const struct outline *outline, int64_t line)
{
	if (line < 1 || (uint64_t)line > outline->line_count)
		return (struct outline_line){ 0 };
	return outline->lines[line - 1];
}
