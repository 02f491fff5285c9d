#include "analysis/changes/acceptance.h"

#include "analysis/site_rules.h"
#include "common/text.h"
#include "common/utf.h"

#include <ctype.h>

/* Beyond this many rules, one for each callee takes any caller. */
#define RULES_BY_CALLER_MAX 5

static bool names_in_rule(const char *pattern, const char *name)
{
	AUTO_FREE char *line = xasprintf("refused %s -> %s", pattern, pattern);
	AUTO_BUFFER struct buffer printed = { 0 };
	AUTO_SITE_RULES struct site_rules rules = { 0 };
	struct error error;

	buffer_add_printable(&printed, span_of_text(line));
	return site_rules_parse("", buffer_span(&printed), &rules, &error) == 0 &&
	       site_rules_match(&rules, false, name, name);
}

/* The name's words up to its parameters, with a star for whatever lies between them. */
static char *glob_of(struct arena *arena, const char *name)
{
	AUTO_BUFFER struct buffer glob = { 0 };

	for (; *name && *name != '('; name++) {
		if (isalnum((unsigned char)*name) || strchr("._", *name))
			buffer_add_char(&glob, *name);
		else if (!text_ends_with(buffer_text(&glob), "*"))
			buffer_add_char(&glob, '*');
	}
	return arena_strdup(arena, buffer_text(&glob));
}

/*
 * F# and IL allow names with what would be an arrow, a comment or a line's end in a rule. Such a
 * name gives a glob that matches it, or NULL.
 */
static const char *pattern_for(struct reader *reader, int64_t method)
{
	const char *name = method_name(reader, method) ?: "";

	if (names_in_rule(name, name))
		return name;

	char *glob = glob_of(reader_arena(reader), name);
	if (names_in_rule(glob, name))
		return glob;

	char *star = strchr(glob, '*');
	if (star)
		star[1] = '\0';
	return names_in_rule(glob, name) ? glob : NULL;
}

/* NULL if no rule can say it. */
static const char *rule_for(struct reader *reader, const struct evidence *call, bool any_caller)
{
	bool inlined = call->sides[AFTER].verdict == VERDICT_INLINED;
	const char *caller = any_caller ? "*" : pattern_for(reader, call->site.caller);
	const char *callee = pattern_for(reader, call->callee);

	if (!caller || !callee)
		return NULL;
	return arena_printf(reader_arena(reader), "%s %s -> %s", inlined ? "inlined" : "refused",
			    caller, callee);
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct texts rules_for(struct reader *reader, const struct change *change, bool any_caller)
{
	AUTO_MAP struct map covered = { 0 };
	struct texts rules = { 0 };

	for (const struct evidence *call = change->last; call; call = call->earlier) {
		const int64_t key[] = { any_caller ? 0 : call->site.caller, call->callee,
					call->sides[AFTER].verdict == VERDICT_INLINED };
		bool is_new;

		map_ensure(&covered, key, sizeof(key), 1, &is_new);
		if (!is_new)
			continue;

		const char *rule = rule_for(reader, call, any_caller);
		if (!rule)
			return (struct texts){ 0 };
		LIST_ADD(reader_arena(reader), rules, rule);
	}
	LIST_SORT(rules, compare_lines);
	return rules;
}

struct texts rules_accepting(struct reader *reader, const struct change *change)
{
	if (change->apparent_kind == CHANGE_DRIFT)
		return (struct texts){ 0 };

	struct texts exact = rules_for(reader, change, false);
	if (exact.count <= RULES_BY_CALLER_MAX)
		return exact;

	struct texts broad = rules_for(reader, change, true);
	return broad.count > 0 && broad.count < exact.count ? broad : exact;
}

static int compare_calls(struct reader *reader, const struct evidence *a, const struct evidence *b)
{
	bool is_own[] = { stored_body(reader, a->caller_body)->flags & BODY_OWN,
			  stored_body(reader, b->caller_body)->flags & BODY_OWN };

	if (is_own[0] != is_own[1])
		return is_own[0] ? -1 : 1;
	if (!a->file || !b->file)
		return COMPARE(b->file, a->file);
	if (a->file != b->file)
		return strcmp(file_path(reader, a->file) ?: "", file_path(reader, b->file) ?: "");
	return COMPARE(a->position.line, b->position.line) ?: COMPARE(a->il_offset, b->il_offset);
}

const struct evidence *change_leading_call(struct reader *reader, const struct change *change)
{
	const struct evidence *leading = change->first;

	for (const struct evidence *call = change->last; call; call = call->earlier) {
		if (call->is_first_at_site && compare_calls(reader, call, leading) < 0)
			leading = call;
	}
	return leading;
}
