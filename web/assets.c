#include "web/assets.h"

#include "common/embed.h"
#include "common/text.h"

/* Every file that index.html or a report loads: a name for its bytes, and its file name. */
#define FOR_EACH_ASSET(ASSET)                                                                      \
	ASSET(advice_js, "advice.js")                                                              \
	ASSET(api_js, "api.js")                                                                    \
	ASSET(calls_js, "calls.js")                                                                \
	ASSET(change_detail_js, "change_detail.js")                                                \
	ASSET(chart_js, "chart.js")                                                                \
	ASSET(code_css, "code.css")                                                                \
	ASSET(comparison_js, "comparison.js")                                                      \
	ASSET(deploys_js, "deploys.js")                                                            \
	ASSET(diff_js, "diff.js")                                                                  \
	ASSET(dom_js, "dom.js")                                                                    \
	ASSET(format_js, "format.js")                                                              \
	ASSET(icicle_js, "icicle.js")                                                              \
	ASSET(icon_svg, "icon.svg")                                                                \
	ASSET(listing_js, "listing.js")                                                            \
	ASSET(main_js, "main.js")                                                                  \
	ASSET(method_panes_js, "method_panes.js")                                                  \
	ASSET(page_css, "page.css")                                                                \
	ASSET(parts_js, "parts.js")                                                                \
	ASSET(place_js, "place.js")                                                                \
	ASSET(precompiled_js, "precompiled.js")                                                    \
	ASSET(report_js, "report.js")                                                              \
	ASSET(rows_js, "rows.js")                                                                  \
	ASSET(search_js, "search.js")                                                              \
	ASSET(settings_js, "settings.js")                                                          \
	ASSET(slot_js, "slot.js")                                                                  \
	ASSET(source_js, "source.js")                                                              \
	ASSET(stage_js, "stage.js")                                                                \
	ASSET(syntax_js, "syntax.js")                                                              \
	ASSET(tooltip_js, "tooltip.js")                                                            \
	ASSET(tree_js, "tree.js")                                                                  \
	ASSET(view_changes_js, "view_changes.js")                                                  \
	ASSET(view_files_js, "view_files.js")                                                      \
	ASSET(view_findings_js, "view_findings.js")                                                \
	ASSET(view_method_js, "view_method.js")                                                    \
	ASSET(view_overview_js, "view_overview.js")                                                \
	ASSET(view_results_js, "view_results.js")                                                  \
	ASSET(visit_js, "visit.js")

#define EMBED_ASSET(name, file) EMBED_FILE(ui_##name, "web/ui/" file);
#define LIST_ASSET(name, file) { "/ui/" file, ui_##name, ui_##name##_end },

EMBED_FILE(index_page, "web/ui/index.html");
FOR_EACH_ASSET(EMBED_ASSET)

static const struct {
	const char *path;
	const char *start;
	const char *end;
} assets[] = { FOR_EACH_ASSET(LIST_ASSET) };

static const char *content_type_of(const char *path)
{
	if (text_ends_with(path, ".js"))
		return "text/javascript; charset=utf-8";
	if (text_ends_with(path, ".css"))
		return "text/css; charset=utf-8";
	return "image/svg+xml";
}

bool asset_find(const char *path, struct asset *asset)
{
	if (text_equal(path, "/")) {
		*asset = (struct asset){ "text/html; charset=utf-8", EMBEDDED_SPAN(index_page) };
		return true;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(assets); i++) {
		if (text_equal(path, assets[i].path)) {
			size_t size = (uintptr_t)assets[i].end - (uintptr_t)assets[i].start;

			*asset = (struct asset){ content_type_of(path),
						 span_of(assets[i].start, size) };
			return true;
		}
	}
	return false;
}
