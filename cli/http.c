#include "cli/http.h"

#define CONNECT_SECONDS_MAX 10L
#define REPLY_BYTES_MAX ((size_t)256 << 20)

static int reply_status(const struct http *http)
{
	long status = 0;

	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
	return (int)status;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
	struct http *http = context;

	if (http->output && reply_status(http) == 200)
		return fwrite(bytes, size, count, http->output);
	if (size * count > REPLY_BYTES_MAX - http->reply->size)
		return 0;
	buffer_add(http->reply, bytes, size * count);
	return size * count;
}

int http_open(struct http *http, struct error *error)
{
	http->curl = curl_easy_init();
	if (!http->curl)
		return error_set(error, -ENOMEM, "cannot start libcurl");
	curl_easy_setopt(http->curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl_easy_setopt(http->curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS_MAX);
	curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, http);
	return 0;
}

int http_send(struct http *http, const char *url, const char *const *headers, struct buffer *reply,
	      struct error *error)
{
	struct curl_slist *list = NULL;
	char failure[CURL_ERROR_SIZE] = "";

	for (; *headers; headers++)
		list = curl_slist_append(list, *headers);
	http->reply = reply;
	buffer_clear(reply);
	curl_easy_setopt(http->curl, CURLOPT_URL, url);
	curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, list);
	curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, failure);

	CURLcode code = curl_easy_perform(http->curl);
	curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, NULL);
	curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, NULL);
	curl_slist_free_all(list);
	if (code == CURLE_OK)
		return reply_status(http);
	return error_set(error, code == CURLE_COULDNT_CONNECT ? -ECONNREFUSED : -EIO, "%s",
			 *failure ? failure : curl_easy_strerror(code));
}

void http_close(struct http *http)
{
	curl_easy_cleanup(TAKE(http->curl));
}

void buffer_add_url_escaped(struct buffer *url, const char *text)
{
	char *escaped = curl_easy_escape(NULL, text ? text : "", 0);

	buffer_add_text(url, escaped ? escaped : "");
	curl_free(escaped);
}
