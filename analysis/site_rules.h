/*
 * Rules files, for `inlinewatch check` and for accepted changes. Each line is
 *
 *   inlined CALLER -> CALLEE
 *   refused CALLER -> CALLEE
 *
 * and a '#' at the start of a line or after a space begins a comment.
 */
#pragma once

#include "analysis/naming/naming.h"
#include "common/error.h"
#include "common/span.h"

#define SITE_RULES_FILE_MAX ((size_t)4 << 20)
#define SITE_RULES_MAX 10000

struct site_rule {
	unsigned line;
	bool inlined;
	char *caller;
	char *callee;
	struct method_pattern *caller_pattern;
	struct method_pattern *callee_pattern;
};

/* A zeroed list is empty. It owns its rules. */
struct site_rules {
	struct site_rule *items;
	size_t count;
	size_t capacity;
};

#define AUTO_SITE_RULES CLEANUP(site_rules_free)

/* Both append. A mistake is -EINVAL, with "NAME:LINE: cause" in error. */
int site_rules_parse(const char *name, struct span content, struct site_rules *rules,
		     struct error *error);
/* The path "-" is standard input. */
int site_rules_read(const char *path, struct site_rules *rules, struct error *error);
void site_rules_free(struct site_rules *rules);

/*
 * Reads a file of accepted changes, whose rules are matched with printed names and so cannot name
 * source lines.
 */
int accepted_rules_read(const char *path, struct site_rules *rules, struct error *error);
/* The same, as clean text for query_environment.accepted_rules. The caller frees it. */
int accepted_rules_read_text(const char *path, char **text, struct error *error);

/* The first rule that expects this verdict of this call, or NULL. Takes printed names. */
const struct site_rule *site_rules_match(const struct site_rules *rules, bool inlined,
					 const char *caller, const char *callee);
