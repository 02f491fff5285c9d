/* Splits method and type names, in any of their spellings, into segments. */
#pragma once

#include "common/memory.h"

#define SEGMENTS_MAX 48

/* A borrowed piece of text. One that is absent, as opposed to empty, has no start. */
struct slice {
	const char *start;
	size_t length;
};

enum likeness {
	UNLIKE,
	ALIKE_BUT_FOR_CASE,
	ALIKE,
};

/* In `Map<T>(ref T)~int`: name `Map`, arguments `T`, parameters `ref T` and result `int`. */
struct segment {
	struct slice name;
	struct slice arguments;
	struct slice parameters;
	struct slice result;
	size_t arity; /* from the arguments, or from a `1 */
};

struct segments {
	struct segment items[SEGMENTS_MAX];
	size_t count;
};

struct slice slice_of(const char *text);
struct slice slice_from(struct slice slice, size_t offset);
struct slice slice_trim(struct slice slice);
bool slice_is(struct slice slice, const char *text);
/* Each removes the text and returns true if it is there. */
bool slice_cut_prefix(struct slice *slice, const char *text);
bool slice_cut_suffix(struct slice *slice, const char *text);
enum likeness slice_compare(struct slice a, struct slice b);
/* Whether one path ends with the other: either may be relative to a folder that we do not know. */
enum likeness compare_paths(const char *typed, const char *stored);
/* Helper, of the file-local type Helper@Cart. */
struct slice slice_without_origin(struct slice name);

/* The length up to and including the bracket that closes the first character; 0 if none does. */
size_t slice_bracketed_length(struct slice slice);
/* The offset of the first of `characters` outside brackets, or the slice's length. */
size_t slice_find_outside_brackets(struct slice slice, const char *characters);
/* Takes the next item of a comma-separated list. False when the list is used up. */
bool slice_next_item(struct slice *list, struct slice *item);

/* Reads the `1, <T>, [T], (int) and ~int that follow a name. False if a bracket stays open. */
bool segment_read_details(struct slice *text, struct segment *segment);
/* Appends. False if a bracket stays open or there are too many segments. */
bool segments_split(struct slice text, struct segments *segments);
