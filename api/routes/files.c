/* /v1/file, /v1/files and /v1/files/{id}. */
#include "analysis/explain/blind_statements.h"
#include "analysis/explain/file.h"
#include "analysis/naming/naming_file.h"
#include "api/routes/source_text.h"
#include "common/hash.h"
#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>

#define CHECKSUMS_MAX 32
#define PATH_LENGTH_MAX 4096

/* clang-format off */
#define FORM_PARAMETERS \
	{ "statements", PARAMETER_BOOLEAN, \
	  .description = "If the text is not stored, give what it takes to find the calls in a copy of it." }, \
	{ "brief", PARAMETER_BOOLEAN, \
	  .description = "Leave out what is null, false or an empty list, and each call's caller, " \
			 "file, reason, origin, trust and place to edit. That is for editors, and is " \
			 "faster." }
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no parentheses around a member */
#define EXTENT_FIELDS(m) \
	{ "line", AS_POSITIVE(m start.line), "The statement starts on this line." }, \
	{ "column", AS_POSITIVE(m start.column), "It starts at this column, in UTF-16 units." }, \
	{ "end_line", AS_POSITIVE(m end.line), "It ends on this line." }, \
	{ "end_column", AS_POSITIVE(m end.column), "It ends just before this column." }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

static const struct parameter file_parameters[] = { FORM_PARAMETERS, { 0 } };

static const struct parameter find_parameters[] = {
	{ "path", PARAMETER_TEXT,
	  .description =
		  "Give the file's recorded path, the end of it, or its absolute path in any checkout." },
	{ "checksum", PARAMETER_TEXT,
	  .description =
		  "Give the file's SHA-256 or SHA-1 in hex, or several that it may have, with commas." },
	FORM_PARAMETERS,
	{ 0 },
};

#define ROW struct file_method
static const struct field method_fields[] = {
	{ "id", AS_ID(body.method), "/v1/methods/{id} describes the method by this id." },
	{ "name", AS_NAME(body.method, method_name), "The method is named as in C#." },
	{ "line", AS_POSITIVE(body.line), "The first statement starts on this line." },
	{ "end_line", AS_POSITIVE(body.end_line), "The last statement ends on this line." },
	{ "il_size", AS_INTEGER(body.il_size), "The method's IL has this many bytes." },
	{ "declaration_line", AS_POSITIVE(declaration_line),
	  "The method's name or first attribute is on this line. It is null without the text." },
	{ "generated", AS_BOOLEAN(is_generated),
	  "This is true for a lambda, a local function and a state machine." },
	{ "attributes", AS_TEXTS(attributes),
	  "The method has these attributes that bear on inlining, such as NoInlining." },
	{ "inlined_calls", AS_INTEGER(inlined),
	  "This many of its calls have the verdict inlined." },
	{ "refused_calls", AS_INTEGER(refused),
	  "This many of its calls have the verdict refused." },
	{ "mixed_calls", AS_INTEGER(mixed), "This many of its calls have the verdict mixed." },
	{ "guarded_calls", AS_INTEGER(guarded),
	  "This many of its calls have the verdict guarded." },
	{ "no_data", AS_CHOICE(no_data.cause, no_data_causes),
	  "If the method makes calls that have no verdicts, this names the cause." },
	{ "no_data_detail", AS_TEXT(no_data.detail),
	  "This explains that cause in a few sentences, and says what to do." },
	{ 0 },
};
#undef ROW

#define ROW struct written_call
static const struct field written_call_fields[] = {
	{ "member", AS_TEXT(member), "The callee has this bare name, such as get_Count." },
	{ "type", AS_TEXT(type), "Its type has this name, without namespace or type parameters." },
	{ "result", AS_TEXT(result), "A conversion gives this type. Otherwise it is empty." },
	{ "parameter_count", AS_INTEGER(parameter_count), "The callee has this many parameters." },
	{ "delegate", AS_BOOLEAN(is_delegate), "This is true for the Invoke of a delegate." },
	{ 0 },
};
#undef ROW

#define ROW struct blind_step
static const struct field step_fields[] = {
	{ "il_offset", AS_INTEGER(il_offset),
	  "The instruction starts this many bytes into the IL." },
	{ "opcode", AS_TEXT(opcode), "The operation has this name in ECMA-335." },
	{ "operand", AS_TEXT(operand),
	  "This is the bare name of its variable, field or type, or its constant.",
	  .optional = true },
	{ "call", AS_OBJECT(call, written_call_fields), "The instruction makes this call.",
	  .optional = true },
	{ 0 },
};
#undef ROW

#define ROW struct extent
static const struct field extent_fields[] = { EXTENT_FIELDS(), { 0 } };
#undef ROW

#define ROW struct blind_statement
static const struct field statement_fields[] = {
	CALLER_ID_FIELD(method),
	EXTENT_FIELDS(extent.),
	{ "case_labels", AS_BOOLEAN(is_case_labels),
	  "This is true for code without a position, which may test the case labels in between." },
	{ "nested", AS_OBJECTS(nested, extent_fields), "These other statements lie within it." },
	{ "steps", AS_OBJECTS(steps, step_fields), "It was compiled to these instructions." },
	{ 0 },
};
#undef ROW

static const char *label_of_build(struct reader *reader, int64_t build)
{
	return stored_build(reader, build)->label;
}

#define ROW struct file_version
static const struct field version_fields[] = {
	{ "id", AS_ID(file), "/v1/files/{id} gives that version of the file by this id." },
	SERVICE_FIELD(service),
	BUILD_FIELD(build),
	{ "label", AS_NAME(build, label_of_build), "The build gives itself this version." },
	{ "running", AS_BOOLEAN(running), "This is true if a process of the build is attached." },
	{ "matches", AS_BOOLEAN(matches), "This is true if it has a checksum that was given." },
	BUILD_ORIGIN_FIELD(build),
	{ 0 },
};
#undef ROW

struct shown_file {
	struct explained_file whole;
	bool running;
	struct blind_statements statements;
	struct named_file named;
};

/* clang-format off */
#define FILE_FIELDS \
	{ "id", AS_ID(whole.source.subject.body.file), \
	  "This id means the file in one version of its assembly." }, \
	FILE_FIELD(whole.source.subject.body.file), \
	SERVICE_FIELD(whole.source.subject.build.service), \
	{ "build", AS_TEXT(whole.source.subject.build.hash), "The reply describes this build." }, \
	TEXT_FIELDS(whole.source.), \
	{ "methods", AS_OBJECTS(whole.methods, method_fields), "These methods start in the file." }, \
	{ "label", AS_TEXT(whole.source.subject.build.label), \
	  "The build gives itself this version." }, \
	{ "runtime", AS_TEXT(whole.source.subject.build.runtime), \
	  "The build ran on this version of .NET." }, \
	{ "running", AS_BOOLEAN(running), "This is true if a process of the build is attached." }, \
	{ "assembly", AS_NAME(whole.source.subject.body.file, file_assembly), \
	  "The file was compiled into this assembly." }, \
	BUILD_ORIGIN_FIELD(whole.source.subject.build.id), \
	CHECKSUM_FIELD(whole.source.subject.body.file), \
	{ "statements", AS_OBJECTS(statements, statement_fields), \
	  "If they were asked for and the text is not stored, these are the statements with calls." }
/* clang-format on */

#define ROW struct shown_file
static const struct field file_fields[] = { FILE_FIELDS, { 0 } };

static const struct field found_file_fields[] = {
	FILE_FIELDS,
	{ "match", AS_CHOICE(named.match, file_match_names),
	  "The file has a checksum that was given; or else one path ends with the other; or else "
	  "only the name and perhaps some folders are the same." },
	{ "versions", AS_OBJECTS(named.versions, version_fields),
	  "These are up to 100 builds that have the file. The first is the one described." },
	{ 0 },
};
#undef ROW

#define ROW struct stored_file
static const struct field listed_file_fields[] = {
	{ "id", AS_ID(id), "This id stands for the file in one version of its assembly." },
	{ "file", AS_TEXT(path), "The file had this path on the machine that compiled it." },
	{ "assembly", AS_TEXT(assembly), "The file was compiled into this assembly." },
	{ "has_source", AS_BOOLEAN(has_text), "This is true if the file's text is stored." },
	{ "link", AS_TEXT(link), "Source Link gives this address for the file." },
	{ 0 },
};
#undef ROW

/* They are listed while there is no text, but a brief call does not name its file. */
static void drop_calls_elsewhere(struct explained_calls *calls, int64_t file)
{
	size_t kept = 0;

	LIST_FOREACH (call, *calls)
		if (call->file == 0 || call->file == file)
			calls->items[kept++] = *call;
	calls->count = kept;
}

static void describe_file(struct request *request, int64_t build, int64_t file,
			  struct shown_file *shown)
{
	struct reader *reader = request->reader;

	shown->whole = explain_file(reader, build, file);
	shown->running = build_is_running(reader, build);
	if (request_number(request, "statements", false) && shown->whole.source.no_source)
		shown->statements = blind_statements_of_file(reader, file);
	if (!request_number(request, "brief", false)) {
		reply_describe(request, shown);
		return;
	}
	drop_calls_elsewhere(&shown->whole.source.calls, file);
	reply_describe_briefly(request, shown);
}

static int show_file(struct request *request)
{
	const struct search_scope scope = { request->filter.service, request->filter.build };
	int64_t id;

	if (request_row_id(request, "file", &id) < 0)
		return -EINVAL;

	int64_t build = newest_build_with_file(request->reader, scope, id);
	if (build == 0)
		return request_fail(request, FAILURE_NOT_FOUND, "no such file%s: %" PRId64,
				    scope.service ? " in that service or build" : "", id);
	describe_file(request, build, id, &(struct shown_file){ 0 });
	return 0;
}

/* Gives them in lower case. */
static int request_checksums(struct request *request, const char **checksums)
{
	char *list = arena_strdup(request->arena, request_text(request, "checksum"));
	size_t count = 0;

	*checksums = list;
	for (char *at = list; at; at = *at ? at + 1 : NULL) {
		size_t digits = 0;

		for (; isxdigit((unsigned char)*at); at++, digits++)
			*at = (char)tolower((unsigned char)*at);
		if ((digits != 2UL * SHA256_SIZE && digits != 2UL * SHA1_SIZE) ||
		    (*at && *at != ',') || ++count > CHECKSUMS_MAX)
			return request_fail(request, FAILURE_BAD_PARAMETER,
					    "checksum: expected up to %d SHA-256 or SHA-1 sums in "
					    "hex, with commas",
					    CHECKSUMS_MAX);
	}
	return 0;
}

static int find_file(struct request *request)
{
	struct file_argument argument = {
		.path = request_text(request, "path"),
		.scope = { request->filter.service, request->filter.build },
	};
	struct shown_file shown = { 0 };

	if (request_checksums(request, &argument.checksums) < 0)
		return -EINVAL;
	if (!argument.path && !argument.checksums)
		return request_fail(request, FAILURE_BAD_PARAMETER, "path: give it, or checksum");
	if (argument.path &&
	    (!*path_file_name(argument.path) || strlen(argument.path) > PATH_LENGTH_MAX))
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "path: expected a file's path, of up to %d bytes",
				    PATH_LENGTH_MAX);
	if (naming_find_file(request->reader, &argument, &shown.named) < 0)
		return -EINVAL;

	const struct file_version *best = &shown.named.versions.items[0];
	describe_file(request, best->build, best->file, &shown);
	return 0;
}

static int show_files(struct request *request)
{
	struct stored_files files = list_files(request->reader, &request->filter, &request->page);

	LIST_FOREACH (file, files)
		reply_add_at(request, file, file->id);
	return 0;
}

static void print_undecided(struct printer *printer, const json_t *methods)
{
	size_t count = 0;
	const char *example = NULL;

	JSON_FOREACH (method, methods) {
		if (member_text(method, "no_data", NULL) && count++ == 0)
			example = member_text(method, "name", "?");
	}
	if (count == 1)
		print_line(printer, STYLE_YELLOW, "No verdicts in %s.", example);
	else if (count > 1)
		print_line(printer, STYLE_YELLOW, "No verdicts in %zu methods, such as %s.", count,
			   example);
	if (count > 0)
		print_line(printer, STYLE_YELLOW, "`inlinewatch why METHOD` names the cause.");
}

static void print_file(struct printer *printer, const json_t *reply)
{
	print_line(printer, STYLE_BOLD, "%s", member_text(reply, "file", "?"));
	print_build(printer, reply);
	if (text_equal(member_text(reply, "match", NULL), "name"))
		print_line(printer, STYLE_YELLOW,
			   "This is the recorded file of that name. It may not be the one that you "
			   "gave.");
	print_undecided(printer, json_object_get(reply, "methods"));
	print_annotated(printer, reply);
}

const struct route file_route = {
	.path = "/v1/files/{id}",
	.name = "file",
	.summary = "Show a source file, with the verdict of each call",
	.description = "By default it describes the newest build that has the file.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = file_parameters,
	.fields = file_fields,
	.run = show_file,
	.print_text = print_file,
};

const struct route find_file_route = {
	.path = "/v1/file",
	.name = "find_file",
	.summary = "Show the one source file that a path or a checksum means, with each verdict",
	.description = "Of the builds that have the file, it takes one that is running, then one "
		       "whose checksum matches, then the latest. A path that means several files "
		       "is ambiguous, and gives the candidates.",
	.kind = ROUTE_DOCUMENT,
	.filters = FILTER_SERVICE | FILTER_BUILD,
	.parameters = find_parameters,
	.fields = found_file_fields,
	.run = find_file,
	.print_text = print_file,
};

const struct route files_route = {
	.path = "/v1/files",
	.name = "files",
	.summary = "List the source files that are known",
	.kind = ROUTE_LIST,
	.filters = FILTER_SERVICE | FILTER_BUILD | FILTER_SCOPE,
	.fields = listed_file_fields,
	.run = show_files,
};
