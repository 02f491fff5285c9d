#include "api/routes/upgrade.h"

#include "analysis/changes/upgrade.h"
#include "common/text.h"

#define ROW struct package_change
const struct field package_fields[] = {
	{ "package", AS_TEXT(assembly), "This is the name of the package's assembly." },
	{ "version_before", AS_TEXT(versions[BEFORE]),
	  "The old build has this version of it. It is null if that is unknown." },
	{ "version_after", AS_TEXT(versions[AFTER]),
	  "The new build has this version of it. It is null if that is unknown." },
	{ 0 },
};
#undef ROW

#define ROW struct assembly_total
const struct field assembly_total_fields[] = {
	{ "assembly", AS_TEXT(assembly), "The callees are in this assembly." },
	{ "regressions", AS_INTEGER(changes[CHANGE_REGRESSION]), "This many are regressions." },
	{ "new_refusals", AS_INTEGER(changes[CHANGE_NEW_REFUSAL]), "This many are new refusals." },
	{ "improvements", AS_INTEGER(changes[CHANGE_IMPROVEMENT]), "This many are improvements." },
	{ "drift", AS_INTEGER(changes[CHANGE_DRIFT]), "This many are drift." },
	{ 0 },
};
#undef ROW

bool is_upgrade(const json_t *reply)
{
	const char *before = member_text(reply, "runtime_before", NULL);
	const char *after = member_text(reply, "runtime_after", NULL);

	return json_array_size(json_object_get(reply, "packages")) > 0 ||
	       (before && after && !text_equal(before, after));
}

bool is_unasked_drift(const json_t *reply, const json_t *change)
{
	/* A fleet's reply, or an older daemon's, does not say what was asked for. */
	return json_is_null(json_object_get(reply, "kinds")) &&
	       text_equal(member_text(change, "kind", NULL), change_kind_names[CHANGE_DRIFT]) &&
	       !member_text(change, "suspected_kind", NULL);
}

void print_upgrade(struct printer *printer, const json_t *reply)
{
	const json_t *totals = json_object_get(reply, "totals");

	JSON_FOREACH (package, json_object_get(reply, "packages"))
		print_line(printer, STYLE_YELLOW, "The package %s changed from %s to %s.",
			   member_text(package, "package", "?"),
			   member_text(package, "version_before", "unknown"),
			   member_text(package, "version_after", "unknown"));
	if (json_array_size(totals) == 0)
		return;
	print_line_end(printer);
	print_table(printer, assembly_total_fields, totals);
}
