/* /v1/source and /v1/methods/{id}/source. */
#include "analysis/explain/source.h"
#include "api/routes/source_text.h"
#include "store/read/files.h"

#define ROW struct explained_source
static const struct field source_fields[] = {
	SUBJECT_FIELDS,
	TEXT_FIELDS(),
	BUILD_ORIGIN_FIELD(subject.build.id),
	CHECKSUM_FIELD(subject.body.file),
	{ "statements_line", AS_POSITIVE(statements.first),
	  "The statements of the method and of its local functions start on this line." },
	{ "statements_end_line", AS_POSITIVE(statements.last), "They end on this line." },
	{ 0 },
};
#undef ROW

static int show_source(struct request *request)
{
	struct subject subject;

	if (request_subject(request, &subject) < 0)
		return -EINVAL;

	struct explained_source source = explain_source(request->reader, &subject);
	reply_describe(request, &source);
	return 0;
}

static void print_source(struct printer *printer, const json_t *reply)
{
	print_subject(printer, reply);
	print_annotated(printer, reply);
}

const struct route method_source_route = {
	.path = "/v1/methods/{id}/source",
	.name = "method_source",
	.summary = "Show a method's source, with the verdict of each call",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.fields = source_fields,
	.run = show_source,
	.print_text = print_source,
};

const struct route source_route = {
	.path = "/v1/source",
	.name = "source",
	.summary = "Show the source of the one method that a name means, with each call's verdict",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = subject_parameters,
	.fields = source_fields,
	.run = show_source,
	.print_text = print_source,
};
