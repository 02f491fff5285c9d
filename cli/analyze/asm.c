#include "cli/analyze/asm.h"

#include "cli/analyze/asm_filter.h"
#include "cli/analyze/asm_listing.h"
#include "cli/command.h"
#include "common/clock.h"
#include "common/map.h"
#include "dotnet/names/method_name.h"

#include <inttypes.h>
#include <unistd.h>

struct asm_request {
	char *method;
	char *path;
	int64_t started;
};

void asm_request_free(struct asm_request *request)
{
	if (!request)
		return;
	unlink(request->path);
	free(request->path);
	free(request->method);
	free(request);
}

int asm_prepare(const char *method, struct text_list *environment, struct asm_request **request,
		struct error *error)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	AUTO_BUFFER struct buffer variable = { 0 };
	const char *folder = getenv("TMPDIR");

	int result = method_pattern_parse(method, &pattern, error);
	if (result < 0)
		return result;

	/* The program may change its folder, so the path must be absolute. */
	AUTO_FREE char *path = xasprintf("%s/inlinewatch-asm-XXXXXX",
					 folder && folder[0] == '/' ? folder : "/tmp");
	int fd = mkstemp(path);
	if (fd < 0)
		return error_errno(error, "cannot create %s", path);
	close(fd);

	buffer_add_text(&variable, "DOTNET_JitDisasm=");
	asm_filter_add(&variable, pattern);
	text_list_add(environment, text_trim(variable.data));
	buffer_clear(&variable);
	buffer_printf(&variable, "DOTNET_JitStdOutFile=%s", path);
	text_list_add(environment, buffer_text(&variable));

	*request = xmalloc(sizeof(**request));
	**request = (struct asm_request){ xstrdup(method), TAKE(path), clock_now() };
	return 0;
}

struct asm_report {
	struct client *client;
	FILE *file;
	struct map printed; /* the JIT's names */
	const char *build;  /* of the compilation being printed */
	json_t *refusals;   /* of its tree, those that left a call in the code */
};

/* A name that Visual Basic or F# made up does not tell its owner, but the recording does. */
static bool is_compiled_name(struct asm_report *report, struct slice jit_name,
			     const char *printed_name)
{
	CLEANUP(method_pattern_freep) struct method_pattern *pattern = NULL;
	AUTO_FREE char *name = xstrndup(jit_name.start, jit_name.length);
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	json_auto_t *reply = NULL;

	if (method_pattern_parse(name, &pattern, NULL) < 0 ||
	    !method_pattern_is_compiled_name(pattern))
		return false;
	arguments_set(&arguments, "q", name);
	arguments_set(&arguments, "build", report->build);
	arguments_set(&arguments, "scope", "all");
	if (client_fetch(report->client, "methods", NULL, &arguments, &reply) != EXIT_OK)
		return false;
	JSON_FOREACH (method, json_object_get(reply, "items"))
		if (text_equal(member_text(method, "name", ""), printed_name))
			return true;
	return false;
}

static enum name_fit fit_of(struct asm_report *report, struct slice jit_name,
			    const char *printed_name)
{
	if (is_compiled_name(report, jit_name, printed_name))
		return FIT_COMPILED_NAME;
	return asm_name_fit(jit_name, printed_name);
}

static void add_refusal(struct text_list *notes, const json_t *decision)
{
	const char *file = member_text(decision, "file", NULL);
	AUTO_BUFFER struct buffer note = { 0 };

	buffer_add_text(&note, member_text(decision, "real_reason", "?"));
	if (member_integer(decision, "callee_il_size", 0) > 0)
		buffer_printf(&note, ", %" PRId64 " IL bytes",
			      member_integer(decision, "callee_il_size", 0));
	if (file && member_integer(decision, "line", 0) > 0)
		buffer_printf(&note, " (%s:%" PRId64 ")", path_file_name(file),
			      member_integer(decision, "line", 0));
	if (!text_list_contains(notes, buffer_text(&note)))
		text_list_add(notes, buffer_text(&note));
}

/* The listing does not say which of several calls to one method an instruction is. */
static void find_refusals(struct asm_report *report, struct slice target, struct text_list *notes)
{
	enum name_fit best = FIT_NAME;

	JSON_FOREACH (decision, report->refusals) {
		enum name_fit fit = fit_of(report, target, member_text(decision, "callee", ""));
		if (fit > best) {
			best = fit;
			text_list_free(notes);
		}
		if (fit == best)
			add_refusal(notes, decision);
	}
}

static void print_instruction(struct asm_report *report, struct printer *printer, struct slice line)
{
	AUTO_TEXT_LIST struct text_list notes = { 0 };
	struct slice target = asm_call_target(line);
	enum style style = line.length > 0 && line.start[0] == ';' ? STYLE_DIM : STYLE_PLAIN;

	if (target.start)
		find_refusals(report, target, &notes);
	print(printer, notes.count > 0 ? STYLE_RED : style, "%.*s", (int)line.length, line.start);
	for (size_t i = 0; i < notes.count; i++)
		print(printer, STYLE_RED, "%s%s", i == 0 ? "  ; refused: " : ", or ",
		      notes.items[i]);
	print_line_end(printer);
}

static void print_listing(struct asm_report *report, struct printer *printer, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n");

		print_instruction(report, printer, (struct slice){ text, length });
		text += length + (text[length] == '\n');
	}
	print_line_end(printer);
}

/* By the JIT's name: the text of its latest listing. */
static void texts_free(struct map *texts)
{
	MAP_FOREACH (struct buffer, text, texts)
		buffer_free(text);
	map_free(texts);
}

/* A listing names no token, so it is known by its name and the size of its code. */
static void find_listings(struct asm_report *report, const json_t *compilation, struct map *texts)
{
	CLEANUP(asm_listing_clear) struct asm_listing listing = { 0 };
	enum name_fit best = FIT_NAME;

	rewind(report->file);
	while (asm_listing_next(report->file, &listing)) {
		if (listing.code_size != member_integer(compilation, "native_size", -1))
			continue;

		enum name_fit fit = fit_of(report, slice_of(listing.method),
					   member_text(compilation, "root", ""));
		if (fit > best) {
			best = fit;
			texts_free(texts);
		}
		if (fit == best) {
			struct buffer *text =
				map_ensure_text(texts, listing.method, sizeof(*text), NULL);

			buffer_clear(text);
			buffer_add_text(text, buffer_text(&listing.text));
		}
	}
}

static void collect_refusals(const json_t *decisions, json_t *refusals)
{
	JSON_FOREACH (decision, decisions) {
		if (!member_is_true(decision, "inlined") && !member_is_true(decision, "discarded"))
			json_array_append(refusals, decision);
		collect_refusals(json_object_get(decision, "children"), refusals);
	}
}

static int print_compilation(struct asm_report *report, const json_t *compilation)
{
	CLEANUP(texts_free) struct map texts = { 0 };
	AUTO_BUFFER struct buffer output = { 0 };
	struct printer printer = { .output = &output, .color = report->client->color };
	json_auto_t *refusals = json_array();
	json_auto_t *tree = NULL;

	int status = client_fetch(report->client, "compilation", member_text(compilation, "id", ""),
				  NULL, &tree);
	if (status != EXIT_OK)
		return status;
	collect_refusals(json_object_get(tree, "decisions"), refusals);
	collect_refusals(json_object_get(tree, "unplaced"), refusals);

	report->build = member_text(compilation, "build", NULL);
	report->refusals = refusals;
	find_listings(report, compilation, &texts);
	if (map_count(&texts) > 1)
		print_line(&printer, STYLE_YELLOW,
			   "; These %zu listings have the name and the size of the code of %s",
			   map_count(&texts), member_text(compilation, "root", ""));
	size_t n_printed = map_count(&report->printed);
	MAP_FOREACH (struct buffer, text, &texts) {
		bool added;

		map_ensure(&report->printed, map_key(text).data, map_key(text).size, 0, &added);
		if (added)
			print_listing(report, &printer, buffer_text(text));
	}
	return map_count(&report->printed) > n_printed ? client_write(&output) : EXIT_OK;
}

/* Newest first. Final code if there is any, and else the latest compilation. */
static int fetch_compilations(const struct asm_request *request, struct client *client,
			      const char *id, json_t **reply)
{
	AUTO_FREE char *since = xasprintf("%" PRId64, request->started / MILLISECOND);
	AUTO_ARGUMENTS struct arguments arguments = { 0 };

	arguments_set(&arguments, "root_id", id);
	arguments_set(&arguments, "since", since);
	arguments_set(&arguments, "order", "desc");
	arguments_set(&arguments, "final", "true");

	int status = client_fetch(client, "compilations", NULL, &arguments, reply);
	if (status != EXIT_OK || json_array_size(json_object_get(*reply, "items")) > 0)
		return status;

	json_decref(TAKE(*reply));
	arguments_set(&arguments, "final", NULL);
	arguments_set(&arguments, "limit", "1");
	status = client_fetch(client, "compilations", NULL, &arguments, reply);
	if (status != EXIT_OK)
		return status;

	const json_t *latest = json_array_get(json_object_get(*reply, "items"), 0);
	if (latest)
		command_note("%s was never optimised: this is its %s code",
			     member_text(latest, "root", ""),
			     member_text(latest, "tier", "unknown"));
	return EXIT_OK;
}

/* `name` means one method. Having no code is no failure yet, since another method may have some. */
static int print_method(const struct asm_request *request, struct asm_report *report,
			const char *name)
{
	size_t n_printed = map_count(&report->printed);
	AUTO_FREE char *id = NULL;
	json_auto_t *reply = NULL;

	int status = client_find_method(report->client, name, NULL, &id);
	if (status == EXIT_OK)
		status = fetch_compilations(request, report->client, id, &reply);
	if (status != EXIT_OK)
		return status;

	const json_t *compilations = json_object_get(reply, "items");
	if (json_array_size(compilations) == 0) {
		command_note("%s has no native code of its own here: it was not called, was "
			     "always inlined, or ran precompiled",
			     name);
		return EXIT_OK;
	}
	for (size_t i = 0; status == EXIT_OK && i < json_array_size(compilations); i++)
		status = print_compilation(report, json_array_get(compilations, i));
	if (status == EXIT_OK && map_count(&report->printed) == n_printed)
		return command_error(
			"the JIT wrote no whole listing of %s. That takes .NET 8 or later, and a "
			"program that exits normally",
			member_text(json_array_get(compilations, 0), "root", name));
	return status;
}

/* Of the methods that `why` shows, each one's state machine, or else the method itself. */
static void list_code(const json_t *methods, struct text_list *names)
{
	const char *owner = NULL;

	JSON_FOREACH (method, methods) {
		const char *name = member_text(method, "name", "");
		struct slice part = slice_of(name);
		bool is_part = owner && slice_cut_prefix(&part, owner) && part.start[0] == '.';

		if (is_part && !slice_is(part, STATE_MACHINE_PART))
			continue;
		if (is_part)
			free(names->items[--names->count]);
		else
			owner = name;

		const char *assembly = member_text(method, "assembly", NULL);
		AUTO_FREE char *whole =
			assembly ? xasprintf("%s!%s", assembly, name) : xstrdup(name);
		text_list_add(names, whole);
	}
}

static int print_methods(const struct asm_request *request, struct asm_report *report)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_TEXT_LIST struct text_list names = { 0 };
	json_auto_t *reply = NULL;

	arguments_set(&arguments, "q", request->method);

	int status = client_fetch(report->client, "why", NULL, &arguments, &reply);
	if (status != EXIT_OK)
		return status;
	list_code(json_object_get(reply, "methods"), &names);
	if (names.count <= 1)
		return print_method(request, report, request->method);
	for (size_t i = 0; status == EXIT_OK && i < names.count; i++)
		status = print_method(request, report, names.items[i]);
	return status;
}

int asm_print(const struct asm_request *request, struct client *client)
{
	struct asm_report report = { .client = client, .file = fopen(request->path, "re") };

	if (!report.file)
		return command_error("cannot read %s: %s", request->path, strerror(errno));
	unlink(request->path);

	int status = print_methods(request, &report);
	if (status == EXIT_OK && map_count(&report.printed) == 0)
		status = EXIT_ERROR;
	map_free(&report.printed);
	fclose(report.file);
	return status;
}
