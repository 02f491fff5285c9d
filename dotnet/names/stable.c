#include "dotnet/names/stable.h"

#include "dotnet/assembly/members.h"

#include <ctype.h>

#define PATH_HASH_DIGITS 64
#define SIBLINGS_MAX 4096 /* searched each way */

bool split_fsharp_name(const char *name, struct fsharp_name *ret)
{
	const char *mark = strrchr(name, '@');

	if (!mark || mark == name || !isdigit((unsigned char)mark[1]))
		return false;

	/* The stages of a pipeline are "Pipe #1 stage #2 at line 12@13". */
	const char *at_line = strstr(name, " at line ");
	ret->binding = span_of(name, (size_t)((at_line && at_line < mark ? at_line : mark) - name));
	ret->line = strtoul(mark + 1, NULL, 10);
	return true;
}

/* The closure's place, by line, among those of the same binding in the same type. */
static unsigned fsharp_closure_order(const struct metadata *md, uint32_t type,
				     struct fsharp_name name)
{
	struct token_range all = metadata_all(md, TABLE_TYPE_DEF);
	uint32_t enclosing = metadata_type_label(md, type).enclosing;
	uint32_t first = type - all.first > SIBLINGS_MAX ? type - SIBLINGS_MAX : all.first;
	unsigned order = 1;

	for (uint32_t other = first; other < all.end && other < type + SIBLINGS_MAX; other++) {
		const char *other_name = metadata_string(md, other, COL_TYPE_NAME);
		struct fsharp_name sibling;

		if (strncmp(other_name, (const char *)name.binding.data, name.binding.size) != 0 ||
		    !split_fsharp_name(other_name, &sibling) ||
		    sibling.binding.size != name.binding.size ||
		    metadata_type_label(md, other).enclosing != enclosing)
			continue;
		if (sibling.line < name.line || (sibling.line == name.line && other < type))
			order++;
	}
	return order;
}

/* `file class Helper` in Cart.cs is <Cart>F, a hash of the file's path, and __Helper. */
static struct span file_local_name(struct span name, struct arena *arena)
{
	const char *text = (const char *)name.data;
	const char *close = memchr(text, '>', name.size);
	struct span rest;

	if (!close || !span_from(name, (size_t)(close - text), &rest) ||
	    !span_starts_with(rest, span_of_text(">F")) ||
	    !span_skip(&rest, 2 + PATH_HASH_DIGITS) ||
	    !span_starts_with(rest, span_of_text("__")) || !span_skip(&rest, 2))
		return name;
	return span_of_text(arena_printf(arena, "%.*s@%.*s", (int)rest.size, rest.data,
					 (int)(close - text - 1), text + 1));
}

struct span stable_csharp_type_name(struct span name, struct arena *arena)
{
	/* Its type parameters name its properties, which is all that tells it from others. */
	if (span_starts_with(name, span_of_text("<>f__AnonymousType")))
		return span_of_text(ANONYMOUS_TYPE);
	return span_starts_with(name, span_of_text("<")) ? file_local_name(name, arena) : name;
}

struct span stable_type_name(const struct metadata *md, uint32_t type, struct span name,
			     struct arena *arena)
{
	struct fsharp_name closure;

	if (span_starts_with(name, span_of_text("<")))
		return stable_csharp_type_name(name, arena);
	if (token_table(type) != TABLE_TYPE_DEF ||
	    !split_fsharp_name(metadata_string(md, type, COL_TYPE_NAME), &closure))
		return name;
	return span_of_text(arena_printf(arena, "%.*s@closure%u", (int)closure.binding.size,
					 closure.binding.data,
					 fsharp_closure_order(md, type, closure)));
}

struct span stable_method_name(const char *name)
{
	struct fsharp_name function;

	if (!split_fsharp_name(name, &function))
		return span_of_text(name);
	/* The @ stays where it can, to tell an inner function from a member of that name. */
	if (name[function.binding.size] == '@')
		function.binding.size++;
	return function.binding;
}
