/*
 * The read-only HTTP server. It runs on threads of its own, one for each connection, so a sandbox
 * must allow clone for threads, accept, poll, shutdown, and opening the database. It opens no
 * socket after web_server_start.
 */
#pragma once

#include "api/environment.h"
#include "common/error.h"

#include <sys/types.h>

/* What a reload may change. The server copies it. */
struct web_settings {
	const char *token; /* NULL for none */
	bool trust_loopback;
	const char *cors_origin;    /* NULL for none */
	const char *accepted_rules; /* the text of accept_file, or NULL */
};

struct web_options {
	const char *database;
	/* The server takes both descriptors, also when it fails to start. */
	int listener;	 /* from web_listen */
	int peer_lookup; /* from web_open_peer_lookup; with -1 only the token gets in */
	uid_t own_uid;	 /* let in from loopback, as root is */
	struct web_settings settings;

	/* Both may be NULL. They are called on the server's threads, several at once. */
	bool (*is_group_member)(uid_t uid); /* of the group inlinewatch */
	void (*read_status)(void *context, struct live_status *status); /* it arrives zeroed */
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

/* The database must exist. Block signals first: the threads inherit the mask. */
int web_server_start(const struct web_options *options, struct web_server **server,
		     struct error *error);
void web_server_reconfigure(struct web_server *server, const struct web_settings *settings);
/* Ends queries and connections, and frees. It leaves other copies of the listener listening. */
void web_server_stop(struct web_server *server);
