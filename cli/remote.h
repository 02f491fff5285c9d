/* Queries to a daemon over HTTP. */
#pragma once

#include "api/query.h"

#include <stdio.h>

struct remote;

/* With its scheme and without a final slash, for the caller to free. NULL if it is unusable. */
char *url_base(const char *url);
bool url_names_this_host(const char *url);
/* `token` may be NULL. Nothing is sent yet. */
int remote_open(const char *url, const char *token, struct remote **remote, struct error *error);
/*
 * Fills the answer's status and body. If `output` is not NULL, a successful reply goes there while
 * it arrives, and the body stays empty. -ECONNREFUSED if nothing listens.
 */
int remote_run(struct remote *remote, const struct query *query, FILE *output,
	       struct answer *answer, struct error *error);
void remote_close(struct remote *remote);
DEFINE_CLEANUP(struct remote *, remote_close)
