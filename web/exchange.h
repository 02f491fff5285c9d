/* One request and its reply, for the files of the server. */
#pragma once

#include "api/query.h"
#include "web/assets.h"
#include "web/connections.h"
#include "web/peer.h"
#include "web/reader_pool.h"
#include "web/server.h"

#include <microhttpd.h>
#include <stdatomic.h>

struct web_server {
	struct MHD_Daemon *daemon;
	struct web_options options; /* its texts are not kept */
	struct peer_lookup peer_lookup;
	struct connections connections;
	struct reader_pool readers;
	atomic_int waiting_count;
	atomic_bool is_stopping;
	_Atomic int64_t next_failure_log;
};

/* It lasts from the request line until the last byte of the reply has gone. */
struct exchange {
	struct web_server *server;
	struct MHD_Connection *connection;
	int socket;
	bool has_headers;
	struct web_settings settings; /* once it has */
	struct arena texts;
	bool has_nul; /* in the URL, where libmicrohttpd would cut a text short */

	const struct route *route;
	char *id;
	struct arguments arguments;
	struct answer answer;
};

/* NULL if it is absent. */
const char *exchange_header(const struct exchange *exchange, const char *name);

/* Runs the route into exchange->answer, and waits for a row if the request asks for that. */
void exchange_run(struct exchange *exchange);
/* Replaces the answer by the next part of limit=all. */
void exchange_run_next_part(struct exchange *exchange);

/* Each of these queues the reply. */
enum MHD_Result respond_with_answer(struct exchange *exchange);
enum MHD_Result respond_with_error(struct exchange *exchange, unsigned status, const char *code,
				   const char *message);
/* In plain words, for a person at a browser. */
enum MHD_Result respond_to_refused_reader(struct exchange *exchange, unsigned status,
					  const char *cause);
enum MHD_Result respond_with_asset(struct exchange *exchange, const struct asset *asset);
enum MHD_Result respond_to_preflight(struct exchange *exchange);
