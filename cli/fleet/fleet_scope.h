/* What a fleet query is about: the server, and the service and builds that the options name. */
#pragma once

#include "cli/fleet/clickhouse.h"

struct fleet {
	const struct invocation *invocation;
	struct clickhouse *server;
	struct arena arena;
	const char *service;
	json_t *builds; /* the service's, the latest first */
	bool own;
	bool knows_pods; /* the server has the columns namespace, pod and node */
	bool skips_predicted;
	size_t limit;
};

void fleet_free(struct fleet *fleet);

/* These report their own failures, and return an exit status. */
int fleet_select(struct fleet *fleet, json_t **rows, const char *format, ...) PRINTF_LIKE(3, 4);
/* A server that was set up for an earlier release lacks some. The names go into SQL as they are. */
int fleet_has_column(struct fleet *fleet, const char *table, const char *column, bool *found);
/*
 * The build that an option names, or else `fallback`. It is borrowed from the fleet, and has the
 * members id, version, labels, dotnet, hosts and cpu_samples.
 */
int fleet_find_build(struct fleet *fleet, const char *option, const char *fallback,
		     const json_t **build);
/*
 * Fails if --pod or --node leaves no verdict, of `build` unless that is NULL: nothing would seem to
 * have changed, or every refusal would seem new. fleet_find_build has done this.
 */
int fleet_check_place(struct fleet *fleet, const json_t *build);
/*
 * Call it before a query of verdicts, with its builds or NULL for all. Predicted verdicts then
 * count only if none is observed.
 */
int fleet_keep_to_one_origin(struct fleet *fleet, const json_t *build, const json_t *other);
/* Sets `service` and `builds`, unless that has been done. */
int fleet_find_service(struct fleet *fleet);

/* An expression whose value is `text`: in hexadecimal, as old servers take no query parameters. */
const char *fleet_text(struct fleet *fleet, const char *text);
/* An expression for a verdict's node. Outside Kubernetes, that is its host. */
const char *fleet_node(const struct fleet *fleet);
/* The condition for the verdicts that count: of the service, if set, and as the options say. */
const char *fleet_condition(struct fleet *fleet);

/* Prints {"items": ...} in the format asked for. `report` describes it, as a route would. */
int fleet_print(const struct fleet *fleet, const struct route *report, json_t *reply);

int fleet_changes(struct fleet *fleet);
