/*
 * Runs routes for commands, through a daemon or straight on a database. Routes go by name. Each
 * function that returns int reports its own failure on standard error and returns an exit status.
 * `id` and `arguments` may be NULL.
 */
#pragma once

#include "api/printer.h"
#include "api/query.h"

struct client {
	const char *db;	    /* --db, or NULL. A command may set it before its first query. */
	const char *url;    /* --url, $INLINEWATCH_URL, or the default */
	bool temporary;	    /* set it to read the database of store_open(NULL) instead */
	enum format format; /* --format */
	const struct review_format *review_format; /* --format, if it is one for code hosts */
	const char *repository;			   /* --repository, or NULL */
	bool color; /* standard output is a terminal, and NO_COLOR is not set */
	struct query_environment environment; /* for a database; a daemon has its own */

	struct reader *reader;
	struct remote *remote;
};

/* Prints a route's reply to standard output, in the client's format. */
int client_print(struct client *client, const char *route, const char *id,
		 const struct arguments *arguments);
/* Gets the JSON reply, for the caller to release. With limit=all, `items` holds every page. */
int client_fetch(struct client *client, const char *route, const char *id,
		 const struct arguments *arguments, json_t **reply);
/* Prints what client_fetch gave, in the client's format. */
int client_print_reply(struct client *client, const char *route, const json_t *reply);
/* Prints a list's rows as they are stored, until the program is interrupted. */
int client_follow(struct client *client, const char *route, const struct arguments *arguments);
/* Writes to standard output. */
int client_write(const struct buffer *output);
/*
 * Gets the id of the one method that `name` means, for the caller to free. Several matches, or
 * none, are reported with the candidates. An async method or iterator gives its state machine.
 * Of `arguments`, service and build say where to look.
 */
int client_find_method(struct client *client, const char *name, const struct arguments *arguments,
		       char **id);
/* Prints nothing, and returns 0 or a negative errno. The answer's status may be an error's. */
int client_run_quietly(struct client *client, const struct query *query, struct answer *answer,
		       struct error *error);
/* Whether a daemon answers at the URL. Prints nothing. */
bool client_reaches_daemon(struct client *client);
/* Whether the URL is on this host, and none does. This host tells nothing about another. */
bool client_lacks_local_daemon(struct client *client);
bool client_output_takes_color(void);
/* Closes the database or the connection; the next query opens it again. */
void client_close(struct client *client);
