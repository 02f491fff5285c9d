#include "web/exchange.h"

#include "common/clock.h"
#include "common/log.h"
#include "store/read/history.h"

#include <poll.h>
#include <strings.h>

#define QUERY_TIME_LIMIT (10 * SECOND)
#define WAITING_REQUESTS_MAX (CONNECTIONS_MAX / 2)
_Static_assert(WAITING_REQUESTS_MAX + QUEUED_QUERIES_MAX + READER_SLOTS < CONNECTIONS_MAX,
	       "at the limit, there must be a connection that can be dropped");
/* The writer may be another program, so new rows are looked for and not announced. */
#define WAIT_INTERVAL_MS 50

const char *exchange_header(const struct exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

/* Dashboards repeat a request that fails, so this is logged only now and then. */
static void log_failure(const struct exchange *exchange)
{
	const struct buffer *body = &exchange->answer.body;
	int64_t now = clock_monotonic();
	int64_t due = atomic_load(&exchange->server->next_failure_log);

	if (now >= due &&
	    atomic_compare_exchange_strong(&exchange->server->next_failure_log, &due, now + MINUTE))
		log_warning("%s failed: %.*s", exchange->route->path,
			    (int)strcspn(body->data, "\n"), body->data);
}

static void run_once(struct exchange *exchange, bool continues_stream)
{
	struct web_server *server = exchange->server;
	bool is_urgent = exchange->route == route_named("health");
	AUTO_ARENA struct arena arena = { 0 };
	struct query_environment environment;
	const struct query query = {
		.route = exchange->route,
		.id = exchange->id,
		.arguments = &exchange->arguments,
		.environment = &environment,
		.continues_stream = continues_stream,
	};
	struct reader *reader;
	struct error error;

	if (!server->options.has_database(server->options.context, &error) ||
	    reader_pool_take(&server->readers, is_urgent, QUERY_TIME_LIMIT, &reader, &error) < 0) {
		answer_fail(&exchange->answer, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable",
			    error.text, NULL);
		return;
	}
	environment = server->options.read_environment(server->options.context, &arena);
	environment.time_limit = QUERY_TIME_LIMIT;
	query_run(reader, &query, &exchange->answer);
	reader_pool_give_back(&server->readers, reader);
	if (exchange->answer.status == MHD_HTTP_INTERNAL_SERVER_ERROR)
		log_failure(exchange);
}

/* -1 if it cannot be read at once. */
static int64_t newest_id(struct web_server *server)
{
	struct reader *reader;

	if (reader_pool_take(&server->readers, false, WAIT_INTERVAL_MS * MILLISECOND, &reader,
			     NULL) < 0)
		return -1;
	reader_begin(reader, 0);

	int64_t id = newest_compilation_id(reader);
	reader_end(reader, NULL);
	reader_pool_give_back(&server->readers, reader);
	return id;
}

/* False if there is no point in waiting on. */
static bool pause_briefly(const struct exchange *exchange)
{
	struct pollfd client = { .fd = exchange->socket, .events = POLLRDHUP };

	return poll(&client, 1, WAIT_INTERVAL_MS) <= 0 &&
	       !atomic_load(&exchange->server->is_stopping);
}

static bool wants_to_wait(const struct answer *answer)
{
	return answer->wait > 0 && answer->row_count == 0;
}

static void wait_for_rows(struct exchange *exchange)
{
	const char *order = arguments_get(&exchange->arguments, "order");
	bool is_descending = order && strcasecmp(order, "desc") == 0;
	int64_t deadline = clock_monotonic() + exchange->answer.wait;
	int64_t seen = -1;

	while (wants_to_wait(&exchange->answer) && clock_monotonic() < deadline &&
	       pause_briefly(exchange)) {
		int64_t newest = newest_id(exchange->server);

		if (newest < 0 || newest == seen)
			continue;
		seen = newest;
		if (!is_descending && exchange->answer.cursor)
			arguments_set(&exchange->arguments, "after", exchange->answer.cursor);
		run_once(exchange, false);
	}
}

void exchange_run(struct exchange *exchange)
{
	atomic_int *waiting_count = &exchange->server->waiting_count;

	run_once(exchange, false);
	if (!wants_to_wait(&exchange->answer))
		return;
	if (atomic_fetch_add(waiting_count, 1) < WAITING_REQUESTS_MAX)
		wait_for_rows(exchange);
	else
		answer_fail(&exchange->answer, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable",
			    "wait: too many requests are waiting; try again, or poll without it",
			    NULL);
	atomic_fetch_sub(waiting_count, 1);
}

void exchange_run_next_part(struct exchange *exchange)
{
	arguments_set(&exchange->arguments, "after", exchange->answer.next);
	run_once(exchange, true);
}
