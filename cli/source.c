/* The commands source and why. Both take the text that a reply lacks from a local checkout. */
#include "cli/source.h"

#include "cli/checkout.h"
#include "cli/command.h"
#include "cli/local_source.h"
#include "cli/method_forms.h"
#include "dotnet/source/checksum.h"

#define SOURCE_EXTENSIONS ".cs .csx .vb .fs .fsx .razor .cshtml"

/* What one command has found of the files without text. */
struct borrowing {
	struct client *client;
	struct checkout checkout;
	const char *first_guess; /* the file that the user has named, if it is here */
	json_t *files;		 /* by build and id: each with its text, or null */
	const char *namesake;	 /* of the last one that was not found */
};

struct wanted_file {
	const char *build;
	const char *id;
	const char *path;
	const char *checksum;
};

static void borrowing_free(struct borrowing *borrowing)
{
	json_decref(borrowing->files);
	checkout_free(&borrowing->checkout);
}

/* A new reference to the file's reply with the local text in it, or NULL. */
static json_t *fetch_with_local_text(struct borrowing *borrowing, const struct wanted_file *wanted)
{
	struct repository *repository = &borrowing->checkout.repository;
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_JSON json_t *file = NULL;

	if (!repository->root && repository_open(repository, NULL) != EXIT_OK)
		return NULL;

	struct local_file local = checkout_find(&borrowing->checkout, wanted->path,
						wanted->checksum, borrowing->first_guess, &content);
	borrowing->namesake = local.namesake;
	arguments_set(&arguments, "build", wanted->build);
	arguments_set(&arguments, "statements", "true");
	if (!local.path ||
	    client_fetch(borrowing->client, "file", wanted->id, &arguments, &file) != EXIT_OK ||
	    !local_source_apply(file, buffer_span(&content)))
		return NULL;
	json_object_set_new(file, "local_file", value_text(local.path));
	return TAKE(file);
}

static json_t *borrow_file(struct borrowing *borrowing, struct wanted_file wanted)
{
	if (!wanted.build || !wanted.id || !wanted.path || !wanted.checksum)
		return NULL;

	AUTO_FREE char *key = xasprintf("%s/%s", wanted.build, wanted.id);
	if (!json_object_get(borrowing->files, key))
		json_object_set_new(borrowing->files, key,
				    fetch_with_local_text(borrowing, &wanted) ?: json_null());

	json_t *file = json_object_get(borrowing->files, key);
	return json_is_object(file) ? file : NULL;
}

/* Of a reply about source, in which `id_member` names the file. */
static json_t *borrow_for_reply(struct borrowing *borrowing, const json_t *reply,
				const char *id_member)
{
	if (!member_text(reply, "no_source", NULL))
		return NULL;
	return borrow_file(borrowing, (struct wanted_file){
					      .build = member_text(reply, "build", NULL),
					      .id = member_text(reply, id_member, NULL),
					      .path = member_text(reply, "file", NULL),
					      .checksum = member_text(reply, "checksum", NULL),
				      });
}

static void explain_missing_text(const struct borrowing *borrowing, const json_t *reply)
{
	if (borrowing->client->format != FORMAT_TEXT || !member_text(reply, "no_source", NULL) ||
	    !member_text(reply, "checksum", NULL))
		return;
	if (borrowing->namesake)
		command_note("%s is not shown, because it differs from the file that was compiled",
			     borrowing->namesake);
	command_note("to see the source, run this in a checkout of the commit that was built, or "
		     "name one with --repository");
	command_note("a PDB carries its source if the project sets "
		     "<EmbedAllSources>true</EmbedAllSources>");
}

static int print_source(struct borrowing *borrowing, const char *route, const json_t *reply)
{
	int status = client_print_reply(borrowing->client, route, reply);

	explain_missing_text(borrowing, reply);
	return status;
}

static int show_method(struct borrowing *borrowing, const struct arguments *arguments)
{
	AUTO_JSON json_t *reply = NULL;
	int status = client_fetch(borrowing->client, "source", NULL, arguments, &reply);

	if (status != EXIT_OK)
		return status;

	const json_t *file = borrow_for_reply(borrowing, reply, "file_id");
	if (file) {
		local_source_cut_method(file, reply);
		json_object_set(reply, "local_file", json_object_get(file, "local_file"));
	}
	return print_source(borrowing, "source", reply);
}

/* A path with a folder that leads to a file here means that file, wherever it was compiled. */
static void ask_for_file(struct borrowing *borrowing, const char *path, struct arguments *arguments)
{
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_FREE char *real = realpath(path, NULL);

	arguments_set(arguments, "q", NULL);
	arguments_set(arguments, "path", path);
	if (!real || !read_local_source(real, &content))
		return;
	borrowing->first_guess = path;
	if (!strchr(path, '/'))
		return;

	AUTO_FREE char *checksums = source_checksums(buffer_span(&content));
	arguments_set(arguments, "path", real);
	arguments_set(arguments, "checksum", checksums);
}

static int show_file(struct borrowing *borrowing, const struct arguments *given)
{
	AUTO_ARGUMENTS struct arguments arguments = arguments_copy(given);
	AUTO_JSON json_t *reply = NULL;

	ask_for_file(borrowing, arguments_get(given, "q"), &arguments);

	int status = client_fetch(borrowing->client, "find_file", NULL, &arguments, &reply);
	if (status != EXIT_OK)
		return status;

	json_t *file = borrow_for_reply(borrowing, reply, "id");
	if (file)
		json_object_update(reply, file);
	return print_source(borrowing, "find_file", reply);
}

/* Parser.Fs could be a method too, and then it is that. */
int source_names_file(struct client *client, const struct arguments *given, bool *is_file)
{
	const char *name = arguments_get(given, "q");
	AUTO_ARGUMENTS struct arguments arguments = arguments_copy(given);
	AUTO_JSON json_t *methods = NULL;

	*is_file = text_is_among(strrchr(name, '.') ?: "", SOURCE_EXTENSIONS);
	if (!*is_file || strpbrk(name, "/\\ ()<>[]"))
		return EXIT_OK;
	arguments_set(&arguments, "limit", "1");

	int status = client_fetch(client, "methods", NULL, &arguments, &methods);
	*is_file = json_array_size(json_object_get(methods, "items")) == 0;
	return status;
}

static int borrowing_open(struct borrowing *borrowing, struct client *client)
{
	*borrowing = (struct borrowing){ .client = client, .files = json_object() };
	if (!client->repository)
		return EXIT_OK;
	return repository_open(&borrowing->checkout.repository, client->repository);
}

static int run_source(struct invocation *invocation)
{
	CLEANUP(borrowing_free) struct borrowing borrowing = { 0 };
	bool is_file = false;
	int status = borrowing_open(&borrowing, &invocation->client);

	if (status == EXIT_OK)
		status = source_names_file(&invocation->client, &invocation->arguments, &is_file);
	if (status != EXIT_OK)
		return status;
	return is_file ? show_file(&borrowing, &invocation->arguments)
		       : show_method(&borrowing, &invocation->arguments);
}

static void mark_calls(struct borrowing *borrowing, const char *build, json_t *calls)
{
	AUTO_MAP struct map done = { 0 };

	JSON_FOREACH (call, calls) {
		const struct wanted_file wanted = {
			.build = build,
			.id = member_text(call, "file_id", NULL),
			.path = member_text(call, "file", NULL),
			.checksum = member_text(call, "file_checksum", NULL),
		};
		const json_t *file = borrow_file(borrowing, wanted);
		bool is_new = false;

		if (file)
			map_ensure_text(&done, wanted.id, 1, &is_new);
		if (is_new)
			local_source_copy_marks(file, calls);
	}
}

static int run_why(struct invocation *invocation)
{
	CLEANUP(borrowing_free) struct borrowing borrowing = { 0 };
	AUTO_JSON json_t *reply = NULL;
	int status = borrowing_open(&borrowing, &invocation->client);

	if (status == EXIT_OK)
		status = client_fetch(&invocation->client, "why", NULL, &invocation->arguments,
				      &reply);
	if (status != EXIT_OK)
		return status;
	JSON_FOREACH (method, json_object_get(reply, "methods")) {
		const char *build = member_text(method, "build", NULL);

		mark_calls(&borrowing, build, json_object_get(method, "calls"));
		mark_calls(&borrowing, build, json_object_get(method, "callers"));
	}
	return client_print_reply(&invocation->client, "why", reply);
}

const struct command why_command = {
	.name = "why",
	.summary = "Explain each call in a method, and where the method was inlined or refused",
	.description = METHOD_FORMS,
	.operands = "METHOD",
	.min_operands = 1,
	.max_operands = 1,
	.takes = TAKES_REPOSITORY | TAKES_PREDICT,
	.route = "why",
	.operand_parameter = "q",
	.run = run_why,
};

const struct command source_command = {
	.name = "source",
	.summary = "Print the source of a method or a file, with the verdict of each call",
	.description = METHOD_FORMS
	"FILE is a file's name (Cart.cs), the end of its path, or its path in a checkout.\n"
	"\nCarets (^) point at a call. A tilde (~) starts the statement of a call that could not\n"
	"be told apart within it. Source that was not recorded is taken from the checkout, if\n"
	"its checksum matches.\n",
	.operands = "METHOD|FILE",
	.min_operands = 1,
	.max_operands = 1,
	.takes = TAKES_REPOSITORY | TAKES_PREDICT,
	.route = "source",
	.operand_parameter = "q",
	.run = run_source,
};
