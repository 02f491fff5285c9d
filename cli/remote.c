#include "cli/remote.h"

#include "cli/http.h"
#include "common/text.h"

/* Longer than the daemon's limits on waiting and on a query, together. */
#define SILENT_SECONDS_MAX 90L

struct remote {
	struct http http;
	char *base;	     /* without a final slash */
	char *authorization; /* a header, or NULL */
};

/* Returns the URL for the caller to free, or NULL if it is not one that we can use. */
static char *base_url(const char *text, bool *is_local)
{
	CURLU *url = curl_url();
	char *host = NULL;
	char *base = strstr(text, "://") ? xstrdup(text) : xasprintf("http://%s", text);
	bool is_usable =
		(text_starts_with(base, "http://") || text_starts_with(base, "https://")) &&
		!strpbrk(base, "?#") && curl_url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK &&
		curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK;

	*is_local = is_usable && (text_starts_with(host, "127.") || text_equal(host, "[::1]") ||
				  text_equal(host, "localhost"));
	curl_free(host);
	curl_url_cleanup(url);
	if (!is_usable) {
		free(base);
		return NULL;
	}
	while (text_ends_with(base, "/"))
		base[strlen(base) - 1] = '\0';
	return base;
}

char *url_base(const char *url)
{
	bool is_local;

	return base_url(url, &is_local);
}

bool url_names_this_host(const char *url)
{
	bool is_local;

	free(base_url(url, &is_local));
	return is_local;
}

static void configure(CURL *curl, bool is_local)
{
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS_MAX);
	/* A proxy from the environment would see the token, and the daemon would see the proxy. */
	if (is_local)
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	else
		curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
}

int remote_open(const char *url, const char *token, struct remote **remote, struct error *error)
{
	AUTO_FREE char *token_copy = xstrdup(token ? token : "");
	const char *trimmed = text_trim(token_copy);
	bool is_local;
	AUTO_FREE char *base = base_url(url, &is_local);

	if (!base)
		return error_set(error, -EINVAL, "%s is not a URL such as http://127.0.0.1:8185",
				 url);
	if (strpbrk(trimmed, "\r\n"))
		return error_set(error, -EINVAL, "INLINEWATCH_TOKEN has more than one line");

	CLEANUP(remote_closep) struct remote *made = xcalloc(1, sizeof(*made));
	if (http_open(&made->http, error) < 0)
		return -ENOMEM;
	made->base = TAKE(base);
	if (*trimmed)
		made->authorization = xasprintf("Authorization: Bearer %s", trimmed);
	configure(made->http.curl, is_local);
	*remote = TAKE(made);
	return 0;
}

void remote_close(struct remote *remote)
{
	if (!remote)
		return;
	http_close(&remote->http);
	free(remote->authorization);
	free(remote->base);
	free(remote);
}

static void compose_url(struct remote *remote, const struct query *query, struct buffer *url)
{
	const char *path = query->route->path;
	size_t before_id = strcspn(path, "{");

	buffer_add_text(url, remote->base);
	buffer_add(url, path, before_id);
	if (path[before_id]) {
		buffer_add_url_escaped(url, query->id);
		buffer_add_text(url, path + before_id + strlen("{id}"));
	}
	for (size_t i = 0; query->arguments && i < query->arguments->count; i++) {
		buffer_printf(url, "%c%s=", i ? '&' : '?', query->arguments->items[i].name);
		buffer_add_url_escaped(url, query->arguments->items[i].value);
	}
}

int remote_run(struct remote *remote, const struct query *query, FILE *output,
	       struct answer *answer, struct error *error)
{
	const char *const headers[] = { remote->authorization, NULL };
	AUTO_BUFFER struct buffer url = { 0 };

	answer_free(answer);
	compose_url(remote, query, &url);
	remote->http.output = output;

	int status = http_send(&remote->http, url.data, headers, &answer->body, error);
	if (status >= 0) {
		answer->status = (unsigned)status;
		return 0;
	}
	if (status == -ECONNREFUSED)
		return error_set(error, -ECONNREFUSED,
				 "no daemon answers at %s. Start inlinewatchd, give its address "
				 "with --url, or read a database with --db FILE",
				 remote->base);
	if (output && ferror(output))
		return error_set(error, -EIO, "cannot write to standard output");
	error_prefix(error, "%s", remote->base);
	return status;
}
