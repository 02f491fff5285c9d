/* Findings and regressions, each on the calls that it is about. */
#include "api/routes/findings_text.h"
#include "cli/lsp/handlers.h"
#include "cli/lsp/wording.h"
#include "common/text.h"

#define FINDINGS_MAX "2000"
#define REGRESSIONS_MAX "200"

enum severity {
	SEVERITY_WARNING = 2,
	SEVERITY_INFORMATION,
};

struct diagnosis {
	struct server *server;
	const struct document *document;
	struct map marks; /* of const struct mark *, by call site */
	json_t *diagnostics;
};

static const json_t *ask(struct diagnosis *diagnosis, const char *route, const char *id,
			 const char *const *arguments)
{
	const struct inquiry inquiry = { diagnosis->document->recorded.db, route, id, arguments };

	return replies_get(&diagnosis->server->replies, inquiry)->body;
}

/* NULL unless the call is in this file, on lines that are unchanged. */
static const struct mark *mark_of(const struct diagnosis *diagnosis, const json_t *site)
{
	const struct mark **mark = (const struct mark **)map_find_text(
		&diagnosis->marks, member_text(site, "callsite", ""));

	return mark ? *mark : NULL;
}

static void add_diagnostic(struct diagnosis *diagnosis, struct extent extent,
			   enum severity severity, const char *code, struct buffer *message)
{
	const struct document *document = diagnosis->document;

	if (is_predicted(&document->recorded))
		buffer_add_text(message, " (Predicted by analyze.)");
	json_array_append_new(diagnosis->diagnostics,
			      json_pack("{s:o, s:i, s:s, s:s, s:o}", "range",
					extent_to_json(&document->text, extent), "severity",
					severity, "code", code, "source", PACKAGE_NAME, "message",
					value_text(buffer_text(message))));
}

static void add_advice(struct buffer *message, const json_t *row)
{
	buffer_add_char(message, '.');
	if (member_text(row, "advice", NULL))
		buffer_printf(message, " %s", member_text(row, "advice", ""));
}

/* A finding's own words are about its hottest call. */
static void add_finding(struct diagnosis *diagnosis, const json_t *finding, const struct mark *mark)
{
	AUTO_BUFFER struct buffer message = { 0 };
	AUTO_BUFFER struct buffer cost = { 0 };

	if (mark && mark != mark_of(diagnosis, finding))
		buffer_add_text(&message, "The same edit serves this call and another: ");
	buffer_add_text(&message, member_text(finding, "message", ""));
	if (add_finding_cost(&cost, finding))
		buffer_printf(&message, " [%s]", cost.data);
	add_advice(&message, finding);
	add_diagnostic(diagnosis,
		       mark ? mark->extent : (struct extent){ { 1, 1 }, { 1, INT32_MAX } },
		       SEVERITY_INFORMATION, member_text(finding, "code", ""), &message);
}

static void add_findings(struct diagnosis *diagnosis, const json_t *file)
{
	const char *arguments[] = { "build", member_text(file, "build", ""), "limit", FINDINGS_MAX,
				    NULL };
	const json_t *findings =
		json_object_get(ask(diagnosis, "findings", NULL, arguments), "items");

	JSON_FOREACH (finding, findings) {
		/* One without a call, as on a Debug build, is about the whole assembly. */
		if (!member_text(finding, "caller", NULL) &&
		    json_equal(json_object_get(finding, "assembly"),
			       json_object_get(file, "assembly")))
			add_finding(diagnosis, finding, NULL);
		JSON_FOREACH (site, json_object_get(finding, "sites")) {
			if (mark_of(diagnosis, site))
				add_finding(diagnosis, finding, mark_of(diagnosis, site));
		}
	}
}

/* Its evidence has a call once for each root. */
static void add_regression(struct diagnosis *diagnosis, const json_t *change, const char *old_build)
{
	const json_t *detail = ask(diagnosis, "change", member_text(change, "id", "0"), NULL);
	AUTO_MAP struct map seen = { 0 };

	JSON_FOREACH (site, json_object_get(detail, "evidence")) {
		const struct mark *mark = mark_of(diagnosis, site);
		AUTO_BUFFER struct buffer message = { 0 };
		bool is_new = false;

		if (mark)
			map_ensure_id(&seen, mark->order, 1, &is_new);
		if (!is_new)
			continue;
		buffer_printf(&message, "Regression since build %s, which inlined %s: %s",
			      old_build, member_text(site, "callee", "?"),
			      member_text(change, "cause", "?"));
		if (text_equal(member_text(site, "placement", NULL), "inferred"))
			buffer_add_text(&message, " (inferred)");
		add_advice(&message, mark->call);
		add_diagnostic(diagnosis, mark->extent, SEVERITY_WARNING, "regression", &message);
	}
}

/* They are those of the service's last deploy, so an older build has none. */
static void add_regressions(struct diagnosis *diagnosis, const json_t *file)
{
	const char *arguments[] = { "service",	   member_text(file, "service", ""),
				    "kind",	   "regression",
				    "allow_first", "true",
				    "limit",	   REGRESSIONS_MAX,
				    NULL };
	const json_t *changes = ask(diagnosis, "changes", NULL, arguments);
	const char *old_build = member_text(changes, "from_label", NULL);

	if (!json_equal(json_object_get(changes, "to"), json_object_get(file, "build")))
		return;
	if (!old_build || text_equal(old_build, member_text(changes, "to_label", NULL)))
		old_build = member_text(changes, "from", "?");
	JSON_FOREACH (change, json_object_get(changes, "items")) {
		if (!member_is_true(change, "accepted"))
			add_regression(diagnosis, change, old_build);
	}
}

json_t *list_diagnostics(struct server *server, const struct document *document)
{
	struct diagnosis diagnosis = { server, document, .diagnostics = json_array() };

	if (!server->settings.diagnostics || !document->followed.recorded)
		return diagnosis.diagnostics;
	LIST_FOREACH (mark, document->marks) {
		const char *site = member_text(mark->call, "callsite", NULL);

		if (site && mark_is_refused(mark))
			*(const struct mark **)map_ensure_text(&diagnosis.marks, site,
							       sizeof(struct mark *), NULL) = mark;
	}
	add_findings(&diagnosis, document->recorded.reply);
	if (map_count(&diagnosis.marks) > 0)
		add_regressions(&diagnosis, document->recorded.reply);
	map_free(&diagnosis.marks);
	return diagnosis.diagnostics;
}
