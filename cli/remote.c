#include "cli/remote.h"

#include "common/text.h"

#include <curl/curl.h>

#define CONNECT_SECONDS_MAX 10L
/* Longer than the daemon's limits on waiting and on a query, together. */
#define SILENT_SECONDS_MAX 90L
#define REPLY_BYTES_MAX ((size_t)256 << 20)

struct remote {
	CURL *curl;
	char *base; /* without a final slash */
	struct curl_slist *headers;
	char failure[CURL_ERROR_SIZE];

	/* Of the request in progress. */
	FILE *output;
	struct answer *answer;
};

static long reply_status(struct remote *remote)
{
	long status = 0;

	curl_easy_getinfo(remote->curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
	struct remote *remote = context;

	if (remote->output && reply_status(remote) == 200)
		return fwrite(bytes, size, count, remote->output);
	if (remote->answer->body.size > REPLY_BYTES_MAX)
		return 0;
	buffer_add(&remote->answer->body, bytes, size * count);
	return size * count;
}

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

static void configure(struct remote *remote, bool is_local)
{
	CURL *curl = remote->curl;

	curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, remote->headers);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, remote->failure);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, remote);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS_MAX);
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

	CURL *curl = curl_easy_init();
	if (!curl)
		return error_set(error, -ENOMEM, "cannot start libcurl");
	*remote = xcalloc(1, sizeof(**remote));
	(*remote)->curl = curl;
	(*remote)->base = TAKE(base);
	if (*trimmed) {
		AUTO_FREE char *header = xasprintf("Authorization: Bearer %s", trimmed);

		(*remote)->headers = curl_slist_append(NULL, header);
	}
	configure(*remote, is_local);
	return 0;
}

void remote_close(struct remote *remote)
{
	if (!remote)
		return;
	curl_easy_cleanup(remote->curl);
	curl_slist_free_all(remote->headers);
	free(remote->base);
	free(remote);
}

static void add_escaped(struct remote *remote, struct buffer *url, const char *text)
{
	char *escaped = curl_easy_escape(remote->curl, text ? text : "", 0);

	buffer_add_text(url, escaped ? escaped : "");
	curl_free(escaped);
}

static void compose_url(struct remote *remote, const struct query *query, struct buffer *url)
{
	const char *path = query->route->path;
	size_t before_id = strcspn(path, "{");

	buffer_add_text(url, remote->base);
	buffer_add(url, path, before_id);
	if (path[before_id]) {
		add_escaped(remote, url, query->id);
		buffer_add_text(url, path + before_id + strlen("{id}"));
	}
	for (size_t i = 0; query->arguments && i < query->arguments->count; i++) {
		buffer_printf(url, "%c%s=", i ? '&' : '?', query->arguments->items[i].name);
		add_escaped(remote, url, query->arguments->items[i].value);
	}
}

int remote_run(struct remote *remote, const struct query *query, FILE *output,
	       struct answer *answer, struct error *error)
{
	AUTO_BUFFER struct buffer url = { 0 };

	answer_free(answer);
	compose_url(remote, query, &url);
	remote->output = output;
	remote->answer = answer;
	remote->failure[0] = '\0';
	curl_easy_setopt(remote->curl, CURLOPT_URL, url.data);

	CURLcode code = curl_easy_perform(remote->curl);
	answer->status = (unsigned)reply_status(remote);
	if (code == CURLE_OK)
		return 0;
	if (code == CURLE_COULDNT_CONNECT)
		return error_set(error, -ECONNREFUSED,
				 "no daemon answers at %s. Start inlinewatchd, give its address "
				 "with --url, or read a database with --db FILE",
				 remote->base);
	if (output && ferror(output))
		return error_set(error, -EIO, "cannot write to standard output");
	return error_set(error, -EIO, "%s: %s", remote->base,
			 remote->failure[0] ? remote->failure : curl_easy_strerror(code));
}
