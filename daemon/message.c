#include "daemon/message.h"

#include "common/io.h"
#include "common/system.h"

#include <assert.h>
#include <fcntl.h>

struct header {
	uint64_t type;
	uint64_t id;
	uint64_t value;
};

union control {
	struct cmsghdr alignment;
	char bytes[CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
};

void message_free(struct message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		close_fd(&message->fds[i]);
	buffer_free(&message->payload);
	*message = (struct message){ 0 };
}

void message_add_fd(struct message *message, int fd)
{
	assert(message->fd_count < MESSAGE_FDS_MAX);
	message->fds[message->fd_count++] = fd;
}

int message_add_copy(struct message *message, int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return -errno;
	message_add_fd(message, copy);
	return 0;
}

int message_take_fd(struct message *message, size_t index)
{
	return index < message->fd_count ? take_fd(&message->fds[index]) : -1;
}

int message_read_content(const struct message *message, size_t index, size_t limit,
			 struct buffer *content)
{
	if (index >= message->fd_count || lseek(message->fds[index], 0, SEEK_SET) < 0)
		return -EBADMSG;
	return io_read_all(message->fds[index], limit, content);
}

int message_send(int channel, const struct message *message, int flags)
{
	struct header header = { message->type, message->id, message->value };
	struct iovec parts[] = { { &header, sizeof(header) },
				 { message->payload.data, message->payload.size } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = ARRAY_LENGTH(parts) };
	union control control = { .bytes = { 0 } };
	size_t fds_size = message->fd_count * sizeof(int);

	if (message->payload.size > MESSAGE_PAYLOAD_MAX)
		return -EMSGSIZE;
	if (fds_size > 0) {
		packet.msg_control = &control;
		packet.msg_controllen = CMSG_SPACE(fds_size);
		control.alignment.cmsg_len = CMSG_LEN(fds_size);
		control.alignment.cmsg_level = SOL_SOCKET;
		control.alignment.cmsg_type = SCM_RIGHTS;
		memcpy(control.bytes + CMSG_LEN(0), message->fds, fds_size);
	}
	return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, flags | MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

static void collect_fds(struct msghdr *packet, struct message *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(packet); part; part = CMSG_NXTHDR(packet, part)) {
		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
			continue;
		struct span fds = span_of(CMSG_DATA(part), part->cmsg_len - CMSG_LEN(0));
		int fd;

		while (span_copy(&fds, &fd, sizeof(fd))) {
			if (message->fd_count < MESSAGE_FDS_MAX)
				message_add_fd(message, fd);
			else
				close(fd);
		}
	}
}

int message_receive(int channel, struct message *message, int flags)
{
	struct header header;
	char payload[MESSAGE_PAYLOAD_MAX];
	struct iovec parts[] = { { &header, sizeof(header) }, { payload, sizeof(payload) } };
	union control control;
	struct msghdr packet = { .msg_iov = parts,
				 .msg_iovlen = ARRAY_LENGTH(parts),
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };

	message_free(message);
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(channel, &packet, flags | MSG_CMSG_CLOEXEC));
	if (size < 0)
		return errno == ECONNRESET ? -EPIPE : -errno;
	collect_fds(&packet, message);
	if (size == 0)
		return -EPIPE;
	if ((size_t)size < sizeof(header) || (packet.msg_flags & MSG_TRUNC))
		return -EBADMSG;
	message->type = header.type;
	message->id = header.id;
	message->value = header.value;
	buffer_add(&message->payload, payload, (size_t)size - sizeof(header));
	return 0;
}

int message_await(int channel, struct message *message, int64_t timeout)
{
	int r = await_readable(channel, timeout);

	return r < 0 ? r : message_receive(channel, message, MSG_DONTWAIT);
}

int message_channel_new(int ends[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ? -errno : 0;
}

void payload_add_text(struct buffer *payload, const char *text)
{
	buffer_add_text(payload, text ? text : "");
	buffer_add_char(payload, '\0');
}

bool payload_read_text(struct span *payload, char **text)
{
	const char *found;

	if (!span_text(payload, &found))
		return false;
	free(*text);
	*text = *found ? xstrdup(found) : NULL;
	return true;
}
