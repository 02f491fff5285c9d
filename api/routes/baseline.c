/* /v1/baseline: a build's verdicts as the lines of a baseline file. */
#include "analysis/baseline/baseline.h"
#include "api/printer.h"
#include "api/request.h"
#include "api/routes/coverage.h"
#include "api/shared_fields.h"

struct baseline_document {
	int64_t service;
	int64_t build;
	const char *runtime;
	enum process_mode mode;
	const struct own_coverage *coverage;
	struct texts lines;
};

#define ROW struct baseline_document
static const struct field fields[] = {
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "runtime", AS_TEXT(runtime), "The build ran on this .NET." },
	{ "mode", AS_CHOICE(mode, mode_names),
	  "The verdicts are those of processes in this mode, which has the most." },
	{ "coverage", AS_OBJECT(coverage, coverage_fields),
	  "This says how much of the own code has verdicts. With a gap, the lines may lack some." },
	{ "lines", AS_TEXTS(lines), "These are the lines of the file, without their line ends." },
	{ 0 },
};
#undef ROW

static int show_baseline(struct request *request)
{
	struct reader *reader = request->reader;
	AUTO_BASELINE struct baseline baseline = { 0 };
	int64_t build = request->filter.build;

	if (!build && find_build(reader, "build", "latest", request->filter.service, &build) < 0)
		return -EINVAL;
	baseline_of_build(reader, build, &baseline);

	const struct baseline_document document = {
		.service = stored_build(reader, build)->service,
		.build = build,
		.runtime = stored_build(reader, build)->runtime,
		.mode = baseline.mode,
		.coverage = own_coverage(reader, build, true),
		.lines = baseline_lines(&baseline, request->arena),
	};
	reply_describe(request, &document);
	return 0;
}

static void print_lines(struct printer *printer, const json_t *reply)
{
	JSON_FOREACH (line, json_object_get(reply, "lines"))
		print_line(printer, STYLE_PLAIN, "%s", json_string_value(line) ?: "");
}

const struct route baseline_route = {
	.path = "/v1/baseline",
	.name = "baseline",
	.summary = "A build's verdicts on its own call sites, as a file to commit",
	.description = "With format=text it is the file that `inlinewatch diff --baseline` reads.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = fields,
	.run = show_baseline,
	.print_text = print_lines,
};
