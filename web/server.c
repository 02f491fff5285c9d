#include "common/io.h"
#include "common/text.h"
#include "web/access.h"
#include "web/exchange.h"

#define IDLE_SECONDS_MAX 30
/* The URL and the headers share this. */
#define REQUEST_BYTES_MAX ((size_t)32 << 10)
#define THREAD_STACK_BYTES ((size_t)2 << 20)
/* Dropped connections count for libmicrohttpd until their threads have ended. */
#define CONNECTIONS_ENDING_MAX 128

static int socket_of(struct MHD_Connection *connection)
{
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);

	return info ? info->connect_fd : -1;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **unused,
			  enum MHD_ConnectionNotificationCode code)
{
	struct web_server *server = context;

	(void)unused;
	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		connections_add(&server->connections, socket_of(connection));
	else
		connections_remove(&server->connections, socket_of(connection));
}

static void *on_request_line(void *context, const char *url, struct MHD_Connection *connection)
{
	struct exchange *exchange = xcalloc(1, sizeof(*exchange));

	exchange->server = context;
	exchange->connection = connection;
	exchange->socket = socket_of(connection);
	exchange->has_nul = url && strstr(url, "%00");
	return exchange;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **state,
			   enum MHD_RequestTerminationCode code)
{
	struct web_server *server = context;
	struct exchange *exchange = TAKE(*state);

	(void)connection;
	(void)code;
	if (!exchange)
		return;
	connections_note_waiting(&server->connections, exchange->socket, 0);
	arena_free(&exchange->texts);
	answer_free(&exchange->answer);
	arguments_free(&exchange->arguments);
	free(exchange->id);
	free(exchange);
}

static int check_user(void *context, struct error *refusal)
{
	const struct exchange *exchange = context;
	const struct web_options *options = &exchange->server->options;
	uid_t user;
	int result = peer_find_user(&exchange->server->peer_lookup, exchange->socket, &user);

	if (result < 0)
		return error_set(refusal, result,
				 "cannot tell which user is asking (sock_diag: %s)",
				 strerror(-result));
	if (user == 0 || user == options->own_uid || options->is_group_member(user))
		return 0;
	return error_set(refusal, -EACCES,
			 "user %u is not root, the daemon's user or in the group inlinewatch: join "
			 "it with \"sudo usermod -aG inlinewatch $USER\"",
			 (unsigned)user);
}

static bool is_allowed(struct exchange *exchange, struct error *refusal)
{
	const struct visitor visitor = {
		.authorization = exchange_header(exchange, "Authorization"),
		.host = exchange_header(exchange, "Host"),
		.origin = exchange_header(exchange, "Origin"),
		.is_loopback = peer_is_loopback(exchange->socket),
		.check_user = check_user,
		.context = exchange,
	};

	return access_allows(&exchange->settings, &visitor,
			     exchange->route && exchange->route->open_to_loopback, refusal);
}

static enum MHD_Result collect_argument(void *arguments, enum MHD_ValueKind kind, const char *name,
					const char *value)
{
	(void)kind;
	/* "a=1&&b=2" and a trailing "&" are harmless. */
	if (*name || value)
		arguments_add(arguments, name, value ? value : "");
	return MHD_YES;
}

/* Anyone may ask, so it takes no reader from those who are let in, and gives no cause. */
static enum MHD_Result serve_probe(struct exchange *exchange)
{
	const struct web_options *options = &exchange->server->options;
	struct error cause;

	if (MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) > 0)
		return respond_with_error(exchange, MHD_HTTP_BAD_REQUEST, "bad_request",
					  "a probe takes no parameters");
	if (exchange->route->probe == PROBE_READINESS &&
	    !options->has_database(options->context, &cause))
		return respond_with_error(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable",
					  "not ready");
	exchange->answer.status = MHD_HTTP_OK;
	exchange->answer.content_type = exchange->route->content_type;
	buffer_add_text(&exchange->answer.body, "ok\n");
	return respond_with_answer(exchange);
}

static enum MHD_Result refuse(struct exchange *exchange, const char *path, const char *cause)
{
	bool has_token = exchange->settings.token;
	unsigned status = has_token ? MHD_HTTP_UNAUTHORIZED : MHD_HTTP_FORBIDDEN;

	if (text_equal(path, "/") && strstr(exchange_header(exchange, "Accept") ?: "", "text/html"))
		return respond_to_refused_reader(exchange, status, cause);
	return respond_with_error(exchange, status, has_token ? "unauthorized" : "forbidden",
				  cause);
}

static enum MHD_Result serve(struct exchange *exchange, const char *path)
{
	struct error message;
	struct asset asset;

	exchange->route = route_at(path, &exchange->id);
	if (exchange->route && exchange->route->probe != PROBE_NONE)
		return serve_probe(exchange);
	if (!is_allowed(exchange, &message))
		return refuse(exchange, path, message.text);
	connections_note_working(&exchange->server->connections, exchange->socket);
	if (exchange->has_nul)
		return respond_with_error(exchange, MHD_HTTP_BAD_REQUEST, "bad_request",
					  "the URL holds a NUL character, %00");
	if (exchange->route) {
		MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND,
					  collect_argument, &exchange->arguments);
		exchange_run(exchange);
		return respond_with_answer(exchange);
	}
	if (asset_find(path, &asset))
		return respond_with_asset(exchange, &asset);
	error_format(&message, "no such route: %.200s; /openapi.json lists them", path);
	return respond_with_error(exchange, MHD_HTTP_NOT_FOUND, "not_found", message.text);
}

static bool announces_body(const struct exchange *exchange)
{
	const char *length = exchange_header(exchange, "Content-Length");

	return (length && strcmp(length, "0") != 0) ||
	       exchange_header(exchange, "Transfer-Encoding");
}

/* A reply that is queued here ends the connection, so a refused body is never read. */
static enum MHD_Result on_headers(struct exchange *exchange, const char *method)
{
	const struct web_options *options = &exchange->server->options;

	exchange->has_headers = true;
	exchange->settings = options->read_settings(options->context, &exchange->texts);

	bool is_preflight =
		text_equal(method, MHD_HTTP_METHOD_OPTIONS) &&
		access_shares_with(&exchange->settings, exchange_header(exchange, "Origin"));
	if (!text_equal(method, MHD_HTTP_METHOD_GET) && !text_equal(method, MHD_HTTP_METHOD_HEAD) &&
	    !is_preflight)
		return respond_with_error(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
					  "method_not_allowed",
					  "the API is read-only: use GET or HEAD");
	if (announces_body(exchange))
		return respond_with_error(exchange, MHD_HTTP_BAD_REQUEST, "bad_request",
					  "a request takes no body: put parameters in the URL");
	return MHD_YES;
}

/* Called when the headers have come, and again when the whole request has. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *body, size_t *body_size, void **state)
{
	struct exchange *exchange = *state;

	(void)context;
	(void)connection;
	(void)version;
	(void)body;
	if (!exchange || *body_size > 0)
		return MHD_NO;
	if (!exchange->has_headers)
		return on_headers(exchange, method);
	if (text_equal(method, MHD_HTTP_METHOD_OPTIONS))
		return respond_to_preflight(exchange);
	return serve(exchange, path);
}

/* A thread for each connection, so that a slow query or a wait delays only its own client. */
static struct MHD_Daemon *start_daemon(struct web_server *server)
{
	unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;

	/* clang-format off */
	return MHD_start_daemon(flags, 0, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, server->options.listener,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)(CONNECTIONS_MAX + CONNECTIONS_ENDING_MAX),
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS_MAX,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES_MAX,
		MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,
		MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
		MHD_OPTION_END);
	/* clang-format on */
}

static void free_server(struct web_server *server)
{
	close_fd(&server->options.listener);
	close_fd(&server->peer_lookup.netlink);
	reader_pool_free(&server->readers);
	map_free(&server->connections.by_socket);
	free(server);
}

int web_server_start(const struct web_options *options, struct web_server **server,
		     struct error *error)
{
	struct web_server *started = xmalloc(sizeof(*started));

	*started = (struct web_server){
		.options = *options,
		.peer_lookup = { .netlink = options->peer_lookup,
				 .lock = PTHREAD_MUTEX_INITIALIZER },
		.connections = { .lock = PTHREAD_MUTEX_INITIALIZER },
	};
	/* jansson would otherwise seed itself in whichever threads first make an object. */
	json_object_seed(0);

	reader_pool_init(&started->readers, options->database);
	started->daemon = start_daemon(started);
	if (!started->daemon) {
		int result = error_errno(error, "cannot start the HTTP server");

		free_server(started);
		return result;
	}
	*server = started;
	return 0;
}

void web_server_stop(struct web_server *server)
{
	if (!server)
		return;
	atomic_store(&server->is_stopping, true);
	reader_pool_cancel(&server->readers);
	/* Without this, stopping would shut the listener down for every process that shares it. */
	MHD_quiesce_daemon(server->daemon);
	MHD_stop_daemon(server->daemon);
	free_server(server);
}
