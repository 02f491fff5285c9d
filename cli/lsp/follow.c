/*
 * A diff that never guesses. The usual ones pair as many lines as they can, so when one of two like
 * lines is deleted, either may get the other's verdict. Here a line is paired only within the same
 * member, and only where its text occurs equally often on both sides, between lines that have been
 * paired already. Lines that occur once go first, as in the patience diff.
 */
#include "cli/lsp/follow.h"

#include "common/hash.h"

#include <sys/param.h>

#define BLANKS " \t"
#define DEPTH_MAX 32

enum {
	RECORDED,
	EDITED
};

enum grouping {
	BY_NAME,
	BY_SIGNATURE,
	GROUPINGS
};

struct line {
	uint64_t keys[GROUPINGS];
	uint64_t content;
	size_t number;
};

struct lines {
	struct line *items;
	size_t count;
};

/* Indexes into the two sides. */
struct pair {
	size_t at[2];
	const struct pair *previous; /* in the longest chain that ends here */
};

struct pairs {
	struct pair *items;
	size_t count;
};

static size_t indent_of(const char *line)
{
	return strspn(line, BLANKS);
}

/* A line that has become part of a comment or a string has other tokens, or none. */
static uint64_t content_of(const char *code, size_t indent, struct outline_line shape)
{
	size_t length = strlen(code);

	while (strchr(BLANKS, code[length - 1]))
		length--;

	const uint64_t parts[] = { hash_fast(code, length), shape.token_count,
				   shape.token_count ? (uint64_t)shape.code_column - indent : 0 };
	return hash_fast(parts, sizeof(parts));
}

static int compare_members(const void *left, const void *right)
{
	const struct line *a = left;
	const struct line *b = right;

	return COMPARE(a->keys[BY_NAME], b->keys[BY_NAME]) ?: COMPARE(a->keys[BY_SIGNATURE], b->keys[BY_SIGNATURE]) ?: COMPARE(a->number, b->number);
}

/* The lines that could hold a call, member by member. */
static struct lines lines_of(const struct outlined_text *text, bool by_member, struct arena *arena)
{
	struct lines lines = { .items = arena_alloc(arena, (text->source.line_count + 1) *
								   sizeof(struct line)) };

	for (size_t i = 0; i < text->source.line_count; i++) {
		struct outline_line shape = outline_line(&text->outline, (int64_t)i + 1);
		const char *line = text->source.lines[i];
		const struct declaration *owner = by_member ? shape.owner : NULL;
		size_t indent = indent_of(line);

		if (!line[indent] || (text->outline.lines && shape.token_count == 0))
			continue;
		lines.items[lines.count++] = (struct line){
			.keys = { owner ? owner->identity : 0, owner ? owner->signature : 0 },
			.content = content_of(line + indent, indent, shape),
			.number = i + 1,
		};
	}
	qsort(lines.items, lines.count, sizeof(*lines.items), compare_members);
	return lines;
}

static struct lines slice(struct lines lines, size_t start, size_t end)
{
	return (struct lines){ lines.items + start, end - start };
}

static bool are_same(const struct lines sides[2])
{
	if (sides[RECORDED].count != sides[EDITED].count)
		return false;
	for (size_t i = 0; i < sides[RECORDED].count; i++) {
		if (sides[RECORDED].items[i].content != sides[EDITED].items[i].content)
			return false;
	}
	return true;
}

struct occurrence {
	uint64_t content;
	int side;
	size_t at;
};

static int compare_occurrences(const void *left, const void *right)
{
	const struct occurrence *a = left;
	const struct occurrence *b = right;

	return COMPARE(a->content, b->content) ?: COMPARE(a->side, b->side) ?: COMPARE(a->at, b->at);
}

static int compare_pairs(const void *left, const void *right)
{
	return COMPARE(((const struct pair *)left)->at[RECORDED],
		       ((const struct pair *)right)->at[RECORDED]);
}

/* Of each text that both sides have equally often, and at most `limit` times. */
static void pair_equals(const struct occurrence *sorted, size_t count, size_t limit,
			struct pairs *pairs)
{
	for (size_t start = 0, end = 0; start < count; start = end) {
		size_t recorded = 0;

		for (; end < count && sorted[end].content == sorted[start].content; end++)
			recorded += sorted[end].side == RECORDED;
		if (end - start != 2 * recorded || recorded > limit)
			continue;
		for (size_t i = start; i < start + recorded; i++)
			pairs->items[pairs->count++] =
				(struct pair){ .at = { sorted[i].at, sorted[i + recorded].at } };
	}
}

/* The caller frees the items, which are in the recorded order. */
static struct pairs find_pairs(const struct lines sides[2])
{
	size_t total = sides[RECORDED].count + sides[EDITED].count;
	AUTO_FREE struct occurrence *all = xcalloc(total, sizeof(*all));
	struct pairs pairs = { .items = xcalloc(total, sizeof(struct pair)) };
	size_t count = 0;

	for (int side = RECORDED; side <= EDITED; side++) {
		for (size_t i = 0; i < sides[side].count; i++)
			all[count++] = (struct occurrence){ sides[side].items[i].content, side, i };
	}
	qsort(all, count, sizeof(*all), compare_occurrences);
	pair_equals(all, count, 1, &pairs);
	if (pairs.count == 0)
		pair_equals(all, count, SIZE_MAX, &pairs);
	qsort(pairs.items, pairs.count, sizeof(*pairs.items), compare_pairs);
	return pairs;
}

/* Of two lines that have changed places, either may be the one that went into another member. */
static void drop_crossing(struct pairs *pairs)
{
	AUTO_FREE size_t *least_from = xcalloc(pairs->count + 1, sizeof(*least_from));
	size_t most_before = 0;
	size_t kept = 0;

	least_from[pairs->count] = SIZE_MAX;
	for (size_t i = pairs->count; i-- > 0;)
		least_from[i] = MIN(least_from[i + 1], pairs->items[i].at[EDITED]);
	for (size_t i = 0; i < pairs->count; i++) {
		size_t at = pairs->items[i].at[EDITED];

		most_before = MAX(most_before, at);
		if (at == most_before && at == least_from[i])
			pairs->items[kept++] = pairs->items[i];
	}
	pairs->count = kept;
}

static bool knows_members(const struct followed_lines *lines)
{
	return lines->recorded->outline.is_balanced && lines->edited->outline.is_balanced;
}

/* The last of the most pairs that are in order on both sides, or NULL. */
static const struct pair *longest_chain(struct pairs pairs)
{
	AUTO_FREE size_t *ends = xcalloc(pairs.count + 1, sizeof(*ends));
	size_t longest = 0;

	for (size_t i = 0; i < pairs.count; i++) {
		size_t low = 0;

		for (size_t high = longest; low < high;) {
			size_t middle = low + (high - low) / 2;

			if (pairs.items[ends[middle]].at[EDITED] < pairs.items[i].at[EDITED])
				low = middle + 1;
			else
				high = middle;
		}
		if (low > 0)
			pairs.items[i].previous = &pairs.items[ends[low - 1]];
		ends[low] = i;
		longest = MAX(longest, low + 1);
	}
	return longest > 0 ? &pairs.items[ends[longest - 1]] : NULL;
}

static void join(struct followed_lines *result, const struct lines sides[2], const size_t at[2])
{
	result->edited_lines[sides[RECORDED].items[at[RECORDED]].number - 1] =
		sides[EDITED].items[at[EDITED]].number;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it */
static void match(struct followed_lines *result, struct lines recorded, struct lines edited,
		  int depth)
{
	const struct lines sides[] = { recorded, edited };

	if (recorded.count == 0 || edited.count == 0 || depth > DEPTH_MAX)
		return;
	if (are_same(sides)) {
		for (size_t i = 0; i < recorded.count; i++)
			join(result, sides, (const size_t[]){ i, i });
		return;
	}

	struct pairs pairs = find_pairs(sides);
	if (!knows_members(result))
		drop_crossing(&pairs);
	for (const struct pair *pair = longest_chain(pairs); pair; pair = pair->previous) {
		join(result, sides, pair->at);
		match(result, slice(recorded, pair->at[RECORDED] + 1, recorded.count),
		      slice(edited, pair->at[EDITED] + 1, edited.count), depth + 1);
		recorded.count = pair->at[RECORDED];
		edited.count = pair->at[EDITED];
	}
	if (pairs.count > 0)
		match(result, recorded, edited, depth + 1);
	free(pairs.items);
}

/* Takes the lines with that key, and drops earlier ones. */
static struct lines take_group(struct lines *lines, enum grouping grouping, uint64_t key)
{
	size_t start = 0;
	size_t end;

	while (start < lines->count && lines->items[start].keys[grouping] < key)
		start++;
	for (end = start; end < lines->count && lines->items[end].keys[grouping] == key;)
		end++;

	struct lines taken = slice(*lines, start, end);
	*lines = slice(*lines, end, lines->count);
	return taken;
}

static bool has_overloads(struct lines lines)
{
	return lines.count > 0 &&
	       lines.items[0].keys[BY_SIGNATURE] != lines.items[lines.count - 1].keys[BY_SIGNATURE];
}

/* A member that is alone with its name stays the same one when its header is edited. */
static void match_namesakes(struct followed_lines *result, struct lines recorded,
			    struct lines edited)
{
	if (!has_overloads(recorded) && !has_overloads(edited)) {
		match(result, recorded, edited, 0);
		return;
	}
	while (recorded.count > 0) {
		uint64_t signature = recorded.items->keys[BY_SIGNATURE];

		match(result, take_group(&recorded, BY_SIGNATURE, signature),
		      take_group(&edited, BY_SIGNATURE, signature), 0);
	}
}

static bool says_something(const struct outlined_text *text, size_t number)
{
	const char *line = text->source.lines[number - 1];

	return line[strspn(line, BLANKS "{}();")] != '\0';
}

static void count_lines(struct followed_lines *result, struct lines recorded, struct lines edited)
{
	LIST_FOREACH (line, recorded) {
		if (!says_something(result->recorded, line->number))
			continue;
		result->recorded_count++;
		result->found += result->edited_lines[line->number - 1] > 0;
	}
	LIST_FOREACH (line, edited)
		result->edited_count += says_something(result->edited, line->number);
}

struct followed_lines follow_lines(const struct outlined_text *recorded,
				   const struct outlined_text *edited, struct arena *arena)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct followed_lines result = {
		.recorded = recorded,
		.edited = edited,
		.edited_lines =
			arena_alloc(arena, (recorded->source.line_count + 1) * sizeof(size_t)),
	};
	const struct lines sides[] = { lines_of(recorded, knows_members(&result), &scratch),
				       lines_of(edited, knows_members(&result), &scratch) };
	struct lines rest[] = { sides[RECORDED], sides[EDITED] };

	while (rest[RECORDED].count > 0) {
		uint64_t name = rest[RECORDED].items->keys[BY_NAME];

		match_namesakes(&result, take_group(&rest[RECORDED], BY_NAME, name),
				take_group(&rest[EDITED], BY_NAME, name));
	}
	count_lines(&result, sides[RECORDED], sides[EDITED]);
	return result;
}

int64_t followed_line(const struct followed_lines *lines, int64_t line)
{
	if (!lines->recorded || line < 1 || (uint64_t)line > lines->recorded->source.line_count)
		return 0;
	return (int64_t)lines->edited_lines[line - 1];
}

static struct position follow_position(const struct followed_lines *lines, struct position recorded)
{
	int64_t line = followed_line(lines, recorded.line);
	size_t before = indent_of(source_text_line(&lines->recorded->source, recorded.line));
	size_t after = indent_of(source_text_line(&lines->edited->source, line));

	return (struct position){ line, MIN(recorded.column, INT32_MAX) + (int64_t)after -
						(int64_t)before };
}

bool follow_extent(const struct followed_lines *lines, struct extent recorded,
		   struct extent *edited)
{
	if (!followed_line(lines, recorded.start.line) ||
	    !followed_line(lines, recorded.end.line) || recorded.start.column < 1 ||
	    recorded.end.column < 1 || position_compare(recorded.start, recorded.end) > 0)
		return false;
	edited->start = follow_position(lines, recorded.start);
	edited->end = follow_position(lines, recorded.end);
	if (edited->end.line - edited->start.line != recorded.end.line - recorded.start.line)
		return false;
	for (int64_t i = 1; i < recorded.end.line - recorded.start.line; i++) {
		const char *old =
			source_text_line(&lines->recorded->source, recorded.start.line + i);
		const char *new = source_text_line(&lines->edited->source, edited->start.line + i);

		if (strcmp(old + indent_of(old), new + indent_of(new)) != 0)
			return false;
	}
	return true;
}
