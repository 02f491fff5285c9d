#include "web/connections.h"

#include "common/clock.h"
#include "common/system.h"

#define HELD_BYTES_MAX (64 << 20)
/* A newcomer has this long to send its request before it counts as a slow stranger. */
#define GRACE (2 * SECOND)

struct connection {
	int socket;
	bool was_authorised;
	bool is_working;
	bool is_dropped;
	int64_t waiting_since;
	size_t held;
};

static bool is_slow_stranger(const struct connection *connection, int64_t now)
{
	return !connection->was_authorised && now - connection->waiting_since > GRACE;
}

static bool goes_before(const struct connection *a, const struct connection *b, int64_t now)
{
	if (is_slow_stranger(a, now) != is_slow_stranger(b, now))
		return is_slow_stranger(a, now);
	return a->waiting_since < b->waiting_since;
}

/* Returns false if no other connection can go. */
static bool drop_one(struct connections *connections, int spared, size_t least_held)
{
	struct connection *chosen = NULL;
	int64_t now = clock_monotonic();

	MAP_FOREACH (struct connection, connection, &connections->by_socket) {
		if (connection->socket == spared || connection->is_working ||
		    connection->is_dropped || connection->held < least_held)
			continue;
		if (!chosen || goes_before(connection, chosen, now))
			chosen = connection;
	}
	if (!chosen)
		return false;
	/* Its thread sees the end of the stream, and closes it. */
	shutdown(chosen->socket, SHUT_RDWR);
	chosen->is_dropped = true;
	return true;
}

static void enforce_limits(struct connections *connections, int spared)
{
	for (;;) {
		size_t count = 0;
		size_t held = 0;

		MAP_FOREACH (struct connection, connection, &connections->by_socket) {
			count += !connection->is_dropped;
			held += connection->is_dropped ? 0 : connection->held;
		}
		if (count <= CONNECTIONS_MAX && held <= HELD_BYTES_MAX)
			return;
		if (!drop_one(connections, spared, count > CONNECTIONS_MAX ? 0 : 1))
			return;
	}
}

void connections_add(struct connections *connections, int socket)
{
	HOLD_LOCK(&connections->lock);
	struct connection *connection =
		map_ensure_id(&connections->by_socket, (uint64_t)socket, sizeof(*connection), NULL);
	*connection = (struct connection){ .socket = socket, .waiting_since = clock_monotonic() };
	enforce_limits(connections, socket);
}

void connections_remove(struct connections *connections, int socket)
{
	HOLD_LOCK(&connections->lock);
	struct connection *connection = map_find_id(&connections->by_socket, (uint64_t)socket);
	if (connection)
		map_remove(&connections->by_socket, connection);
}

void connections_note_working(struct connections *connections, int socket)
{
	HOLD_LOCK(&connections->lock);
	struct connection *connection = map_find_id(&connections->by_socket, (uint64_t)socket);
	if (connection) {
		connection->was_authorised = true;
		connection->is_working = true;
	}
}

void connections_note_waiting(struct connections *connections, int socket, size_t held)
{
	HOLD_LOCK(&connections->lock);
	struct connection *connection = map_find_id(&connections->by_socket, (uint64_t)socket);
	if (connection) {
		connection->is_working = false;
		connection->waiting_since = clock_monotonic();
		connection->held = held;
	}
	if (held > 0)
		enforce_limits(connections, socket);
}
