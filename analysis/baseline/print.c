#include "analysis/baseline/syntax.h"
#include "analysis/typed_lines.h"
#include "common/text.h"
#include "common/utf.h"

#include <inttypes.h>

const struct baseline_word baseline_words[] = {
	{ "no-inlining", .callee_flag = BODY_NO_INLINING },
	{ "aggressive", .callee_flag = BODY_AGGRESSIVE_INLINING },
	{ "catch", .callee_flag = BODY_HAS_CATCH },
	{ "only-filters", .callee_flag = BODY_ONLY_FILTERS },
	{ "finally", .callee_flag = BODY_HAS_FINALLY },
	{ "synchronized", .callee_flag = BODY_SYNCHRONIZED },
	{ "stackalloc", .callee_flag = BODY_HAS_LOCALLOC },
	{ "async", .callee_flag = BODY_ASYNC },
	{ "virtual", .call_flag = CALL_VIRTUAL },
	{ "guarded", .mark = MARK_GUARDED },
	{ "inferred", .mark = MARK_INFERRED },
	{ "osr", .mark = MARK_OSR },
	{ "elsewhere", .mark = MARK_ELSEWHERE },
	{ 0 },
};

/* `at` points into `name`. */
static bool is_plain(const char *name, const char *at, uint32_t character)
{
	bool is_last = at[1] == '\0';

	switch (character) {
	case '\\':
	case '|':
	case '{':
	case '}':
	case '#':
		return false;
	case '<':
	case '=':
		return at > name || at[1] != *at; /* as in a marker of a merge conflict */
	case ' ':
		return at > name && !is_last;
	case ':':
		return at[1] != ' ' && !is_last;
	case '>':
		return at > name && at[-1] != '-';
	default:
		return unicode_is_printable(character) && typed_line_keeps(character);
	}
}

const char *baseline_escape(struct arena *arena, const char *name)
{
	AUTO_BUFFER struct buffer escaped = { 0 };
	struct span rest = span_of_text(name ?: "");
	uint32_t character;

	if (rest.size == 0)
		return "?";
	for (const char *at = name; utf8_next(&rest, &character);) {
		bool stays = is_plain(name, at, character);

		for (; at < (const char *)rest.data; at++) {
			if (stays)
				buffer_add_char(&escaped, *at);
			else
				buffer_printf(&escaped, "\\x%02x", (unsigned char)*at);
		}
	}
	return arena_strdup(arena, buffer_text(&escaped));
}

static void print_facts(const struct baseline_verdict *verdict, struct buffer *line)
{
	AUTO_BUFFER struct buffer facts = { 0 };

	if (verdict->callee_il_size > 0)
		buffer_printf(&facts, " " BASELINE_CALLEE_SIZE "%" PRId64, verdict->callee_il_size);
	if (verdict->caller_il_size > 0)
		buffer_printf(&facts, " " BASELINE_CALLER_SIZE "%" PRId64, verdict->caller_il_size);
	for (const struct baseline_word *word = baseline_words; word->text; word++) {
		if ((verdict->callee_flags & word->callee_flag) ||
		    (verdict->call_flags & word->call_flag) || (verdict->marks & word->mark))
			buffer_printf(&facts, " %s", word->text);
	}
	if (facts.size > 0)
		buffer_printf(line, " {%s}", facts.data + 1);
}

static void print_site(const struct baseline_site *site, struct buffer *line)
{
	buffer_printf(line, "%s: %s -> %s #%" PRId64, site->assembly, site->caller, site->target,
		      site->nth);
	if (site->verdicts.count == 0)
		buffer_printf(line, " | %s",
			      site->is_optimized ? BASELINE_UNREPORTED : BASELINE_NOT_OPTIMIZED);
	LIST_FOREACH (verdict, site->verdicts) {
		buffer_add_text(line, verdict->inlined ? " | inlined" : " | refused");
		if (!text_equal(verdict->callee, site->target))
			buffer_printf(line, " %s", verdict->callee);
		if (verdict->reason)
			buffer_printf(line, ": %s", verdict->reason);
		print_facts(verdict, line);
		LIST_FOREACH (root, verdict->roots)
			buffer_printf(line, " | " BASELINE_ROOT "%s", *root);
	}
}

struct texts baseline_lines(const struct baseline *baseline, struct arena *arena)
{
	AUTO_BUFFER struct buffer line = { 0 };
	struct texts lines = { 0 };

	LIST_ADD(arena, lines, arena_printf(arena, "# " BASELINE_TITLE " %d", BASELINE_FORMAT));
	LIST_ADD(arena, lines,
		 arena_printf(arena, "# " BASELINE_MODE " %s", mode_names[baseline->mode]));
	LIST_ADD(arena, lines, arena_printf(arena, "# " BASELINE_RUNTIME " %s", baseline->runtime));
	LIST_FOREACH (name, baseline->assemblies)
		LIST_ADD(arena, lines, arena_printf(arena, "# " BASELINE_ASSEMBLY " %s", *name));
	MAP_FOREACH (struct baseline_site, site, &baseline->sites) {
		buffer_clear(&line);
		print_site(site, &line);
		LIST_ADD(arena, lines, arena_strdup(arena, buffer_text(&line)));
	}
	baseline_sort_names(&lines);
	return lines;
}
