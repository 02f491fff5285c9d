/* Who is at the other end of a TCP connection. */
#pragma once

#include <netinet/in.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/socket.h>

union socket_address {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	struct sockaddr any;
};

/* Changes `host`. Names are not resolved: the answer could change whether it is loopback. */
bool address_parse_host(char *host, uint16_t port, union socket_address *address);
bool address_is_loopback(const union socket_address *address);
bool peer_is_loopback(int connection);

struct peer_lookup {
	int netlink; /* from web_open_peer_lookup, or -1 */
	pthread_mutex_t lock;
	uint32_t sequence;
};

/* The user who owns the other end of a loopback connection. From any thread. */
int peer_find_user(struct peer_lookup *lookup, int connection, uid_t *user);
