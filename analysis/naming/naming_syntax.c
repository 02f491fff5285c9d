#include "analysis/naming/naming_syntax.h"

#include "common/letter_case.h"

#include <ctype.h>
#include <string.h>

/* A space is here because an unescaped + in a URL arrives as one. */
#define SEPARATORS ".+/: "
#define ARITY_MAX 1000

struct slice slice_of(const char *text)
{
	return (struct slice){ text, strlen(text) };
}

struct slice slice_from(struct slice slice, size_t offset)
{
	if (offset > slice.length)
		offset = slice.length;
	return (struct slice){ slice.start + offset, slice.length - offset };
}

struct slice slice_trim(struct slice slice)
{
	while (slice.length > 0 && isspace((unsigned char)slice.start[0]))
		slice = slice_from(slice, 1);
	while (slice.length > 0 && isspace((unsigned char)slice.start[slice.length - 1]))
		slice.length--;
	return slice;
}

bool slice_is(struct slice slice, const char *text)
{
	return slice_cut_prefix(&slice, text) && slice.length == 0;
}

bool slice_cut_prefix(struct slice *slice, const char *text)
{
	size_t length = strlen(text);

	if (!slice->start || slice->length < length || memcmp(slice->start, text, length) != 0)
		return false;
	*slice = slice_from(*slice, length);
	return true;
}

bool slice_cut_suffix(struct slice *slice, const char *text)
{
	size_t length = strlen(text);

	if (!slice->start || slice->length < length ||
	    memcmp(slice->start + slice->length - length, text, length) != 0)
		return false;
	slice->length -= length;
	return true;
}

enum likeness slice_compare(struct slice a, struct slice b)
{
	if (a.length != b.length)
		return UNLIKE;
	if (a.length == 0 || memcmp(a.start, b.start, a.length) == 0)
		return ALIKE;
	return letters_are_alike(a.start, b.start, a.length) ? ALIKE_BUT_FOR_CASE : UNLIKE;
}

struct slice slice_without_origin(struct slice name)
{
	const char *mark = name.length > 0 ? memchr(name.start, '@', name.length) : NULL;

	if (mark && mark > name.start)
		name.length = (size_t)(mark - name.start);
	return name;
}

static bool opens(char character)
{
	return character == '<' || character == '(' || character == '[';
}

static bool closes(char character)
{
	return character == '>' || character == ')' || character == ']';
}

static bool starts_with_any(struct slice slice, const char *characters)
{
	return slice.length > 0 && strchr(characters, slice.start[0]);
}

size_t slice_bracketed_length(struct slice slice)
{
	size_t depth = 0;

	if (slice.length == 0 || !opens(slice.start[0]))
		return 0;
	for (size_t i = 0; i < slice.length; i++) {
		if (opens(slice.start[i]))
			depth++;
		else if (closes(slice.start[i]) && --depth == 0)
			return i + 1;
	}
	return 0;
}

size_t slice_find_outside_brackets(struct slice slice, const char *characters)
{
	size_t depth = 0;

	for (size_t i = 0; i < slice.length; i++) {
		if (depth == 0 && strchr(characters, slice.start[i]))
			return i;
		if (opens(slice.start[i]))
			depth++;
		else if (closes(slice.start[i]) && depth > 0)
			depth--;
	}
	return slice.length;
}

bool slice_next_item(struct slice *list, struct slice *item)
{
	size_t comma;

	if (!list->start || slice_trim(*list).length == 0)
		return false;
	comma = slice_find_outside_brackets(*list, ",");
	*item = slice_trim((struct slice){ list->start, comma });
	*list = slice_from(*list, comma + 1);
	return true;
}

static bool take_bracketed(struct slice *text, struct slice *inside)
{
	size_t length = slice_bracketed_length(*text);

	if (length == 0)
		return false;
	*inside = (struct slice){ text->start + 1, length - 2 };
	*text = slice_from(*text, length);
	return true;
}

/* Commas are counted, so that `Dictionary<,>` has two. */
static size_t count_arguments(struct slice list)
{
	size_t count = 1;
	size_t comma;

	while ((comma = slice_find_outside_brackets(list, ",")) < list.length) {
		list = slice_from(list, comma + 1);
		count++;
	}
	return count;
}

static void read_arity(struct slice *text, struct segment *segment)
{
	while (starts_with_any(*text, "`"))
		*text = slice_from(*text, 1);
	for (; starts_with_any(*text, "0123456789"); *text = slice_from(*text, 1))
		if (segment->arity < ARITY_MAX)
			segment->arity = segment->arity * 10 + (size_t)(text->start[0] - '0');
}

bool segment_read_details(struct slice *text, struct segment *segment)
{
	struct slice after_space;

	if (starts_with_any(*text, "`"))
		read_arity(text, segment);
	if (starts_with_any(*text, "<[")) {
		if (!take_bracketed(text, &segment->arguments))
			return false;
		if (segment->arity == 0)
			segment->arity = count_arguments(segment->arguments);
	}
	after_space = slice_trim(*text);
	if (starts_with_any(after_space, "(")) {
		*text = after_space;
		if (!take_bracketed(text, &segment->parameters))
			return false;
	}
	if (slice_cut_prefix(text, "~")) {
		segment->result = *text;
		*text = slice_from(*text, text->length);
	}
	return true;
}

static bool starts_with_constructor(struct slice text)
{
	if (!slice_cut_prefix(&text, ".ctor") && !slice_cut_prefix(&text, ".cctor"))
		return false;
	return text.length == 0 || starts_with_any(text, SEPARATORS "(");
}

/* A name that a compiler made up starts with brackets of its own: <Total>b__3_0, <>c, <Main>$. */
static bool read_name(struct slice *text, struct slice *name)
{
	size_t length = 0;

	if (starts_with_constructor(*text)) {
		length = 1;
	} else if (starts_with_any(*text, "<")) {
		length = slice_bracketed_length(*text);
		if (length == 0)
			return false;
	}
	while (length < text->length && !strchr(SEPARATORS "`<([~", text->start[length])) {
		if (closes(text->start[length]))
			return false;
		length++;
	}
	*name = (struct slice){ text->start, length };
	*text = slice_from(*text, length);
	return true;
}

bool segments_split(struct slice text, struct segments *segments)
{
	for (;;) {
		struct segment segment = { 0 };
		bool is_nested = starts_with_any(text, "+/ ");

		while (starts_with_any(text, SEPARATORS) && !starts_with_constructor(text))
			text = slice_from(text, 1);
		if (text.length == 0)
			return true;
		if (segments->count == SEGMENTS_MAX || !read_name(&text, &segment.name))
			return false;

		/* In List`1+Enumerator[int], as the runtime writes it, the argument is List's. */
		bool has_outer_arguments = is_nested && starts_with_any(text, "[");

		if (!segment_read_details(&text, &segment))
			return false;
		if (has_outer_arguments)
			segment.arity = 0;
		segments->items[segments->count++] = segment;
	}
}
