/* Requests over HTTP, one at a time, to a daemon or to ClickHouse. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#include <curl/curl.h>
#include <stdio.h>

/* It must not move while it is open. */
struct http {
	CURL *curl;   /* for further options */
	FILE *output; /* if set, a reply with status 200 goes there, and not to the buffer */
	struct buffer *reply;
};

int http_open(struct http *http, struct error *error);
/*
 * NULL follows the last header. Returns the status, and replaces `reply`. Fails with -ECONNREFUSED
 * if nothing listens; the error names the cause and not the server.
 */
int http_send(struct http *http, const char *url, const char *const *headers, struct buffer *reply,
	      struct error *error);
void http_close(struct http *http);

void buffer_add_url_escaped(struct buffer *url, const char *text);
