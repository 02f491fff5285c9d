/* The two builds that the parameters `from` and `to` name. */
#pragma once

#include "analysis/changes/change.h"
#include "api/request.h"

struct compared_builds {
	struct stored_build builds[2]; /* each with the label by which it was named */
	bool is_first; /* the service has no previous build, so both are its only one */
};

int find_compared_builds(struct request *request, struct compared_builds *found);

/* What replies give as the id of a baseline. */
#define BASELINE_BUILD "baseline"
/* It has no row, so its `id` is 0. */
struct stored_build baseline_as_build(const struct baseline *baseline);
