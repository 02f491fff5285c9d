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

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void baseline_sort_names(struct texts *names)
{
	size_t n_kept = 0;

	LIST_SORT(*names, compare_names);
	LIST_FOREACH (name, *names) {
		if (n_kept == 0 || !text_equal(*name, names->items[n_kept - 1]))
			names->items[n_kept++] = *name;
	}
	names->count = n_kept;
}

static bool names_root(const struct baseline_verdict *verdict, const char *root)
{
	return verdict->roots.count > 0 &&
	       bsearch((const void *)&root, (const void *)verdict->roots.items,
		       verdict->roots.count, sizeof(root), compare_names);
}

bool baseline_verdict_holds_in(const struct baseline_site *site,
			       const struct baseline_verdict *verdict, const char *root)
{
	if (names_root(verdict, root))
		return true;
	if (verdict->roots.count > 0 && !(verdict->marks & MARK_ELSEWHERE))
		return false;
	LIST_FOREACH (other, site->verdicts) {
		if (names_root(other, root))
			return false;
	}
	return true;
}

static bool have_same_roots(const struct baseline_verdict *a, const struct baseline_verdict *b)
{
	LIST_FOREACH (root, a->roots) {
		if (!names_root(b, *root))
			return false;
	}
	return a->roots.count == b->roots.count;
}

bool baseline_verdicts_agree(const struct baseline_site *one, const struct baseline_site *other)
{
	if (one->is_optimized != other->is_optimized ||
	    one->verdicts.count != other->verdicts.count)
		return false;
	for (size_t i = 0; i < one->verdicts.count; i++) {
		const struct baseline_verdict *a = &one->verdicts.items[i];
		const struct baseline_verdict *b = &other->verdicts.items[i];

		if (a->inlined != b->inlined || a->marks != b->marks || !have_same_roots(a, b) ||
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
