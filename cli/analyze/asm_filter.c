/*
 * The filter is kept narrow, because threads that compile at once spoil each other's listings. It
 * is a list of globs, each for a method's name or, with a colon, for its type and name.
 */
#include "cli/analyze/asm_filter.h"

#include "analysis/naming/naming_pattern.h"

#include <ctype.h>

/* In Cart.LoadAsync.lambda1.MoveNext, the name in the source is the third from the end. */
#define SEGMENTS_IN_FILTER 3
/* The JIT minds letter case. So many letters are tried in both cases, and later ones are `?`. */
#define LETTERS_SPELLED 6
#define NAME_LENGTH_MAX 64

/* Visual Basic and F# put no owner's name in these. */
#define ANY_STATE_MACHINE "*StateMachine___Lambda*:MoveNext *@*:MoveNext *@*:GenerateNext "
#define ANY_PART "*>b__* *<>c__*:* *_Lambda$__* *_Closure$__*:* *StateMachine_*:* *@*:* "

/* Each bit of `upper` is the case of one letter. The JIT gives a meaning to most punctuation. */
static void add_spelling(struct buffer *filter, struct slice name, unsigned upper)
{
	unsigned letters = 0;

	for (size_t i = 0; i < name.length; i++) {
		unsigned char character = (unsigned char)name.start[i];

		if (isdigit(character) || character == '_')
			buffer_add_char(filter, (char)character);
		else if (!isalpha(character))
			buffer_add_char(filter, '*');
		else if (letters == LETTERS_SPELLED)
			buffer_add_char(filter, '?');
		else if (upper & (1U << letters++))
			buffer_add_char(filter, (char)toupper(character));
		else
			buffer_add_char(filter, (char)tolower(character));
	}
}

static void add_globs(struct buffer *filter, struct slice name, const char *ending)
{
	unsigned letters = 0;

	/* What follows these is ours, as in Helper@Cart and Helper#2. */
	name.length = slice_find_outside_brackets(name, "@#");
	if (name.length > NAME_LENGTH_MAX)
		name.length = NAME_LENGTH_MAX;
	for (size_t i = 0; i < name.length && letters < LETTERS_SPELLED; i++)
		letters += isalpha((unsigned char)name.start[i]) != 0;
	for (unsigned upper = 0; upper < 1U << letters; upper++) {
		buffer_add_char(filter, '*');
		add_spelling(filter, name, upper);
		buffer_printf(filter, "*%s ", ending);
	}
}

/* Whether it is a word that we give to generated methods, and the JIT does not. */
static bool names_part(struct slice name)
{
	static const char *const words[] = { "lambda", "closure", "adapter" };

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		if (name.length >= strlen(words[i]) &&
		    strncasecmp(name.start, words[i], strlen(words[i])) == 0)
			return true;
	return false;
}

void asm_filter_add(struct buffer *filter, const struct method_pattern *pattern)
{
	const struct segments *segments = &pattern->segments;
	bool has_part = false;

	if (method_pattern_is_source_line(pattern)) {
		buffer_add_char(filter, '*');
		return;
	}
	/* Accessors, lambdas and local functions hold the name, and a state machine's type does. */
	if (pattern->kind == PATTERN_GLOB) {
		add_globs(filter, pattern_longest_literal(pattern->glob), "");
		add_globs(filter, pattern_longest_literal(pattern->glob), ":*");
		buffer_add_text(filter, ANY_PART);
		return;
	}
	for (size_t back = 1; back <= SEGMENTS_IN_FILTER && back <= segments->count; back++) {
		struct slice name = segments->items[segments->count - back].name;

		add_globs(filter, name, "");
		add_globs(filter, name, back == 1 ? ":*" : ":MoveNext");
		has_part |= names_part(name);
	}
	buffer_add_text(filter, has_part ? ANY_PART : ANY_STATE_MACHINE);
}
