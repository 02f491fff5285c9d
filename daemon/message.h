/* Messages with descriptors, over SOCK_SEQPACKET sockets between the daemon's own processes. */
#pragma once

#include "common/buffer.h"

#define MESSAGE_PAYLOAD_MAX (32 << 10)
#define MESSAGE_FDS_MAX 6

/* A zeroed message is empty. It owns its descriptors. */
struct message {
	uint64_t type; /* of protocol.h */
	uint64_t id;
	uint64_t value;
	struct buffer payload;
	int fds[MESSAGE_FDS_MAX];
	size_t fd_count;
};

#define AUTO_MESSAGE CLEANUP(message_free)

void message_free(struct message *message);

/* Takes the descriptor, or with message_add_copy a duplicate. */
void message_add_fd(struct message *message, int fd);
int message_add_copy(struct message *message, int fd);
/* For the caller to close; -1 if the message has no such descriptor. */
int message_take_fd(struct message *message, size_t index);

/* For what is too large for a payload: appends the whole file that a descriptor refers to. */
int message_read_content(const struct message *message, size_t index, size_t limit,
			 struct buffer *content);

/* `flags` is 0 or MSG_DONTWAIT. Receiving gives -EPIPE once the other end has closed. */
int message_send(int channel, const struct message *message, int flags);
int message_receive(int channel, struct message *message, int flags);
/* -ETIMEDOUT if nothing comes within `timeout` microseconds. */
int message_await(int channel, struct message *message, int64_t timeout);

int message_channel_new(int ends[2]);

/* Texts in a payload. An empty text stands for NULL; the one read is for the caller to free. */
void payload_add_text(struct buffer *payload, const char *text);
bool payload_read_text(struct span *payload, char **text);
