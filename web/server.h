/*
 * The read-only HTTP server. It runs on threads of its own, one for each connection, so a sandbox
 * must allow clone for threads, accept, poll, shutdown, and opening the database. It opens no
 * socket after web_server_start.
 */
#pragma once

#include "api/environment.h"
#include "common/arena.h"
#include "common/error.h"

#include <sys/types.h>

/* Who may ask. A request keeps its own through a reload. */
struct web_settings {
	const char *token; /* NULL for none */
	bool trust_loopback;
	const char *cors_origin; /* NULL for none */
};

struct web_options {
	const char *database;
	/* The server takes both descriptors, also when it fails to start. */
	int listener;	 /* from web_listen */
	int peer_lookup; /* from web_open_peer_lookup; with -1 only the token gets in */
	uid_t own_uid;	 /* let in from loopback, as root is */

	/* Called on the server's threads, several at once. Results lie in the arena. */
	bool (*is_group_member)(uid_t uid);			    /* of the group inlinewatch */
	bool (*has_database)(void *context, struct error *why_not); /* else queries get 503 */
	struct web_settings (*read_settings)(void *context, struct arena *arena);
	struct query_environment (*read_environment)(void *context, struct arena *arena);
	void *context;
};

#define WEB_ADDRESS_SIZE 64

/* Checks "HOST:PORT" or "[IPV6]:PORT" without binding. Beyond loopback it needs a token. */
int web_check_address(const char *address, bool has_token, struct error *error);
/* Checks the same and returns a listening socket. `bound` gets the address, with the real port. */
int web_listen(const char *address, bool has_token, char bound[WEB_ADDRESS_SIZE],
	       struct error *error);
/* A sock_diag netlink socket, by which a loopback peer's user is found; or a negative errno. */
int web_open_peer_lookup(void);

struct web_server;

/* Block signals first: the threads inherit the mask. */
int web_server_start(const struct web_options *options, struct web_server **server,
		     struct error *error);
/* Ends queries and connections, and frees. It leaves other copies of the listener listening. */
void web_server_stop(struct web_server *server);
