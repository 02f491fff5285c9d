/* The errands that begin and end a trace. */
#include "daemon/errand/errands.h"

#include "common/clock.h"
#include "common/io.h"
#include "process/diagnostics.h"
#include "process/identify.h"
#include "process/tracer.h"

#include <sys/inotify.h>

/* The runtime allocates it only as far as it is needed: a JIT storm fills 3 MB between flushes. */
#define TRACE_BUFFER_MB 32
#define ANSWER_TIMEOUT (3 * SECOND)
#define CONNECT_PATIENCE (500 * MILLISECOND)
#define CONNECT_PAUSE_MAX (20 * MILLISECOND)

struct contact {
	struct process_view *view;
	int broker;
	struct process_facts facts;
	struct tracer tracer;
	struct error error;
};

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

static int prepare_tracer(struct contact *contact)
{
	contact->tracer = (struct tracer){
		.session = ipc_inlining_session(TRACE_BUFFER_MB),
		.answer_timeout = ANSWER_TIMEOUT,
		.error = &contact->error,
		.connect = connect_to_runtime,
		.context = contact,
	};
	return loop_open(&contact->tracer.event, NULL, NULL, NULL, &contact->error);
}

static void report_facts(const struct contact *contact)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_IDENTIFIED };

	process_facts_encode(&contact->facts, &message.payload);
	message_send(contact->broker, &message, 0);
}

static _Noreturn void give_up(const struct contact *contact, enum attach_failure failure)
{
	struct message message = { .type = MESSAGE_NOT_ATTACHED, .id = failure };

	payload_add_text(&message.payload, contact->error.text);
	message_send(contact->broker, &message, 0);
	_exit(EXIT_FAILURE);
}

/* The service's next process will most likely put its socket in the same folder. */
static void watch_folder(const struct contact *contact, int inotify)
{
	AUTO_FREE char *folder = diagnostics_folder(contact->view);
	AUTO_CLOSE int fd = locate_in_root(contact->view->root, folder);
	AUTO_FREE char *path = path_of_fd(fd);
	int watch = inotify_add_watch(inotify, path, IN_CREATE | IN_ONLYDIR);
	struct message message = { .type = MESSAGE_FOLDER_WATCHED, .id = (uint64_t)watch };

	if (watch >= 0)
		message_send(contact->broker, &message, 0);
}

static int begin_trace(struct contact *contact)
{
	struct tracer *tracer = &contact->tracer;

	tracer_start(tracer);
	tracer_run_until(tracer, TRACER_COLLECTING);
	contact->facts.runtime = tracer->runtime;
	report_facts(contact);
	tracer_run_until(tracer, TRACER_STREAMING);
	return tracer->failure;
}

static int report_success(struct contact *contact)
{
	struct message message = { .type = MESSAGE_ATTACHED, .id = contact->tracer.session_id };
	AUTO_BUFFER struct buffer maps = { 0 };

	/* At once: what is mapped from now on is in the stream, and does not make us late. */
	int r = process_view_read_maps(contact->view, &maps);
	int first_maps = r < 0 ? r : io_file_in_memory(buffer_span(&maps));
	if (first_maps < 0)
		return error_set(&contact->error, first_maps, "cannot read its mapped files: %s",
				 strerror(-first_maps));
	/* A runtime that waits to be resumed has not started its finalizer thread. */
	message.value = maps.size > 0 && !procfs_has_thread(contact->view->pid, ".NET Finalizer");
	message_add_fd(&message, contact->tracer.stream);
	message_add_fd(&message, first_maps);
	process_view_encode(contact->view, &message);
	return message_send(contact->broker, &message, 0);
}

void errand_attach(struct process_view *view, const struct selection *selection, int inotify,
		   int broker)
{
	struct contact contact = { .view = view, .broker = broker };

	/* The one step that needs the broker's capabilities. Nothing is parsed before they go. */
	if (process_view_open(view) < 0) {
		error_format(&contact.error, "it is exiting, or shows no command line");
		give_up(&contact, ATTACH_GONE);
	}
	if (assume_credentials(&view->status.credentials) < 0) {
		close_fd(&view->root);
		if (drop_capabilities() < 0)
			_exit(EXIT_FAILURE);
	}

	identify_process(view, &contact.facts);
	report_facts(&contact);
	if (!selection_takes(selection, view->pid, contact.facts.service, &contact.error))
		give_up(&contact, ATTACH_EXCLUDED);
	if (process_view_check_access(view, &contact.error) < 0)
		give_up(&contact, ATTACH_IMPOSSIBLE);

	diagnostics_locate(view);
	watch_folder(&contact, inotify);
	int r = prepare_tracer(&contact);
	if (r == 0)
		r = begin_trace(&contact);
	if (r == -ENOENT && diagnostics_explain_absence(view, &contact.error))
		give_up(&contact, ATTACH_IMPOSSIBLE);
	if (r < 0 || report_success(&contact) < 0)
		give_up(&contact, ATTACH_FAILED);
	_exit(EXIT_SUCCESS);
}

static bool discard(void *context, struct span bytes)
{
	(void)context;
	(void)bytes;
	return true;
}

/* The broker keeps the time. */
void errand_detach(struct process_view *view, int stream, uint64_t runtime_session, bool must_drain,
		   int broker)
{
	struct contact contact = { .view = view, .broker = broker };

	if (assume_credentials(&view->status.credentials) < 0 || prepare_tracer(&contact) < 0)
		_exit(EXIT_FAILURE);
	contact.tracer.data = must_drain ? discard : NULL;
	tracer_adopt(&contact.tracer, stream, runtime_session);
	tracer_stop(&contact.tracer);
	tracer_run_until(&contact.tracer, TRACER_ENDED);
	_exit(EXIT_SUCCESS);
}
