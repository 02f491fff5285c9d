#include "common/io.h"
#include "common/text.h"
#include "web/peer.h"
#include "web/server.h"

#include <arpa/inet.h>
#include <stdio.h>

static int parse_address(const char *text, bool has_token, union socket_address *address,
			 struct error *error)
{
	AUTO_FREE char *host = xstrndup(text, strlen(text));
	char *colon = strrchr(host, ':');
	uint64_t port;

	if (!colon || !text_to_u64(colon + 1, UINT16_MAX, &port))
		return error_set(error, -EINVAL,
				 "\"%s\" is not HOST:PORT, such as 127.0.0.1:8185 or [::1]:8185",
				 text);
	*colon = '\0';
	if (!address_parse_host(host, (uint16_t)port, address))
		return error_set(error, -EINVAL,
				 "\"%s\": the host must be an IPv4 address, an IPv6 address in "
				 "brackets, or localhost",
				 text);
	if (!has_token && !address_is_loopback(address))
		return error_set(error, -EPERM,
				 "refusing to listen on %s without a token: it is not a loopback "
				 "address; give --token-file, or set token_file in [http]",
				 text);
	return 0;
}

int web_check_address(const char *address, bool has_token, struct error *error)
{
	union socket_address parsed;

	return parse_address(address, has_token, &parsed, error);
}

static void format_address(const union socket_address *address, char text[WEB_ADDRESS_SIZE])
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET6)
		snprintf(text, WEB_ADDRESS_SIZE, "[%s]:%u",
			 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host)),
			 ntohs(address->v6.sin6_port));
	else
		snprintf(text, WEB_ADDRESS_SIZE, "%s:%u",
			 inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host)),
			 ntohs(address->v4.sin_port));
}

int web_listen(const char *address, bool has_token, char bound[WEB_ADDRESS_SIZE],
	       struct error *error)
{
	union socket_address parsed;
	socklen_t size = sizeof(parsed);
	const int on = 1;
	int result = parse_address(address, has_token, &parsed, error);

	if (result < 0)
		return result;

	AUTO_CLOSE int listener =
		socket(parsed.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(listener, &parsed.any, size) < 0 || listen(listener, SOMAXCONN) < 0 ||
	    getsockname(listener, &parsed.any, &size) < 0)
		return error_errno(error, "cannot listen on %s", address);
	format_address(&parsed, bound);
	return take_fd(&listener);
}
