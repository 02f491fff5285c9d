#include "analysis/site_rules.h"

#include "analysis/typed_lines.h"
#include "common/io.h"
#include "common/text.h"
#include "common/utf.h"

#include <fcntl.h>
#include <strings.h>

#define SYNTAX "expected `inlined CALLER -> CALLEE` or `refused CALLER -> CALLEE`"

static int parse_method(const char *role, char *text, char **copy, struct method_pattern **pattern,
			struct error *error)
{
	int result;

	text = text_trim(text);
	if (!*text)
		return error_set(error, -EINVAL, "the %s is missing: " SYNTAX, role);
	result = method_pattern_parse(text, pattern, error);
	if (result < 0) {
		error_prefix(error, "the %s", role);
		return result;
	}
	*copy = xstrdup(text);
	return 0;
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static int parse_rule(char *text, struct site_rule *rule, struct error *error)
{
	size_t length = strcspn(text, " ");
	char *arrow = strstr(text + length, "->");
	int result;

	if (!typed_line_is_utf8(text))
		return error_set(error, -EINVAL, "this line is not UTF-8; save the file as UTF-8");
	rule->inlined = is_word(text, length, "inlined");
	if (!rule->inlined && !is_word(text, length, "refused"))
		return error_set(error, -EINVAL, "the line starts with `%.*s`: " SYNTAX,
				 (int)utf8_prefix_length(text, length < 60 ? length : 60), text);
	if (!arrow)
		return error_set(error, -EINVAL, "there is no `->`: " SYNTAX);
	if (strstr(arrow + 2, "->"))
		return error_set(error, -EINVAL, "there is more than one `->`: " SYNTAX);
	*arrow = '\0';
	result = parse_method("caller", text + length, &rule->caller, &rule->caller_pattern, error);
	if (result < 0)
		return result;
	return parse_method("callee", arrow + 2, &rule->callee, &rule->callee_pattern, error);
}

static void site_rule_free(struct site_rule *rule)
{
	free(rule->caller);
	free(rule->callee);
	method_pattern_free(rule->caller_pattern);
	method_pattern_free(rule->callee_pattern);
}

static int parse_line(char *text, unsigned number, struct site_rules *rules, struct error *error)
{
	CLEANUP(site_rule_free) struct site_rule rule = { .line = number };
	char *comment = strstr(text, " #");
	int result;

	if (comment)
		*comment = '\0';
	text = text_trim(text);
	if (!*text)
		return 0;
	if (rules->count == SITE_RULES_MAX)
		return error_set(error, -EINVAL, "more than %d rules", SITE_RULES_MAX);
	result = parse_rule(text, &rule, error);
	if (result < 0)
		return result;
	ARRAY_APPEND(rules->items, rules->count, rules->capacity, rule);
	rule = (struct site_rule){ 0 };
	return 0;
}

int site_rules_parse(const char *name, struct span content, struct site_rules *rules,
		     struct error *error)
{
	AUTO_BUFFER struct buffer room = { 0 };
	AUTO_BUFFER struct buffer line = { 0 };
	struct span text = utf8_of_file(content, &room);
	struct span taken;

	for (unsigned number = 1; span_line(&text, &taken); number++) {
		typed_line_clean(taken, &line);

		int result = parse_line(line.data, number, rules, error);
		if (result < 0) {
			error_prefix(error, "%s:%u", name, number);
			return result;
		}
	}
	return 0;
}

int site_rules_read(const char *path, struct site_rules *rules, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	int result = text_equal(path, "-")
			     ? io_read_all(STDIN_FILENO, SITE_RULES_FILE_MAX, &content)
			     : io_read_file(AT_FDCWD, path, SITE_RULES_FILE_MAX, &content);

	if (result == -EFBIG)
		return error_set(error, result, "%s: a rules file may have at most %zu MiB", path,
				 SITE_RULES_FILE_MAX >> 20);
	if (result < 0)
		return error_set(error, result, "cannot read %s: %s", path, strerror(-result));
	return site_rules_parse(path, buffer_span(&content), rules, error);
}

void site_rules_free(struct site_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		site_rule_free(&rules->items[i]);
	free(rules->items);
	*rules = (struct site_rules){ 0 };
}

int accepted_rules_read(const char *path, struct site_rules *rules, struct error *error)
{
	int result = site_rules_read(path, rules, error);

	for (size_t i = 0; result == 0 && i < rules->count; i++) {
		const struct site_rule *rule = &rules->items[i];

		if (method_pattern_is_source_line(rule->caller_pattern) ||
		    method_pattern_is_source_line(rule->callee_pattern))
			result = error_set(error, -EINVAL,
					   "%s:%u: lines move between builds, so name the method",
					   path, rule->line);
	}
	return result;
}

int accepted_rules_read_text(const char *path, char **text, struct error *error)
{
	AUTO_SITE_RULES struct site_rules rules = { 0 };
	AUTO_BUFFER struct buffer clean = { 0 };
	int result = accepted_rules_read(path, &rules, error);

	if (result < 0)
		return result;
	for (size_t i = 0; i < rules.count; i++) {
		const struct site_rule *rule = &rules.items[i];

		buffer_printf(&clean, "%s %s -> %s\n", rule->inlined ? "inlined" : "refused",
			      rule->caller, rule->callee);
	}
	*text = buffer_take(&clean);
	return 0;
}

const struct site_rule *site_rules_match(const struct site_rules *rules, bool inlined,
					 const char *caller, const char *callee)
{
	for (size_t i = 0; i < rules->count; i++) {
		const struct site_rule *rule = &rules->items[i];

		if (rule->inlined == inlined &&
		    method_pattern_rank_name(rule->callee_pattern, callee) > 0 &&
		    method_pattern_rank_name(rule->caller_pattern, caller) > 0)
			return rule;
	}
	return NULL;
}
