#include "cli/client.h"

#include "api/rows.h"
#include "cli/command.h"
#include "cli/remote.h"
#include "common/clock.h"
#include "common/system.h"
#include "common/utf.h"
#include "process/local_files.h"
#include "store/read/build_files.h"

#include <unistd.h>

#define WHOLE_PAGE "10000"
#define FOLLOW_WAIT_SECONDS "30"
#define FOLLOW_PAUSE (200 * MILLISECOND)

static bool is_local(const struct client *client)
{
	return client->db || client->temporary;
}

static int connect_client(struct client *client, struct error *error)
{
	if (client->reader || client->remote)
		return 0;
	if (is_local(client))
		return reader_open(client->temporary ? NULL : client->db, &client->reader, error);
	return remote_open(client->url, getenv("INLINEWATCH_TOKEN"), &client->remote, error);
}

void client_close(struct client *client)
{
	reader_close(TAKE(client->reader));
	remote_close(TAKE(client->remote));
}

/* Makes "since: expected..." into "--since: expected...". */
static void name_the_option(const struct route *route, struct buffer *message)
{
	const struct parameter *parameters[ROUTE_PARAMETERS_MAX];
	size_t count = route_parameters(route, parameters);
	size_t length = strcspn(message->data, ":");

	for (size_t i = 0; i < count; i++) {
		const char *name = parameters[i]->name;

		if (strlen(name) != length || strncmp(name, message->data, length) != 0)
			continue;

		AUTO_FREE char *option = option_name(name);
		AUTO_FREE char *rest = xstrdup(message->data + length);
		buffer_clear(message);
		if (strcmp(name, "q") == 0)
			buffer_printf(message, "METHOD%s", rest);
		else
			buffer_printf(message, "--%s%s", option, rest);
		return;
	}
}

/* The message lists the first few candidates in one line. A terminal has room for a line each. */
static void list_candidates(const json_t *candidates, struct buffer *message)
{
	const char *first = json_string_value(json_array_get(candidates, 0));
	AUTO_FREE char *start = xasprintf(": %s", first ? first : "");
	const char *list =
		first ? strstr(message->data + strcspn(message->data, " "), start) : NULL;

	if (!list)
		return;
	buffer_truncate(message, (size_t)(list + 1 - message->data));
	JSON_FOREACH (candidate, candidates) {
		buffer_add_char(message, '\n');
		buffer_add_printable(message, span_of_text(json_string_value(candidate) ?: ""));
	}
}

static int report_refusal(const struct client *client, const struct route *route,
			  const struct answer *answer)
{
	AUTO_JSON json_t *reply =
		json_loadb(buffer_text(&answer->body), answer->body.size, 0, NULL);
	const json_t *error = json_object_get(reply, "error");
	const char *text = member_text(error, "message", NULL);
	AUTO_BUFFER struct buffer message = { 0 };

	if (!text)
		return command_error("%s answered with HTTP status %u", client->url,
				     answer->status);
	buffer_add_text(&message, text);
	if (text_starts_with(text, "no such route"))
		buffer_add_text(&message,
				". The daemon is older than this command: upgrade it, and "
				"restart it");
	list_candidates(json_object_get(error, "candidates"), &message);
	name_the_option(route, &message);
	command_note_lines(message.data);
	return text_equal(member_text(error, "code", NULL), "bad_parameter") ? EXIT_USAGE
									     : EXIT_ERROR;
}

static int open_assembly(const struct file_place *place, struct error *error)
{
	const struct file_request request = { .kind = FILE_ASSEMBLY, .path = place->path };
	struct local_files files = local_files_of_user(0, NULL);

	return files.source.open(&files.source, &request, error);
}

/* A daemon's reply goes to `output` if that is not NULL; a database's is always in the answer. */
static int send_query(struct client *client, const struct query *query, FILE *output,
		      struct answer *answer, struct error *error)
{
	struct query local = *query;
	int result = connect_client(client, error);

	if (result < 0)
		return result;
	if (client->remote)
		return remote_run(client->remote, query, output, answer, error);
	client->environment.open_assembly = open_assembly;
	local.environment = &client->environment;
	query_run(client->reader, &local, answer);
	return 0;
}

int client_run_quietly(struct client *client, const struct query *query, struct answer *answer,
		       struct error *error)
{
	return send_query(client, query, NULL, answer, error);
}

static int run(struct client *client, const struct query *query, FILE *output,
	       struct answer *answer)
{
	struct error error;
	int result = send_query(client, query, output, answer, &error);

	if (result < 0) {
		command_note("%s", error.text);
		return result == -EINVAL && !is_local(client) ? EXIT_USAGE : EXIT_ERROR;
	}
	return answer->status == 200 ? EXIT_OK : report_refusal(client, query->route, answer);
}

bool client_reaches_daemon(struct client *client)
{
	AUTO_ANSWER struct answer answer = { 0 };
	const struct query query = { .route = route_named("health") };

	return connect_client(client, NULL) == 0 && client->remote &&
	       remote_run(client->remote, &query, NULL, &answer, NULL) == 0;
}

bool client_lacks_local_daemon(struct client *client)
{
	return !client->db && url_names_this_host(client->url) && !client_reaches_daemon(client);
}

bool client_output_takes_color(void)
{
	return isatty(STDOUT_FILENO) && !environment_value("NO_COLOR") &&
	       !text_equal(getenv("TERM"), "dumb");
}

int client_write(const struct buffer *output)
{
	if (fwrite(buffer_text(output), 1, output->size, stdout) != output->size || fflush(stdout))
		return command_error("cannot write to standard output: %s", strerror(errno));
	return EXIT_OK;
}

static int fetch_page(struct client *client, const struct query *query, json_t **reply)
{
	AUTO_ANSWER struct answer answer = { 0 };
	int status = run(client, query, NULL, &answer);

	if (status != EXIT_OK)
		return status;

	AUTO_JSON json_t *page = json_loadb(buffer_text(&answer.body), answer.body.size, 0, NULL);
	if (!json_is_object(page) ||
	    (query->route->kind == ROUTE_LIST && !json_is_array(json_object_get(page, "items"))))
		return command_error("the reply from %s is not inlinewatch's", client->url);
	*reply = TAKE(page);
	return EXIT_OK;
}

/* Calls `take` with the one page asked for, or with each page of limit=all. */
static int fetch_pages(struct client *client, struct query query,
		       int (*take)(void *context, json_t *page), void *context)
{
	AUTO_ARGUMENTS struct arguments arguments = arguments_copy(query.arguments);
	bool wants_all = text_equal(arguments_get(&arguments, "limit"), "all");

	query.arguments = &arguments;
	if (wants_all)
		arguments_set(&arguments, "limit", WHOLE_PAGE);
	for (;;) {
		AUTO_JSON json_t *page = NULL;
		int status = fetch_page(client, &query, &page);

		if (status == EXIT_OK)
			status = take(context, page);

		const char *next = member_text(page, "next", NULL);
		if (status != EXIT_OK || !wants_all || !next)
			return status;
		arguments_set(&arguments, "after", next);
	}
}

static int gather_page(void *context, json_t *page)
{
	json_t **whole = context;

	if (!*whole) {
		*whole = json_copy(page);
		return EXIT_OK;
	}
	json_array_extend(json_object_get(*whole, "items"), json_object_get(page, "items"));
	json_object_del(page, "items");
	json_object_update(*whole, page);
	return EXIT_OK;
}

int client_fetch(struct client *client, const char *route, const char *id,
		 const struct arguments *arguments, json_t **reply)
{
	struct query query = { .route = route_named(route), .id = id, .arguments = arguments };
	AUTO_JSON json_t *whole = NULL;
	int status = fetch_pages(client, query, gather_page, &whole);

	if (status == EXIT_OK)
		*reply = TAKE(whole);
	return status;
}

static int refuse_csv(void)
{
	command_note("--format: csv is for lists; this reply has json and text");
	return EXIT_USAGE;
}

int client_print_reply(struct client *client, const char *route, const json_t *reply)
{
	AUTO_BUFFER struct buffer output = { 0 };
	const struct route *described = route_named(route);

	if (client->format == FORMAT_CSV && described->kind != ROUTE_LIST)
		return refuse_csv();
	query_render(described, reply, client->format, client->color, &output);
	return client_write(&output);
}

/* A list that is printed in pieces, under one heading. */
struct running_list {
	struct client *client;
	const struct route *route;
	bool has_heading;
};

static int print_piece(void *context, json_t *page)
{
	struct running_list *list = context;
	const json_t *items = json_object_get(page, "items");
	AUTO_BUFFER struct buffer output = { 0 };
	struct printer printer = { .output = &output, .color = list->client->color };
	struct rows rows = { list->route->fields, list->client->format, .output = &output };

	if (json_array_size(items) == 0 && list->has_heading)
		return EXIT_OK;
	if (rows.format == FORMAT_TEXT && list->has_heading) {
		print_table_rows(&printer, rows.fields, items);
	} else if (rows.format == FORMAT_TEXT) {
		print_table(&printer, rows.fields, items);
	} else {
		rows_begin(&rows, !list->has_heading);
		for (size_t i = 0; i < json_array_size(items); i++)
			rows_add_object(&rows, json_array_get(items, i));
	}
	list->has_heading = true;
	return client_write(&output);
}

/* ndjson and CSV come ready made, and may be too long to hold. */
static int print_stream(struct client *client, struct query query)
{
	AUTO_ARGUMENTS struct arguments arguments = arguments_copy(query.arguments);
	AUTO_ANSWER struct answer answer = { 0 };

	query.arguments = &arguments;
	arguments_set(&arguments, "format", format_names[client->format]);
	for (;;) {
		int status = run(client, &query, stdout, &answer);

		if (status == EXIT_OK)
			status = client_write(&answer.body);
		if (status != EXIT_OK || !answer.is_partial)
			return status;
		arguments_set(&arguments, "after", answer.next);
		query.continues_stream = true;
	}
}

int client_print(struct client *client, const char *route, const char *id,
		 const struct arguments *arguments)
{
	struct query query = { .route = route_named(route), .id = id, .arguments = arguments };
	struct running_list list = { .client = client, .route = query.route };
	bool is_list = query.route->kind == ROUTE_LIST;
	bool wants_all = text_equal(arguments_get(arguments, "limit"), "all");
	AUTO_JSON json_t *reply = NULL;

	if (is_list && wants_all && client->format == FORMAT_TEXT && !query.route->print_text)
		return fetch_pages(client, query, print_piece, &list);
	if (is_list && wants_all && client->format != FORMAT_TEXT && client->format != FORMAT_JSON)
		return print_stream(client, query);

	int status = client_fetch(client, route, id, arguments, &reply);
	if (status == EXIT_OK)
		status = client_print_reply(client, route, reply);

	const char *next = member_text(reply, "next", NULL);
	if (status == EXIT_OK && is_list && next && client->format != FORMAT_JSON)
		command_note("more rows follow: add --limit all, or --after %s", next);
	return status;
}

/* The cursor of this moment, unless the arguments say where to start. */
static int find_start(struct client *client, const struct route *route, struct arguments *arguments)
{
	AUTO_ARGUMENTS struct arguments newest = { 0 };
	AUTO_JSON json_t *page = NULL;

	if (arguments_get(arguments, "after") || arguments_get(arguments, "since"))
		return EXIT_OK;
	arguments_add(&newest, "order", "desc");
	arguments_add(&newest, "limit", "1");

	int status = fetch_page(client, &(struct query){ route, .arguments = &newest }, &page);
	arguments_set(arguments, "after", member_text(page, "cursor", NULL));
	return status;
}

/* A cursor outlives the daemon, so a restart loses nothing. */
static int fetch_page_through_restart(struct client *client, const struct query *query,
				      json_t **page)
{
	int status = fetch_page(client, query, page);

	if (status != EXIT_ERROR || is_local(client))
		return status;
	command_note("trying again when the daemon answers");
	do
		sleep(1);
	while (!client_reaches_daemon(client));
	return fetch_page(client, query, page);
}

int client_follow(struct client *client, const char *route, const struct arguments *arguments)
{
	AUTO_ARGUMENTS struct arguments polled = arguments_copy(arguments);
	struct query query = { .route = route_named(route), .arguments = &polled };
	struct running_list list = { .client = client, .route = query.route };
	int status = find_start(client, query.route, &polled);

	arguments_set(&polled, "limit", "1000");
	while (status == EXIT_OK) {
		AUTO_JSON json_t *page = NULL;

		status = list.has_heading ? fetch_page_through_restart(client, &query, &page)
					  : fetch_page(client, &query, &page);
		if (status == EXIT_OK)
			status = print_piece(&list, page);
		arguments_set(&polled, "after", member_text(page, "cursor", NULL));
		arguments_set(&polled, "wait", FOLLOW_WAIT_SECONDS);
		/* A database, unlike a daemon, answers at once. */
		if (status == EXIT_OK && !member_text(page, "next", NULL))
			usleep(FOLLOW_PAUSE);
	}
	return status;
}

int client_find_method(struct client *client, const char *name, const struct arguments *arguments,
		       char **id)
{
	AUTO_ARGUMENTS struct arguments search = { 0 };
	AUTO_JSON json_t *reply = NULL;

	arguments_add(&search, "q", name);
	arguments_add(&search, "one", "code");
	arguments_set(&search, "service", arguments_get(arguments, "service"));
	arguments_set(&search, "build", arguments_get(arguments, "build"));

	int status = client_fetch(client, "methods", NULL, &search, &reply);
	if (status != EXIT_OK)
		return status;
	*id = xstrdup(member_text(json_array_get(json_object_get(reply, "items"), 0), "id", NULL));
	return *id ? EXIT_OK : command_error("%s is not in that service or build", name);
}
