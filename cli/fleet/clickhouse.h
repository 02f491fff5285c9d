/* A client for ClickHouse's HTTP interface. */
#pragma once

#include "cli/command.h"

/* For the options of a command that calls clickhouse_open. */
#define CLICKHOUSE_OPTIONS                                                                         \
	{ "clickhouse", "URL",                                                                     \
	  .help = "The server, http(s)://HOST:PORT ($INLINEWATCH_CLICKHOUSE)" },                   \
		{ "database", "NAME",                                                              \
		  .help = "inlinewatch (the default), or inlinewatch_cluster" },                   \
		{ "credentials", "FILE", .help = "A file that holds USER:PASSWORD" },              \
	{                                                                                          \
		"ca-file", "FILE", .help = "Trust these certificates instead of the system's"      \
	}

struct clickhouse;

/* Makes no connection yet. Reports its own failure, and returns an exit status. */
int clickhouse_open(const struct invocation *invocation, struct clickhouse **server);
void clickhouse_close(struct clickhouse *server);
DEFINE_CLEANUP(struct clickhouse *, clickhouse_close)
#define AUTO_CLICKHOUSE CLEANUP(clickhouse_closep)

/* The server and the database, with no secret in it. */
const char *clickhouse_address(const struct clickhouse *server);

/*
 * `rows` has a JSON object on each line. Success means that every shard has stored its rows, and
 * -ENOENT that there is no such table.
 */
int clickhouse_insert(struct clickhouse *server, const char *table, struct span rows,
		      struct error *error);
/* Gives an array of objects, for the caller to release. */
int clickhouse_select(struct clickhouse *server, const char *query, json_t **rows,
		      struct error *error);
