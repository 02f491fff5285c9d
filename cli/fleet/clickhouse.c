#include "cli/fleet/clickhouse.h"

#include "cli/http.h"
#include "common/compress.h"
#include "common/io.h"
#include "common/utf.h"

#include <fnmatch.h>

#define CREDENTIALS_MAX 4096
#define QUOTED_ERROR_MAX 400
#define REQUEST_SECONDS 300L
#define SYSTEMD_CREDENTIAL "clickhouse"

struct clickhouse {
	struct http http;
	char *address;
	struct buffer url; /* up to and with the database parameter */
	char *password;
	struct buffer reply;
};

void clickhouse_close(struct clickhouse *server)
{
	if (!server)
		return;
	http_close(&server->http);
	buffer_free(&server->reply);
	free(server->address);
	buffer_free(&server->url);
	free(server->password);
	free(server);
}

const char *clickhouse_address(const struct clickhouse *server)
{
	return server->address;
}

/* The messages leave the URL out, in case it holds a password. */
static int set_address(struct clickhouse *server, const struct invocation *invocation)
{
	const char *url =
		invocation_option(invocation, "clickhouse") ?: getenv("INLINEWATCH_CLICKHOUSE");
	const char *database = invocation_option(invocation, "database")
				       ?: getenv("INLINEWATCH_CLICKHOUSE_DATABASE");

	if (!url || !*url)
		return command_usage_error(
			invocation,
			"name the server with --clickhouse URL or INLINEWATCH_CLICKHOUSE");
	if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
		return command_usage_error(
			invocation, "the ClickHouse URL must start with http:// or https://");
	if (strpbrk(url, "@?#"))
		return command_usage_error(invocation,
					   "the ClickHouse URL may have no user, password or "
					   "parameters: use --credentials and --database");
	if (!database || !*database)
		database = "inlinewatch";

	const char *slash = text_ends_with(url, "/") ? "" : "/";
	buffer_printf(&server->url, "%s%s?database=", url, slash);
	buffer_add_url_escaped(&server->url, database);
	server->address = xasprintf("%s%s%s", url, slash, database);
	return EXIT_OK;
}

static int read_credentials(struct clickhouse *server, const char *path)
{
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_BUFFER struct buffer room = { 0 };
	struct error error;

	if (io_read_path(path, CREDENTIALS_MAX, &content, &error) < 0)
		return command_error("%s", error.text);

	const char *text = (const char *)utf8_of_file(buffer_span(&content), &room).data;
	text += strspn(text, " \t\r\n");

	AUTO_FREE char *user = xstrndup(text, strcspn(text, "\r\n"));
	char *colon = strchr(user, ':');
	if (!colon || colon == user)
		return command_error("%s must hold one line, USER:PASSWORD", path);
	*colon = '\0';
	server->password = xstrdup(colon + 1);
	curl_easy_setopt(server->http.curl, CURLOPT_USERNAME, user);
	curl_easy_setopt(server->http.curl, CURLOPT_PASSWORD, server->password);
	return EXIT_OK;
}

static int set_credentials(struct clickhouse *server, const struct invocation *invocation)
{
	const char *path = invocation_option(invocation, "credentials");
	const char *folder = getenv("CREDENTIALS_DIRECTORY");
	AUTO_FREE char *credential = folder ? xasprintf("%s/" SYSTEMD_CREDENTIAL, folder) : NULL;

	if (!path && credential && access(credential, F_OK) == 0)
		path = credential;
	return path ? read_credentials(server, path) : EXIT_OK;
}

int clickhouse_open(const struct invocation *invocation, struct clickhouse **server)
{
	AUTO_CLICKHOUSE struct clickhouse *made = xcalloc(1, sizeof(*made));
	const char *authorities = invocation_option(invocation, "ca-file");
	struct error error;

	if (http_open(&made->http, &error) < 0)
		return command_error("%s", error.text);

	int status = set_address(made, invocation);
	if (status == EXIT_OK)
		status = set_credentials(made, invocation);
	if (status != EXIT_OK)
		return status;
	if (authorities) {
		curl_easy_setopt(made->http.curl, CURLOPT_CAINFO, authorities);
		curl_easy_setopt(made->http.curl, CURLOPT_CAPATH, NULL);
	}
	curl_easy_setopt(made->http.curl, CURLOPT_TIMEOUT, REQUEST_SECONDS);
	*server = TAKE(made);
	return EXIT_OK;
}

/* Since 23.9 an error comes inside the JSON, after the rows so far, and maybe with status 200. */
static const char *exception_in(const json_t *reply)
{
	return member_text(reply, "exception", NULL);
}

static json_t *parse_reply(struct clickhouse *server)
{
	return json_loadb(buffer_text(&server->reply), server->reply.size, 0, NULL);
}

static int fail_with_reply(struct clickhouse *server, long status, struct error *error)
{
	AUTO_JSON json_t *reply = parse_reply(server);
	const char *whole = exception_in(reply) ?: buffer_text(&server->reply);
	/* Rows, or the start of a document, may stand before the message. */
	const char *text = strstr(whole, "Code: ") ?: whole;
	size_t length = utf8_prefix_length(text, QUOTED_ERROR_MAX);
	size_t line = strcspn(text, "\r\n");
	/* UNKNOWN_TABLE and UNKNOWN_DATABASE. */
	bool is_missing = fnmatch("Code: @(60|81)[.,]*", text, FNM_EXTMATCH) == 0;
	const char *hint = is_missing ? "; load " PKGDATADIR "/fleet/schema.sql there" : "";

	if (server->password && *server->password && strstr(text, server->password))
		return error_set(error, -EIO, "%s answered %ld, in words that hold the password",
				 server->address, status);
	return error_set(error, is_missing ? -ENOENT : -EIO, "%s answered %ld: %.*s%s",
			 server->address, status, (int)(line < length ? line : length), text, hint);
}

static int post(struct clickhouse *server, const char *parameters, struct span body, bool gzipped,
		struct error *error)
{
	AUTO_FREE char *url = xasprintf("%s&%s", server->url.data, parameters);
	const char *const headers[] = { "Content-Type: text/plain",
					"Expect:", gzipped ? "Content-Encoding: gzip" : NULL,
					NULL };

	curl_easy_setopt(server->http.curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
	curl_easy_setopt(server->http.curl, CURLOPT_POSTFIELDS, body.data);

	int status = http_send(&server->http, url, headers, &server->reply, error);
	if (status < 0) {
		error_prefix(error, "cannot reach %s", server->address);
		return -EIO;
	}
	return status == 200 ? 0 : fail_with_reply(server, status, error);
}

int clickhouse_insert(struct clickhouse *server, const char *table, struct span rows,
		      struct error *error)
{
	AUTO_FREE char *parameters =
		xasprintf("insert_distributed_sync=1&input_format_skip_unknown_fields=1&"
			  "query=INSERT+INTO+%s+FORMAT+JSONEachRow",
			  table);
	AUTO_BUFFER struct buffer packed = { 0 };
	int result;

	if (rows.size == 0)
		return 0;
	compress_bytes(COMPRESSION_GZIP, rows, &packed);
	result = post(server, parameters, buffer_span(&packed), true, error);
	/* An insert has no reply, so this is a late error, or a page from something else. */
	if (result == 0 && server->reply.size > 0)
		return fail_with_reply(server, 200, error);
	return result;
}

/* 64-bit integers come quoted. The setting against that is closed to read-only users. */
static void unquote_integers(const json_t *columns, json_t *rows)
{
	JSON_FOREACH (column, columns) {
		const char *name = member_text(column, "name", "");

		if (!text_ends_with(member_text(column, "type", ""), "Int64"))
			continue;
		JSON_FOREACH (row, rows) {
			const char *digits = member_text(row, name, NULL);

			if (digits)
				json_object_set_new(row, name,
						    json_integer(strtoll(digits, NULL, 10)));
		}
	}
}

int clickhouse_select(struct clickhouse *server, const char *query, json_t **rows,
		      struct error *error)
{
	AUTO_FREE char *text = xasprintf("%s FORMAT JSON", query);
	AUTO_JSON json_t *reply = NULL;
	int result = post(server, "wait_end_of_query=1", span_of_text(text), false, error);

	if (result < 0)
		return result;
	reply = parse_reply(server);
	if (exception_in(reply) || !json_is_array(json_object_get(reply, "data")))
		return fail_with_reply(server, 200, error);
	*rows = json_incref(json_object_get(reply, "data"));
	unquote_integers(json_object_get(reply, "meta"), *rows);
	return 0;
}
