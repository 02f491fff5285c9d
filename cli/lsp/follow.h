/* Finds the lines of a recorded source file in an edited copy. A line in doubt is not found. */
#pragma once

#include "dotnet/source/outline.h"

struct outlined_text {
	struct source_text source;
	struct outline outline; /* zeroed unless the text is C# */
};

struct followed_lines {
	const struct outlined_text *recorded;
	const struct outlined_text *edited;
	size_t *edited_lines; /* for each recorded line, from the first: its new number, or 0 */
	size_t found;
	size_t recorded_count; /* these two leave out blank lines, comments and lone brackets */
	size_t edited_count;
};

/* Borrows both texts. The result belongs to the arena. */
struct followed_lines follow_lines(const struct outlined_text *recorded,
				   const struct outlined_text *edited, struct arena *arena);
/* The new number of a recorded line, or 0. */
int64_t followed_line(const struct followed_lines *lines, int64_t line);
/* False unless all its lines are unchanged, but for their indentation, and still together. */
bool follow_extent(const struct followed_lines *lines, struct extent recorded,
		   struct extent *edited);
