#include "api/routes/compared_builds.h"

#include "analysis/baseline/baseline.h"
#include "common/text.h"

static const char *const keys[] = { "from", "to" };

static bool is_relative(const char *name)
{
	return text_equal(name, "latest") || text_equal(name, "previous");
}

static int find_named(struct request *request, enum side side, int64_t service,
		      struct compared_builds *found)
{
	const char *name = request_text(request, keys[side]);
	struct stored_build *build = &found->builds[side];
	int64_t id;

	if (find_build(request->reader, keys[side], name, service, &id) < 0)
		return -EINVAL;
	*build = *stored_build(request->reader, id);

	struct texts labels = build_labels(request->reader, id);
	LIST_FOREACH (label, labels) {
		if (!is_relative(name) && label_has_name(*label, name))
			build->label = *label;
	}
	return 0;
}

/* Where a service has one build, what came before is that build under its earlier label. */
static bool find_without_previous(struct request *request, struct compared_builds *found)
{
	struct stored_build only = found->builds[AFTER];
	struct texts labels = build_labels(request->reader, only.id);

	if (!text_equal(request_text(request, "from"), "previous") ||
	    recent_build(request->reader, only.service, 1))
		return false;
	found->builds[BEFORE] = only;
	if (labels.count > 1)
		found->builds[BEFORE].label = labels.items[labels.count - 2];
	else
		found->is_first = true;
	return !found->is_first || request_number(request, "allow_first", 0);
}

struct stored_build baseline_as_build(const struct baseline *baseline)
{
	return (struct stored_build){ .hash = BASELINE_BUILD,
				      .label = baseline->path,
				      .runtime = baseline->runtime,
				      .origin = origin_of_mode(baseline->mode) };
}

/* An id means one build. Any other name means code, which may have been both run and analysed. */
static void match_origin(struct request *request, enum side side, struct compared_builds *found)
{
	struct stored_build *build = &found->builds[side];
	const char *name = request_text(request, keys[side]);
	const char *label = build->label;
	bool is_label = label && label_has_name(label, name);

	if (!build->id || (!is_relative(name) && !is_label))
		return;

	int64_t twin = twin_with_origin(request->reader, build->id,
					found->builds[other_side(side)].origin);
	if (twin == build->id)
		return;
	*build = *stored_build(request->reader, twin);
	if (is_label)
		build->label = label;
}

/* A build that is named outright says which service "latest" and "previous" are of. */
static int find_both(struct request *request, struct compared_builds *found)
{
	enum side first = is_relative(request_text(request, "from")) ? AFTER : BEFORE;
	enum side second = other_side(first);
	int64_t service = request->filter.service;

	if (request->environment->baseline) {
		found->builds[BEFORE] = baseline_as_build(request->environment->baseline);
		return find_named(request, AFTER, service, found);
	}
	if (find_named(request, first, service, found) < 0)
		return -EINVAL;
	if (find_without_previous(request, found))
		return 0;
	if (is_relative(request_text(request, keys[second])))
		service = found->builds[first].service;
	return find_named(request, second, service, found);
}

int find_compared_builds(struct request *request, struct compared_builds *found)
{
	if (find_both(request, found) < 0)
		return -EINVAL;
	match_origin(request, AFTER, found);
	match_origin(request, BEFORE, found);
	return 0;
}
