#include "cli/try/unified_diff.h"

#include "common/utf.h"

#include <sys/param.h>

#define CONTEXT_LINES 3
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct line {
	struct span old; /* with its line end */
	struct span new; /* empty unless it is edited */
};

struct lines LIST_OF(struct line);

struct source_text diff_source_text(struct span content, struct arena *arena)
{
	AUTO_BUFFER struct buffer room = { 0 };

	return source_text_split(utf8_of_file(content, &room), arena);
}

static struct span take_line(struct span *text)
{
	const uint8_t *end = memchr(text->data, '\n', text->size);
	struct span line = { 0 };

	span_take(text, end ? (size_t)(end - text->data) + 1 : text->size, &line);
	return line;
}

static int compare_edits(const void *left, const void *right)
{
	const struct edit *a = left;
	const struct edit *b = right;

	return COMPARE(b->line, a->line) ?: COMPARE(b->offset, a->offset);
}

/* The edits of a line must come from right to left. False if the line is not the compiler's. */
static bool apply_edit(struct line *line, const char *seen, const struct edit *edit,
		       struct arena *arena)
{
	struct span text = line->new.size > 0 ? line->new : line->old;
	size_t mark =
		span_starts_with(text, span_of_text(BYTE_ORDER_MARK)) ? strlen(BYTE_ORDER_MARK) : 0;
	bool has_return = memmem(line->old.data, line->old.size, "\r\n", 2) != NULL;
	AUTO_BUFFER struct buffer edited = { 0 };
	struct span before;
	struct span after;

	if (edit->offset > strlen(seen) || !span_slice(text, mark, edit->offset, &before) ||
	    !span_equal(before, span_of(seen, edit->offset)) ||
	    !span_from(text, mark + edit->offset + edit->removed, &after))
		return false;
	buffer_add(&edited, text.data, mark + edit->offset);
	for (const char *at = edit->text; *at; at++) {
		if (*at == '\n' && has_return)
			buffer_add_char(&edited, '\r');
		buffer_add_char(&edited, *at);
	}
	buffer_add(&edited, after.data, after.size);
	line->new = span_of(arena_memdup(arena, edited.data, edited.size), edited.size);
	return true;
}

static void add_line(struct buffer *hunk, char sign, struct span line)
{
	buffer_add_char(hunk, sign);
	buffer_add(hunk, line.data, line.size);
	if (line.data[line.size - 1] != '\n')
		buffer_add_text(hunk, "\n\\ No newline at end of file\n");
}

/* Returns the number of lines that it has become. */
static size_t add_change(struct buffer *hunk, const struct line *line)
{
	struct span rest = line->new.size > 0 ? line->new : line->old;
	bool is_kept =
		rest.size >= line->old.size &&
		span_equal(span_of(rest.data + rest.size - line->old.size, line->old.size),
			   line->old) &&
		(rest.size == line->old.size || rest.data[rest.size - line->old.size - 1] == '\n');
	size_t count = 0;

	if (!is_kept)
		add_line(hunk, '-', line->old);
	for (; rest.size > 0; count++) {
		struct span next = take_line(&rest);

		add_line(hunk, is_kept && rest.size == 0 ? ' ' : '+', next);
	}
	return count;
}

static bool is_near_edit(struct lines lines, size_t index)
{
	for (size_t i = index - MIN(index, CONTEXT_LINES);
	     i < lines.count && i <= index + CONTEXT_LINES; i++) {
		if (lines.items[i].new.size > 0)
			return true;
	}
	return false;
}

static void add_hunks(struct buffer *diff, struct lines lines)
{
	size_t added = 0;

	for (size_t i = 0; i < lines.count; i++) {
		AUTO_BUFFER struct buffer hunk = { 0 };
		size_t start = i;
		size_t new_count = 0;

		for (; i < lines.count && is_near_edit(lines, i); i++)
			new_count += add_change(&hunk, &lines.items[i]);
		if (i == start)
			continue;
		buffer_printf(diff, "@@ -%zu,%zu +%zu,%zu @@\n", start + 1, i - start,
			      start + 1 + added, new_count);
		buffer_add(diff, hunk.data, hunk.size);
		added += new_count - (i - start);
	}
}

int diff_add_file(struct buffer *diff, const char *path, struct span content, struct edits edits,
		  struct error *error)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct source_text source = diff_source_text(content, &arena);
	struct lines lines = { 0 };
	/* A tab tells where a name with spaces ends. */
	const char *ending = strchr(path, ' ') ? "\t" : "";

	for (struct span rest = content; rest.size > 0;)
		LIST_ADD(&arena, lines, (struct line){ .old = take_line(&rest) });

	bool is_plain = lines.count == source.line_count && !memchr(content.data, 0, content.size);
	if (strpbrk(path, "\t\r\n"))
		return error_set(error, -ENOTSUP, "%s has a tab or a line break in its name", path);
	LIST_SORT(edits, compare_edits);
	LIST_FOREACH (edit, edits) {
		/* One file may be compiled into several assemblies. */
		if (edit > edits.items && compare_edits(edit - 1, edit) == 0)
			continue;
		if (!is_plain || edit->line < 1 || (size_t)edit->line > lines.count ||
		    !apply_edit(&lines.items[edit->line - 1], source_text_line(&source, edit->line),
				edit, &arena))
			return error_set(error, -ENOTSUP,
					 "%s is not UTF-8 with lines that end in LF or CRLF", path);
	}
	if (edits.count > 0)
		buffer_printf(diff, "diff --git a/%s b/%s\n--- a/%s%s\n+++ b/%s%s\n", path, path,
			      path, ending, path, ending);
	add_hunks(diff, lines);
	return 0;
}
