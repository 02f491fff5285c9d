#include "daemon/worker/remote_files.h"

#include "common/clock.h"
#include "common/io.h"
#include "daemon/worker/ask.h"

#include <limits.h>
#include <sys/socket.h>

/* Its events wait meanwhile, so a process whose files hang is not asked again soon. */
#define ANSWER_TIMEOUT (4 * SECOND)
#define HUNG_PAUSE_MIN (15 * SECOND)
#define HUNG_PAUSE_MAX HOUR
#define LISTING_SIZE_MAX (32 << 20)
/* An errand leaves when it is idle or old, perhaps just as we ask. */
#define ATTEMPTS 3

static int exchange(struct remote_files *files, const struct message *question,
		    struct message *answer)
{
	int r = -EPIPE;

	for (int i = 0; i < ATTEMPTS && (r == -EPIPE || r == -ECONNRESET); i++) {
		if (files->errand < 0)
			files->errand = ask_for_errand(MESSAGE_SERVE_FILES, files->session);
		if (files->errand < 0)
			return files->errand;
		r = message_send(files->errand, question, 0);
		if (r == 0)
			r = files->await_answer(files, files->errand, ANSWER_TIMEOUT);
		if (r == 0)
			r = message_receive(files->errand, answer, MSG_DONTWAIT);
		if (r < 0)
			close_fd(&files->errand);
	}
	return r;
}

/* Returns the answer's descriptor. */
static int ask(struct remote_files *files, enum message_type type,
	       const struct file_request *request, struct error *error)
{
	AUTO_MESSAGE struct message question = { .type = type, .id = request->kind };
	AUTO_MESSAGE struct message answer = { 0 };
	bool is_hung = clock_monotonic() < files->hung_until;

	if (strlen(request->path) >= PATH_MAX)
		return error_set(error, -ENAMETOOLONG, "%s", strerror(ENAMETOOLONG));
	payload_add_text(&question.payload, request->path);
	buffer_add(&question.payload, request->checksum.data, request->checksum.size);

	int r = is_hung ? -ETIMEDOUT : exchange(files, &question, &answer);
	if (r == -ETIMEDOUT && !is_hung) {
		files->hung_until = clock_monotonic() + files->hung_pause;
		if (files->hung_pause < HUNG_PAUSE_MAX)
			files->hung_pause *= 4;
	}
	if (r == -ETIMEDOUT)
		return error_set(error, r, "one of the process's file systems does not answer");
	if (r < 0)
		return error_set(error, r, "cannot ask for the file: %s", strerror(-r));
	return take_answered_file(&answer, error);
}

static int open_file(struct file_source *source, const struct file_request *request,
		     struct error *error)
{
	return ask((struct remote_files *)source, MESSAGE_OPEN_FILE, request, error);
}

static int list_assemblies(struct file_source *source, const char *folder, struct text_list *names,
			   struct error *error)
{
	const struct file_request request = { .path = folder };
	AUTO_CLOSE int fd =
		ask((struct remote_files *)source, MESSAGE_LIST_ASSEMBLIES, &request, error);
	AUTO_BUFFER struct buffer listing = { 0 };

	if (fd < 0)
		return fd;
	int r = io_read_all(fd, LISTING_SIZE_MAX, &listing);
	if (r < 0)
		return error_set(error, r, "%s", strerror(-r));
	struct span rest = buffer_span(&listing);
	for (const char *name; span_text(&rest, &name);)
		text_list_add(names, name);
	return 0;
}

static int read_maps(struct file_source *source, struct buffer *maps, struct error *error)
{
	struct remote_files *files = (struct remote_files *)source;
	const struct file_request request = { .path = "" };
	AUTO_CLOSE int fd =
		files->is_starting ? -1 : ask(files, MESSAGE_READ_MAPS, &request, error);
	size_t before = maps->size;

	if (fd >= 0 && io_read_all(fd, MAPS_SIZE_MAX, maps) == 0 && maps->size > before)
		return 0;
	buffer_truncate(maps, before);
	buffer_add_text(maps, buffer_text(&files->first_maps));
	return 0;
}

void remote_files_init(struct remote_files *files, uint64_t session)
{
	*files = (struct remote_files){
		.source = { open_file, list_assemblies, read_maps },
		.session = session,
		.errand = -1,
		.hung_pause = HUNG_PAUSE_MIN,
	};
}

void remote_files_release(struct remote_files *files)
{
	close_fd(&files->errand);
	buffer_free(&files->first_maps);
	tell_broker(MESSAGE_RELEASED, files->session, NULL);
}
