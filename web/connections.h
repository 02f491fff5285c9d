/*
 * Keeps slow and idle clients from using up connections or memory. When either runs short, the
 * client that has kept us waiting longest is dropped, strangers first, and the newcomer is served.
 */
#pragma once

#include "common/map.h"

#include <pthread.h>

#define CONNECTIONS_MAX 256

struct connections {
	pthread_mutex_t lock;
	struct map by_socket;
};

/* All of these may be called from any thread. Remove a socket before closing it. */
void connections_add(struct connections *connections, int socket);
void connections_remove(struct connections *connections, int socket);
/* We are working on an authorised request, so the client is not the one who is slow. */
void connections_note_working(struct connections *connections, int socket);
/* It is the client's turn: to take `held` bytes of reply, or with 0 to send a request. */
void connections_note_waiting(struct connections *connections, int socket, size_t held);
