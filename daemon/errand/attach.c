/* The errands that begin and end a trace. */
#include "daemon/errand/errands.h"

#include "common/io.h"
#include "common/system.h"
#include "daemon/errand/contact.h"
#include "process/diagnostics.h"
#include "process/identify.h"

#include <sys/inotify.h>

/* The runtime allocates it only as far as it is needed: a JIT storm fills 3 MB between flushes. */
#define TRACE_BUFFER_MB 32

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

/* A user's own daemon is not meant to reach those of others, unlike a sidecar or root's. */
static bool is_of_a_stranger(const struct contact *contact)
{
	const struct rights *daemon = &contact->view->opener;

	return daemon->uid != 0 && (daemon->missing & CAPABILITY(SETUID)) &&
	       !contact->facts.namespace;
}

/*
 * A process whose environment is closed to us may name a service there that is included. So that
 * its program is not included is no cause to keep quiet about the missing right.
 */
static bool is_left_out(struct contact *contact, const struct selection *selection)
{
	if (contact->facts.service)
		return !selection_takes(selection, &contact->facts, &contact->error);

	AUTO_FREE char *service = identify_default_service(contact->view);
	struct process_facts presumed = contact->facts;

	presumed.service = service;
	if (selection_excludes(selection, &presumed, &contact->error))
		return true;
	if (!is_of_a_stranger(contact) || selection_takes(selection, &presumed, NULL))
		return false;
	process_view_check_access(contact->view, &contact->error);
	error_prefix(&contact->error,
		     "its program \"%s\" is not included, and could not be watched", service);
	return true;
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
	if (is_left_out(&contact, selection))
		give_up(&contact, ATTACH_EXCLUDED);
	if (process_view_check_access(view, &contact.error) < 0)
		give_up(&contact, ATTACH_IMPOSSIBLE);

	diagnostics_locate(view);
	watch_folder(&contact, inotify);
	int r = contact_prepare_tracer(&contact, ipc_inlining_session(TRACE_BUFFER_MB));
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

	if (assume_credentials(&view->status.credentials) < 0 ||
	    contact_prepare_tracer(&contact, ipc_inlining_session(TRACE_BUFFER_MB)) < 0)
		_exit(EXIT_FAILURE);
	contact.tracer.data = must_drain ? discard : NULL;
	tracer_adopt(&contact.tracer, stream, runtime_session);
	tracer_stop(&contact.tracer);
	tracer_run_until(&contact.tracer, TRACER_ENDED);
	_exit(EXIT_SUCCESS);
}
