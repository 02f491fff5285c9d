#include "daemon/errand/contact.h"

#include "common/clock.h"
#include "common/io.h"
#include "process/diagnostics.h"

#define ANSWER_TIMEOUT (3 * SECOND)
#define CONNECT_PATIENCE (500 * MILLISECOND)
#define CONNECT_PAUSE_MAX (20 * MILLISECOND)

static int borrow_from_port(const struct contact *contact)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_PORT_CONNECTION };

	if (message_send(contact->broker, &message, 0) < 0 ||
	    message_receive(contact->broker, &message, 0) < 0 || message.fd_count == 0 ||
	    diagnostics_check_peer(contact->view, message.fds[0], NULL) < 0)
		return -1;
	return message_take_fd(&message, 0);
}

/* -EACCES unless the socket is one that the process made before it dropped root. */
static int borrow_from_owner(const struct contact *contact)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_SOCKET_CONNECTION };
	int file = locate_in_root(contact->view->root, contact->view->socket_path);
	int ends[2];

	if (file < 0)
		return -EACCES;
	message_add_fd(&message, file);
	if (message_channel_new(ends) < 0)
		return -EACCES;
	AUTO_CLOSE int ours = ends[0];
	message_add_fd(&message, ends[1]);
	/* Receiving first empties the message, and so closes our copy of the other end. */
	if (message_send(contact->broker, &message, 0) < 0 ||
	    message_receive(ours, &message, 0) < 0 || message.fd_count == 0)
		return -EACCES;
	return message_take_fd(&message, 0);
}

static int connect_to_socket(const struct contact *contact, struct error *error)
{
	int r = diagnostics_connect(contact->view, error);

	return r == -EACCES ? borrow_from_owner(contact) : r;
}

/*
 * To its socket, or else from the broker's diagnostic port. It waits briefly, as a runtime names
 * its threads a moment before it listens, and comes back to the port only after each command.
 */
static int connect_to_runtime(void *context, struct error *error)
{
	const struct contact *contact = context;
	int64_t give_up = clock_monotonic() + CONNECT_PATIENCE;
	int64_t pause = MILLISECOND / 4;
	int r = -ENOENT;

	for (;;) {
		/* A socket that is there and is not this process's is left alone from then on. */
		if (r == -ENOENT)
			r = connect_to_socket(contact, error);
		if (r >= 0)
			return r;
		int borrowed = borrow_from_port(contact);
		if (borrowed >= 0)
			return borrowed;
		if (clock_monotonic() > give_up)
			return r;
		usleep((useconds_t)pause);
		if (pause < CONNECT_PAUSE_MAX)
			pause += pause / 2;
	}
}

int contact_prepare_tracer(struct contact *contact, struct ipc_session session)
{
	contact->tracer = (struct tracer){
		.session = session,
		.answer_timeout = ANSWER_TIMEOUT,
		.error = &contact->error,
		.connect = connect_to_runtime,
		.context = contact,
	};
	return loop_open(&contact->tracer.event, NULL, NULL, NULL, &contact->error);
}
