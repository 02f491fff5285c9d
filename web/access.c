#include "web/access.h"

#include "common/hash.h"
#include "common/text.h"
#include "web/peer.h"

#include <nettle/base64.h>
#include <nettle/memops.h>
#include <strings.h>

/* Compares digests, so that the time taken shows neither the token's bytes nor its length. */
static bool is_token(const char *token, struct span offered)
{
	uint8_t token_digest[SHA256_SIZE];
	uint8_t offered_digest[SHA256_SIZE];

	hash_sha256(span_of_text(token), token_digest);
	hash_sha256(offered, offered_digest);
	return memeql_sec(token_digest, offered_digest, SHA256_SIZE);
}

static const char *credentials_of(const char *authorization, const char *scheme)
{
	size_t length = strlen(scheme);

	if (strncasecmp(authorization, scheme, length) != 0 || authorization[length] != ' ')
		return NULL;
	return authorization + length + strspn(authorization + length, " ");
}

/* RFC 7617: base64 of "user:password". */
static bool is_basic_password(const char *token, const char *encoded)
{
	size_t size = BASE64_DECODE_LENGTH(strlen(encoded)) + 1;
	AUTO_FREE uint8_t *decoded = xmalloc(size);
	struct base64_decode_ctx decoder;

	base64_decode_init(&decoder);
	if (!base64_decode_update(&decoder, &size, decoded, strlen(encoded), encoded) ||
	    !base64_decode_final(&decoder))
		return false;

	const uint8_t *colon = memchr(decoded, ':', size);
	return colon && is_token(token, span_of(colon + 1, size - (size_t)(colon + 1 - decoded)));
}

static bool has_token(const char *token, const char *authorization)
{
	if (!token || !*token || !authorization)
		return false;

	const char *bearer = credentials_of(authorization, "Bearer");
	const char *basic = credentials_of(authorization, "Basic");
	return (bearer && is_token(token, span_of_text(bearer))) ||
	       (basic && is_basic_password(token, basic));
}

/* Any other name could be made to resolve to loopback by a web page: DNS rebinding. */
static bool is_loopback_host(const char *header)
{
	AUTO_FREE char *host = xstrdup(header);
	char *colon = strrchr(host, ':');
	union socket_address address;
	uint64_t port;

	if (colon && text_to_u64(colon + 1, UINT16_MAX, &port))
		*colon = '\0';
	return address_parse_host(host, 0, &address) && address_is_loopback(&address);
}

static bool is_named_origin(const struct web_settings *settings, const char *origin)
{
	const char *named = settings->cors_origin;
	size_t length = strlen(origin);

	/* An origin copied from an address bar ends with a slash, which browsers do not send. */
	return named && strcmp(named, "*") != 0 && strncasecmp(named, origin, length) == 0 &&
	       (named[length] == '\0' || strcmp(named + length, "/") == 0);
}

bool access_shares_with(const struct web_settings *settings, const char *origin)
{
	return origin &&
	       (text_equal(settings->cors_origin, "*") || is_named_origin(settings, origin));
}

/* A cors_origin of * shares replies with pages that have the token, and lets no page in. */
static bool is_foreign_origin(const struct web_settings *settings, const struct visitor *visitor)
{
	const char *origin = visitor->origin;

	if (!origin || is_named_origin(settings, origin))
		return false;
	return !text_starts_with(origin, "http://") ||
	       strcasecmp(origin + strlen("http://"), visitor->host) != 0;
}

static int check_peer(const struct web_settings *settings, const struct visitor *visitor,
		      bool open_to_loopback, struct error *refusal)
{
	if (!visitor->is_loopback)
		return error_set(refusal, -EACCES, "this request comes from another host");
	if (!settings->trust_loopback)
		return error_set(refusal, -EACCES, "trust_loopback is off");
	if (open_to_loopback)
		return 0;
	if (!visitor->host || !is_loopback_host(visitor->host))
		return error_set(refusal, -EACCES,
				 "the Host header is not a loopback address: use 127.0.0.1, [::1] "
				 "or localhost");
	if (is_foreign_origin(settings, visitor))
		return error_set(refusal, -EACCES,
				 "the request comes from a page of another Origin: name it as "
				 "cors_origin in [http]");
	return visitor->check_user(visitor->context, refusal);
}

bool access_allows(const struct web_settings *settings, const struct visitor *visitor,
		   bool open_to_loopback, struct error *refusal)
{
	struct error cause;

	if (has_token(settings->token, visitor->authorization) ||
	    check_peer(settings, visitor, open_to_loopback, &cause) == 0)
		return true;
	if (!settings->token)
		error_format(refusal,
			     "%s. A token gets in from anywhere, once token_file is set in [http]",
			     cause.text);
	else
		error_format(refusal,
			     "%s%s. Send the token from token_file as a bearer token "
			     "(INLINEWATCH_TOKEN for inlinewatch), or as the password of basic "
			     "authentication",
			     visitor->authorization ? "the token is wrong, and " : "", cause.text);
	return false;
}
