#include "web/peer.h"

#include "common/system.h"
#include "web/server.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>

#define LOOPBACK_NETWORK 127

/* A listener on [::] sees IPv4 peers as ::ffff:a.b.c.d. */
static union socket_address unmapped(union socket_address address)
{
	union socket_address plain = { 0 };

	if (address.any.sa_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr))
		return address;
	plain.v4.sin_family = AF_INET;
	plain.v4.sin_port = address.v6.sin6_port;
	plain.v4.sin_addr.s_addr = address.v6.sin6_addr.s6_addr32[3];
	return plain;
}

bool address_parse_host(char *host, uint16_t port, union socket_address *address)
{
	size_t length = strlen(host);

	*address = (union socket_address){ 0 };
	if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		address->v6.sin6_family = AF_INET6;
		address->v6.sin6_port = htons(port);
		return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
	}
	address->v4.sin_family = AF_INET;
	address->v4.sin_port = htons(port);
	return inet_pton(AF_INET, strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host,
			 &address->v4.sin_addr) == 1;
}

bool address_is_loopback(const union socket_address *address)
{
	union socket_address plain = unmapped(*address);

	if (plain.any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&plain.v6.sin6_addr);
	return plain.any.sa_family == AF_INET &&
	       ntohl(plain.v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK;
}

bool peer_is_loopback(int connection)
{
	union socket_address peer = { 0 };
	socklen_t size = sizeof(peer);

	return getpeername(connection, &peer.any, &size) == 0 && address_is_loopback(&peer);
}

int web_open_peer_lookup(void)
{
	int netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	return netlink < 0 ? -errno : netlink;
}

static void copy_end(const union socket_address *end, __be32 host[4], __be16 *port)
{
	if (end->any.sa_family == AF_INET6) {
		memcpy(host, &end->v6.sin6_addr, sizeof(end->v6.sin6_addr));
		*port = end->v6.sin6_port;
	} else {
		host[0] = end->v4.sin_addr.s_addr;
		*port = end->v4.sin_port;
	}
}

/* Describes the peer's own socket, whose source is our destination. */
static int describe_peer_socket(int connection, struct inet_diag_req_v2 *wanted)
{
	union socket_address peer = { 0 };
	union socket_address local = { 0 };
	socklen_t peer_size = sizeof(peer);
	socklen_t local_size = sizeof(local);

	if (getpeername(connection, &peer.any, &peer_size) < 0 ||
	    getsockname(connection, &local.any, &local_size) < 0)
		return -errno;
	peer = unmapped(peer);
	local = unmapped(local);
	wanted->sdiag_family = (uint8_t)peer.any.sa_family;
	wanted->sdiag_protocol = IPPROTO_TCP;
	wanted->idiag_states = UINT32_MAX;
	wanted->id.idiag_cookie[0] = INET_DIAG_NOCOOKIE;
	wanted->id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
	copy_end(&peer, wanted->id.idiag_src, &wanted->id.idiag_sport);
	copy_end(&local, wanted->id.idiag_dst, &wanted->id.idiag_dport);
	return 0;
}

struct diag_request {
	struct nlmsghdr header;
	struct inet_diag_req_v2 body;
};

struct diag_reply {
	struct nlmsghdr header;
	union {
		struct inet_diag_msg socket;
		struct nlmsgerr failure;
	};
};

/* The kernel has replied by the time that send returns, so nothing here waits. */
static int ask_kernel(int netlink, const struct diag_request *request, struct diag_reply *reply)
{
	if (send(netlink, request, sizeof(*request), MSG_DONTWAIT) < 0)
		return -errno;
	for (;;) {
		struct sockaddr_nl sender = { 0 };
		socklen_t sender_size = sizeof(sender);
		ssize_t size = recvfrom(netlink, reply, sizeof(*reply), MSG_DONTWAIT,
					(struct sockaddr *)&sender, &sender_size);

		if (size < 0)
			return -errno;
		if (sender.nl_pid != 0 || reply->header.nlmsg_seq != request->header.nlmsg_seq)
			continue;
		if (reply->header.nlmsg_type == NLMSG_ERROR && reply->failure.error < 0)
			return reply->failure.error;
		if (reply->header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
		    (size_t)size < sizeof(*reply))
			return -EBADMSG;
		return 0;
	}
}

int peer_find_user(struct peer_lookup *lookup, int connection, uid_t *user)
{
	struct diag_request request = {
		.header.nlmsg_len = sizeof(request),
		.header.nlmsg_type = SOCK_DIAG_BY_FAMILY,
		.header.nlmsg_flags = NLM_F_REQUEST,
	};
	struct diag_reply reply = { 0 };
	int result = describe_peer_socket(connection, &request.body);

	if (result < 0)
		return result;
	HOLD_LOCK(&lookup->lock);
	request.header.nlmsg_seq = ++lookup->sequence;
	result = ask_kernel(lookup->netlink, &request, &reply);
	if (result < 0)
		return result;

	/*
	 * A socket that its owner has closed has no inode, and is reported as root's. When the
	 * connection is gone altogether, the kernel offers any listener on the peer's port.
	 */
	if (reply.socket.idiag_inode == 0 || reply.socket.idiag_state == TCP_LISTEN ||
	    reply.socket.id.idiag_dport != request.body.id.idiag_dport)
		return -ENOTCONN;
	*user = reply.socket.idiag_uid;
	return 0;
}
