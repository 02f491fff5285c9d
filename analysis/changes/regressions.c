#include "analysis/changes/regressions.h"

#include "analysis/changes/blind_spot.h"
#include "analysis/changes/comparison.h"
#include "store/read/builds.h"

struct site_rules accepted_rules_of(struct reader *reader, const char *text)
{
	struct site_rules rules = { 0 };
	struct error error;

	if (text && site_rules_parse("accept_file", span_of_text(text), &rules, &error) < 0)
		reader_set_failure(reader, FAILURE_INTERNAL, "%s", error.text);
	return rules;
}

bool change_is_accepted(struct reader *reader, const struct change *change,
			const struct site_rules *rules)
{
	for (const struct evidence *call = change->last; call; call = call->earlier) {
		if (call->is_first_at_site &&
		    !site_rules_match(rules, call->sides[AFTER].verdict == VERDICT_INLINED,
				      method_name(reader, call->site.caller) ?: "",
				      method_name(reader, call->callee) ?: ""))
			return false;
	}
	return true;
}

struct regressions latest_regressions(struct reader *reader, int64_t service,
				      const char *accepted_rules)
{
	const int64_t builds[] = { recent_build(reader, service, 1),
				   recent_build(reader, service, 0) };
	AUTO_COMPARISON const struct comparison *comparison = NULL;
	AUTO_SITE_RULES struct site_rules accepted = { 0 };
	struct regressions found = { 0 };
	bool suspects = false;

	if (builds[BEFORE] && stored_build(reader, builds[AFTER])->origin == ORIGIN_OBSERVED)
		comparison = comparison_get(reader, builds[BEFORE], builds[AFTER], true, false);
	if (!comparison || !overlap_is_warm(&comparison->overlap, WARM_SHARE))
		return (struct regressions){ .count = NO_VALUE };
	if (comparison->changes.count > 0)
		accepted = accepted_rules_of(reader, accepted_rules);
	LIST_FOREACH (change, comparison->changes) {
		if (change->apparent_kind != CHANGE_REGRESSION ||
		    change_is_accepted(reader, change, &accepted))
			continue;
		if (change->kind != CHANGE_REGRESSION) {
			suspects = true;
		} else if (found.count++ == 0) {
			found.callee = arena_strdup(reader_arena(reader), change->callee_name);
			found.cause = change_cause_text(change->kind, change->cause);
		}
	}
	if (found.count == 0 &&
	    (suspects || !overlap_has_baseline(&comparison->overlap, WARM_SHARE) ||
	     find_blind_spot(reader, builds, true, false).kinds & 1U << CHANGE_REGRESSION))
		found.count = NO_VALUE;
	return found;
}
