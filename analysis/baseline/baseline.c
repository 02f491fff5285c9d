#include "analysis/baseline/baseline.h"

#include "common/text.h"

#include <inttypes.h>

void baseline_free(struct baseline *baseline)
{
	map_free(&baseline->sites);
	arena_free(&baseline->arena);
}

static char *key_text(const struct baseline_site *key)
{
	return xasprintf("%s\n%s\n%s\n%" PRId64, key->assembly, key->caller, key->target, key->nth);
}

struct baseline_site *baseline_find(const struct baseline *baseline,
				    const struct baseline_site *key)
{
	AUTO_FREE char *text = key_text(key);

	return map_find_text(&baseline->sites, text);
}

struct baseline_site *baseline_ensure(struct baseline *baseline, const struct baseline_site *key,
				      bool *added)
{
	AUTO_FREE char *text = key_text(key);
	struct baseline_site *site = map_ensure_text(&baseline->sites, text, sizeof(*site), added);

	if (*added)
		*site = *key;
	return site;
}

bool baseline_verdicts_agree(const struct baseline_site *one, const struct baseline_site *other)
{
	if (one->is_optimized != other->is_optimized ||
	    one->verdicts.count != other->verdicts.count)
		return false;
	for (size_t i = 0; i < one->verdicts.count; i++) {
		const struct baseline_verdict *a = &one->verdicts.items[i];
		const struct baseline_verdict *b = &other->verdicts.items[i];

		if (a->inlined != b->inlined || a->marks != b->marks ||
		    !text_equal(a->callee, b->callee) || !text_equal(a->reason, b->reason))
			return false;
	}
	return true;
}

void baseline_keep_unchanged(struct baseline *baseline, const struct baseline *earlier)
{
	if (baseline->mode != earlier->mode)
		return;
	MAP_FOREACH (struct baseline_site, site, &baseline->sites) {
		const struct baseline_site *kept = baseline_find(earlier, site);

		if (kept && baseline_verdicts_agree(site, kept))
			site->verdicts = kept->verdicts;
	}
}
