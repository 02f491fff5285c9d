/* Sums up a comparison: which packages changed, and where the changes fall. */
#pragma once

#include "analysis/changes/change.h"

struct package_change {
	const char *assembly;
	const char *versions[2]; /* NULL if unknown */
};

struct package_changes LIST_OF(struct package_change);

/*
 * By name. An assembly that only one build has is left out, since the other may just not have
 * come to use it. So are the runtime's own, if the runtime changed.
 */
struct package_changes changed_packages(struct reader *reader, const int64_t builds[2]);

struct assembly_total {
	const char *assembly; /* the callees' */
	int64_t changes[CHANGE_KIND_COUNT];
};

struct assembly_totals LIST_OF(struct assembly_total);

/* The most regressions first. */
struct assembly_totals totals_by_assembly(struct reader *reader, const struct changes *changes);
