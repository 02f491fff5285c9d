#include "dotnet/source/call_columns.h"

#include "common/text.h"
#include "dotnet/source/syntax.h"

#include <sys/param.h>

/* Steps times mentions, over all variants. Each takes two bytes, and some tens of nanoseconds. */
#define PAIRS_MAX (4U << 20)
#define SWITCH_LINES_MAX 2000
#define SWITCH_TRIES_MAX 4

_Static_assert(2 * 2048 < UINT16_MAX && PAIRS_MAX <= 2048 * 2048, "a score must fit its cell");

/* What the best alignments so far make of a step. */
struct vote {
	bool is_given;
	struct extent characters; /* its line is 0 if they disagree, or leave the step out */
};

struct alignment {
	struct spelling *spellings;
	size_t count;
	const struct mentions *mentions; /* of the present variant */
	struct vote *votes;		 /* by spelling */
	int best;
};

static void give_vote(struct vote *vote, struct extent characters)
{
	if (vote->is_given && !extent_equal(vote->characters, characters))
		characters = (struct extent){ 0 };
	*vote = (struct vote){ true, characters };
}

static int ordered_fit(const struct alignment *alignment, size_t step, size_t index)
{
	const struct mention *mention = &alignment->mentions->items[index];

	if (mention->flags & MENTION_UNORDERED)
		return FIT_NONE;
	return (int)spelling_fit(&alignment->spellings[step], mention);
}

/* Row i, column j has the best score for the steps from i on and the mentions from j on. */
static uint16_t *score_remainders(const struct alignment *alignment)
{
	size_t width = alignment->mentions->count + 1;
	uint16_t *scores = xcalloc((alignment->count + 1) * width, sizeof(*scores));

	for (size_t i = alignment->count; i-- > 0;) {
		uint16_t *row = scores + i * width;
		const uint16_t *below = row + width;

		for (size_t j = width - 1; j-- > 0;) {
			int paired = ordered_fit(alignment, i, j) + below[j + 1];

			row[j] = (uint16_t)MAX(paired, MAX(below[j], row[j + 1]));
		}
	}
	return scores;
}

/* `before` has the best scores for the steps before this one, and is moved on past it. */
static void vote_in_order(struct alignment *alignment, size_t step, int *before,
			  const uint16_t *after)
{
	const struct mentions *mentions = alignment->mentions;
	struct vote *vote = &alignment->votes[step];
	int diagonal = 0;

	for (size_t j = 0; j <= mentions->count; j++) {
		int fit = j > 0 ? ordered_fit(alignment, step, j - 1) : FIT_NONE;
		int skipped = before[j];

		if (skipped + after[j] == alignment->best)
			give_vote(vote, (struct extent){ 0 });
		if (fit != FIT_NONE && diagonal + fit + after[j] == alignment->best)
			give_vote(vote, mentions->items[j - 1].characters);
		if (j > 0)
			before[j] = MAX(diagonal + fit, MAX(skipped, before[j - 1]));
		diagonal = skipped;
	}
}

/* The mentions that fit one step. */
struct candidates {
	const struct mention *first;
	size_t count;
	bool any_unordered;
	bool all_in_patterns;
};

static struct candidates candidates_for(const struct alignment *alignment, size_t step)
{
	struct candidates found = { .all_in_patterns = true };

	for (size_t j = 0; j < alignment->mentions->count; j++) {
		const struct mention *mention = &alignment->mentions->items[j];

		if (spelling_fit(&alignment->spellings[step], mention) == FIT_NONE)
			continue;
		found.first = found.first ?: mention;
		found.count++;
		found.any_unordered |= (mention->flags & MENTION_UNORDERED) != 0;
		found.all_in_patterns &= (mention->flags & MENTION_IN_PATTERN) != 0;
	}
	return found;
}

/*
 * Without an order, it takes one step and one mention. But patterns may test one property on
 * several paths, and the first of several patterns gets it for all of them.
 */
static struct extent place_unordered(const struct alignment *alignment, size_t step,
				     struct candidates found)
{
	const char *type = alignment->spellings[step].step->call.type;
	bool has_rival = false;

	for (size_t i = 0; i < alignment->count; i++) {
		const struct spelling *other = &alignment->spellings[i];

		if (i == step || spelling_fit(other, found.first) == FIT_NONE)
			continue;
		if (!text_equal(other->step->call.type, type))
			return (struct extent){ 0 };
		has_rival = true;
	}

	bool is_clear = !has_rival && found.count == 1;
	if (found.all_in_patterns)
		is_clear = !has_rival || found.count == 1;
	if (!is_clear || found.first->flags & MENTION_WEAK)
		return (struct extent){ 0 };
	return found.first->characters;
}

static void align(struct alignment *alignment)
{
	size_t width = alignment->mentions->count + 1;
	AUTO_FREE uint16_t *remainders = score_remainders(alignment);
	AUTO_FREE int *before = xcalloc(width, sizeof(*before));

	if (remainders[0] < alignment->best)
		return;
	if (remainders[0] > alignment->best)
		memset(alignment->votes, 0, alignment->count * sizeof(*alignment->votes));
	alignment->best = remainders[0];
	for (size_t i = 0; i < alignment->count; i++) {
		struct vote earlier = alignment->votes[i];
		struct candidates found = candidates_for(alignment, i);

		vote_in_order(alignment, i, before, remainders + (i + 1) * width);
		if (found.any_unordered) {
			alignment->votes[i] = earlier;
			give_vote(&alignment->votes[i], place_unordered(alignment, i, found));
		}
	}
}

static bool parse(const struct source_tokens *tokens, const struct written_statement *statement,
		  unsigned variant, struct mentions *mentions)
{
	if (statement->is_case_labels)
		return mentions_of_cases(tokens, mentions);
	return mentions_of_statement(tokens, statement->nested, variant, mentions);
}

static bool align_variants(struct alignment *alignment, const struct source_tokens *tokens,
			   const struct written_statement *statement)
{
	for (unsigned variant = 0, variants = 1; variant < variants; variant++) {
		AUTO_MENTIONS struct mentions mentions = { 0 };

		if (!parse(tokens, statement, variant, &mentions))
			return false;
		variants = 1U << mentions.choices;
		if (alignment->count * MAX(mentions.count, alignment->count) > PAIRS_MAX / variants)
			return false;
		reconcile_names(alignment->spellings, alignment->count, &mentions);
		alignment->mentions = &mentions;
		align(alignment);
		alignment->mentions = NULL;
	}
	return true;
}

/* After a #line, positions may point at text that has nothing to do with the code. */
static bool fills_extent(const struct source_tokens *tokens, struct extent extent)
{
	if (tokens->count == 0 ||
	    position_compare(tokens->items[0].extent.start, extent.start) != 0)
		return false;

	const struct source_token *last = &tokens->items[tokens->count - 1];
	return position_compare(last->extent.end, extent.end) == 0 ||
	       source_token_among(tokens, tokens->count - 1, STRING_TOKEN " " HOLE_END);
}

/* The tokens from a `switch` on, if its braces hold that position. */
static bool tokenize_switch_at(const struct source_text *text, struct position start,
			       struct position inside, struct source_tokens *tokens)
{
	source_tokens_free(tokens);
	source_tokenize(text, (struct extent){ start, { inside.line + SWITCH_LINES_MAX, 1 } },
			tokens);

	size_t close = syntax_skip_brackets(tokens, syntax_skip_brackets(tokens, 1)) - 1;
	return source_token_is(tokens, close, "}") &&
	       position_compare(inside, tokens->items[close].extent.start) < 0;
}

/* The head of a switch on a variable has no code, and so no position. */
static bool tokenize_switch(const struct source_text *text, struct extent between,
			    struct source_tokens *tokens)
{
	AUTO_SOURCE_TOKENS struct source_tokens words = { 0 };
	int tries = 0;

	source_tokenize(text, between, &words);
	for (size_t i = 0; i < words.count && tries < SWITCH_TRIES_MAX; i++) {
		if (!source_token_is(&words, i, "switch") || !source_token_is(&words, i + 1, "("))
			continue;
		if (tokenize_switch_at(text, words.items[i].extent.start, between.end, tokens))
			return true;
		tries++;
	}
	return false;
}

static bool tokenize_statement(const struct source_text *text,
			       const struct written_statement *statement,
			       struct source_tokens *tokens)
{
	if (statement->is_case_labels)
		return tokenize_switch(text, statement->extent, tokens);
	return source_tokenize(text, statement->extent, tokens) &&
	       tokens->certain == tokens->count && fills_extent(tokens, statement->extent);
}

void call_columns_find(const struct source_text *text, const struct written_statement *statement)
{
	AUTO_SOURCE_TOKENS struct source_tokens tokens = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct LIST_OF(struct spelling) spellings = { 0 };

	for (size_t i = 0; i < statement->steps.count; i++) {
		struct spelling spelling = spell_step(statement->steps, i, &arena);

		spelling.step->found = (struct extent){ 0 };
		if (spelling.use != USE_NONE)
			LIST_ADD(&arena, spellings, spelling);
	}
	if (spellings.count == 0 || !tokenize_statement(text, statement, &tokens))
		return;

	struct alignment alignment = { spellings.items, spellings.count,
				       .votes = arena_alloc(&arena, spellings.count *
									    sizeof(struct vote)) };
	if (!align_variants(&alignment, &tokens, statement))
		return;
	for (size_t i = 0; i < spellings.count; i++)
		spellings.items[i].step->found = alignment.votes[i].characters;
}
