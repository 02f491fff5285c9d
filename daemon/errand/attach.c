#include "daemon/errand/errands.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"
#include "common/utf.h"
#include "process/diagnostics.h"
#include "process/identify.h"

#include <sys/inotify.h>

/* The runtime allocates it only as far as it is needed: a JIT storm fills 3 MB between flushes. */
#define TRACE_BUFFER_MB 32
#define ANSWER_TIMEOUT (3 * SECOND)
#define VERSION_LENGTH_MAX 48

struct attempt {
	const struct attach_errand *errand;
	int channel;
	struct process_view view;
	struct process_facts facts;
	struct target_access access; /* borrows from the others */
	int64_t deadline;
	struct buffer reply_bytes;
	struct ipc_reply reply;
	struct error error;
};

static void report_facts(const struct attempt *attempt)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_IDENTIFIED };

	process_facts_encode(&attempt->facts, &message.payload);
	message_send(attempt->channel, &message, 0);
}

static void report_failure(const struct attempt *attempt, enum attach_failure failure)
{
	AUTO_MESSAGE struct message message = { .type = MESSAGE_NOT_ATTACHED, .id = failure };

	payload_add_text(&message.payload, attempt->error.text);
	message_send(attempt->channel, &message, 0);
}

/* The service's next process will most likely put its socket in the same folder. */
static void watch_folder(const struct attempt *attempt)
{
	AUTO_FREE char *folder = diagnostics_folder(&attempt->view);
	AUTO_CLOSE int fd = locate_in_root(attempt->view.root, folder);
	AUTO_FREE char *path = path_of_fd(fd);
	int watch = inotify_add_watch(attempt->errand->inotify, path, IN_CREATE | IN_ONLYDIR);
	struct message message = { .type = MESSAGE_FOLDER_WATCHED, .id = (uint64_t)watch };

	if (watch >= 0)
		message_send(attempt->channel, &message, 0);
}

/* Returns the connection, after its one command. */
static int ask(struct attempt *attempt, const struct buffer *request)
{
	AUTO_CLOSE int fd = errand_connect(&attempt->access, attempt->channel, &attempt->error);

	if (fd < 0)
		return fd;
	int r = diagnostics_exchange(fd, buffer_span(request), attempt->deadline,
				     &attempt->reply_bytes, &attempt->reply, &attempt->error);
	return r < 0 ? r : take_fd(&fd);
}

/* It also shows that the process answers: one that is stopped is never asked to trace. */
static int learn_runtime(struct attempt *attempt)
{
	AUTO_BUFFER struct buffer request = { 0 };
	AUTO_BUFFER struct buffer version = { 0 };
	struct ipc_process_info info;

	ipc_request_process_info(&request);
	AUTO_CLOSE int fd = ask(attempt, &request);
	if (fd < 0)
		return fd;
	if (attempt->reply.hresult != 0 || !ipc_reply_process_info(&attempt->reply, &info))
		return 0;

	buffer_add_utf16(&version, info.runtime_version);
	size_t length = strspn(buffer_text(&version), "0123456789.-abcdefghijklmnopqrstuvwxyz");
	if (length > 0 && length <= VERSION_LENGTH_MAX) {
		attempt->facts.runtime = xstrndup(buffer_text(&version), length);
		report_facts(attempt);
	}
	return 0;
}

static enum ipc_collect_version newest_request(const char *runtime)
{
	long major = runtime ? strtol(runtime, NULL, 10) : 0;

	if (major == 0 || major >= 10)
		return IPC_COLLECT_5;
	return major == 9 ? IPC_COLLECT_4 : IPC_COLLECT_2;
}

/* Runtimes differ in how they refuse a request that they do not know, so any refusal counts. */
static int start_trace(struct attempt *attempt, uint64_t *session)
{
	for (int version = newest_request(attempt->facts.runtime); version < IPC_COLLECT_VERSIONS;
	     version++) {
		AUTO_BUFFER struct buffer request = { 0 };

		ipc_request_inlining(&request, version, TRACE_BUFFER_MB);
		AUTO_CLOSE int fd = ask(attempt, &request);
		if (fd < 0)
			return fd;
		if (attempt->reply.hresult == 0 && ipc_reply_session_id(&attempt->reply, session))
			return take_fd(&fd);
	}
	uint32_t code = attempt->reply.hresult;
	return error_set(&attempt->error, -EPROTO, "the runtime refused to trace: %s (0x%08x); %s",
			 ipc_error_text(code), code,
			 code == IPC_ERROR_FAILED ? "other tools may hold all its 64 trace sessions"
						  : ".NET 6 or later is needed");
}

static int report_success(struct attempt *attempt, int stream, uint64_t session)
{
	struct process_view *view = &attempt->view;
	AUTO_MESSAGE struct message message = { .type = MESSAGE_ATTACHED, .id = session };
	AUTO_BUFFER struct buffer maps = { 0 };

	message_add_fd(&message, stream);
	/* At once: what is mapped from now on is in the stream, and does not make us late. */
	int r = process_maps_read(view->maps, view->root_path, &maps);
	if (r == 0)
		r = message_add_content(&message, buffer_span(&maps));
	if (r < 0)
		return error_set(&attempt->error, r, "cannot read its mapped files: %s",
				 strerror(-r));
	message_add_fd(&message, take_fd(&view->root));
	message_add_fd(&message, take_fd(&view->mounts));
	message_add_fd(&message, take_fd(&view->maps));

	/* A runtime that waits to be resumed has not started its finalizer thread. */
	bool suspended = maps.size > 0 && !procfs_has_thread(view->pid, ".NET Finalizer");
	buffer_add_char(&message.payload, suspended);
	buffer_add_u64(&message.payload, view->executable_status.st_dev);
	buffer_add_u64(&message.payload, view->executable_status.st_ino);
	payload_add_text(&message.payload, view->root_path);
	payload_add_text(&message.payload, attempt->access.socket_path);
	return message_send(attempt->channel, &message, 0);
}

static enum attach_failure explain(struct attempt *attempt, int code)
{
	if (code != -ENOENT && code != -ECONNREFUSED)
		return ATTACH_FAILED;
	return diagnostics_explain_absence(&attempt->view, &attempt->error) ? ATTACH_IMPOSSIBLE
									    : ATTACH_FAILED;
}

static void attach(struct attempt *attempt)
{
	const struct attach_errand *errand = attempt->errand;
	AUTO_FREE char *path = diagnostics_socket_path(&attempt->view, errand->status->inner_pid);
	uint64_t session = 0;

	attempt->deadline = clock_monotonic() + ANSWER_TIMEOUT;
	attempt->access = (struct target_access){
		.pid = errand->pid,
		.status = *errand->status,
		.root = attempt->view.root,
		.socket_path = path,
	};
	watch_folder(attempt);
	int r = learn_runtime(attempt);
	if (r >= 0)
		r = start_trace(attempt, &session);
	if (r >= 0)
		r = report_success(attempt, r, session);
	if (r < 0)
		report_failure(attempt, explain(attempt, r));
	attempt->access.socket_path = NULL;
}

void errand_attach(const struct attach_errand *errand, int channel)
{
	struct attempt attempt = { .errand = errand, .channel = channel };
	const struct credentials *credentials = &errand->status->credentials;

	/* The one step that needs the broker's capabilities. Nothing is parsed before they go. */
	if (process_view_open(&attempt.view, errand->pid, errand->start) < 0) {
		error_format(&attempt.error, "it is exiting, or shows no command line");
		report_failure(&attempt, ATTACH_GONE);
		return;
	}
	bool is_that_user = assume_credentials(credentials) == 0;
	if (!is_that_user) {
		close_fd(&attempt.view.root);
		if (drop_capabilities() < 0)
			return;
	}

	identify_process(&attempt.view, credentials->uid, &attempt.facts);
	report_facts(&attempt);
	if (!selection_takes(errand->selection, errand->pid, attempt.facts.service, &attempt.error))
		report_failure(&attempt, ATTACH_EXCLUDED);
	else if (process_view_check_access(&attempt.view, credentials->uid, &attempt.error) < 0)
		report_failure(&attempt, ATTACH_IMPOSSIBLE);
	else
		attach(&attempt);
}
