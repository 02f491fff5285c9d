/* Call sites in final code, a row for each build. */
#include "analysis/cpu_share.h"
#include "analysis/explain/locator.h"
#include "analysis/refusal.h"
#include "api/method_parameters.h"
#include "api/parameters.h"
#include "api/routes/stretch_fields.h"
#include "api/shared_fields.h"
#include "common/text.h"
#include "store/read/sites.h"

struct listed_site {
	struct stored_build build;
	struct build_site site;
	enum verdict verdict;
	struct texts targets;
	struct cpu_share cpu;
	const char *real_reason;
	enum placement_kind placement;
	struct extent own;
};

#define ROW struct listed_site
static const struct field fields[] = {
	{ "id", AS_ID(site.call.site), "The call site has this id in every build.",
	  .in_table = true },
	SERVICE_FIELD(build.service),
	BUILD_FIELD(build.id, .in_table = true),
	{ "label", AS_TEXT(build.label), "The build gives itself this version." },
	{ "first_seen", AS_KNOWN_TIME(build.first_seen), "The build was first recorded then." },
	CALLER_FIELD(site.call.site.caller, .in_table = true),
	CALLER_ID_FIELD(site.call.site.caller),
	TARGET_FIELD(site.call.site.target, .in_table = true),
	CALLEE_ID_FIELD(site.call.site.target),
	IL_OFFSET_FIELD(site.call.il_offset),
	FILE_FIELD(site.call.file),
	LINE_FIELD(site.call.statement.start.line, .in_table = true),
	COLUMN_FIELD(site.call.statement.start.column),
	{ "verdict", AS_CHOICE(verdict, verdict_names),
	  "This sums up the decisions on the call in the build's final code.", .in_table = true },
	{ "inlined_count", AS_INTEGER(site.tally.inlined),
	  "The call is inlined this many times in final code. Identical compilations count once." },
	{ "refused_count", AS_INTEGER(site.tally.refused), "It is refused this many times there." },
	{ "reason", AS_NAME(site.tally.reason, reason_text),
	  "This is the most telling of the JIT's reasons for refusing it.", .in_table = true },
	{ "targets", AS_TEXTS_OR_NULL(targets),
	  "These methods are inlined behind a check of the object's type, if any are." },
	{ "own", AS_BOOLEAN(site.own), "The caller or the callee is the application's own code." },
	CPU_FIELDS(cpu),
	REAL_REASON_FIELD(real_reason, .in_table = true),
	PLACEMENT_FIELD(placement, .in_table = true),
	OWN_POSITION_FIELDS(own),
	BUILD_ORIGIN_FIELD(build.id, .in_table = true),
	{ 0 },
};
#undef ROW

static void add_sites(struct request *request, const struct site_search *search)
{
	struct reader *reader = request->reader;
	struct build_sites sites = find_sites(reader, &request->filter, &request->page, search);
	AUTO_LOCATOR struct locator locator = { 0 };

	LIST_FOREACH (site, sites) {
		const struct site_key *key = &site->call.site;
		const struct stored_body *caller = stored_body(reader, site->body);
		struct listed_site row = {
			.build = *stored_build(reader, site->build),
			.site = *site,
			.verdict = site_verdict(&site->tally),
			.targets = guarded_targets(reader, site),
			.cpu = sites_cpu_share(reader, site->build, key, 1),
			.real_reason =
				site_real_reason(reader, site->build, key, site->tally.reason),
			.placement = site_placement(&site->tally),
			.own = locate_call(&locator, reader, caller, &site->call),
		};

		if (row.own.start.line > 0)
			row.site.call.file = call_file(caller, &site->call);
		reply_add_at(request, &row, site->build, key->caller, key->target, key->nth);
	}
}

static bool has_real_reason(const struct build_site *site, void *context)
{
	struct request *request = context;

	return text_equal(site_real_reason(request->reader, site->build, &site->call.site,
					   site->tally.reason),
			  request_text(request, "real_reason"));
}

static int list_sites(struct request *request)
{
	struct site_search search = {
		.verdicts = request_number(request, "verdict", -1),
		.reason = find_reason(request->reader, request_text(request, "reason")),
		.keeps = request_text(request, "real_reason") ? has_real_reason : NULL,
		.context = request,
	};

	if (request_methods(request, "caller", &search.callers) < 0 ||
	    request_methods(request, "callee", &search.callees) < 0)
		return -EINVAL;
	add_sites(request, &search);
	return 0;
}

static const struct parameter parameters[] = {
	METHOD_PARAMETERS("caller", "Keep only the calls that are written in this method."),
	METHOD_PARAMETERS("callee", "Keep only the calls whose IL names this method."),
	{ "verdict", PARAMETER_CHOICES, "Keep only the sites with one of these verdicts.",
	  .choices = verdict_names },
	{ "reason", .description = "Keep only the sites whose reason is exactly this text." },
	{ "real_reason",
	  .description = "Keep only the sites whose real reason is exactly this text." },
	{ 0 },
};

const struct route callsites_route = {
	.path = "/v1/callsites",
	.name = "callsites",
	.summary = "Each call site's verdict in final code, a row for each build",
	.description = "pid, since and until choose builds: those that the process ran, or that "
		       "were seen in that time.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = parameters,
	.fields = fields,
	.run = list_sites,
};

struct site_past {
	struct stretches stretches;
};

#define ROW struct site_past
static const struct field past_fields[] = {
	{ "changes", AS_OBJECTS(stretches, stretch_fields),
	  "For an own call site, these are its changes of verdict in each service, the oldest first. "
	  "They include builds that retention has removed, and of the filters obey only service." },
	{ 0 },
};
#undef ROW

static int list_history(struct request *request)
{
	struct reader *reader = request->reader;
	struct site_key site;

	if (!parse_site(request->id, &site) ||
	    !(site_exists(reader, &site) || site_has_history(reader, &site)))
		return request_fail(request, FAILURE_NOT_FOUND, "no such call site: %.100s",
				    request->id);

	const struct method_set caller = { &site.caller, 1 }, callee = { &site.target, 1 };
	/* A build has one row, so the build alone is enough of a position. */
	memcpy(&request->page.after[1], &site, sizeof(site));
	add_sites(request, &(struct site_search){ &caller, &callee, site.nth, .verdicts = -1 });

	const struct site_past past = { site_stretches(reader, request->filter.service, &site) };
	reply_describe(request, &past);
	return 0;
}

static void print_history(struct printer *printer, const json_t *reply)
{
	print_table(printer, fields, json_object_get(reply, "items"));
	print_stretches(printer, json_object_get(reply, "changes"));
}

const struct route callsite_history_route = {
	.path = "/v1/callsites/{id}/history",
	.name = "callsite_history",
	.summary = "One call site, build by build, and since when it has had its verdict",
	.description = "A build whose final code holds no decision on the site has no row.",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_PID | FILTER_TIME,
	.fields = fields,
	.extra_fields = past_fields,
	.run = list_history,
	.print_text = print_history,
};
