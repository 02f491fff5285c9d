#include "daemon/worker/ask.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"
#include "daemon/worker/worker.h"
#include "process/file_source.h"
#include "store/read/build_files.h"

#define ASSEMBLY_TIMEOUT (2 * SECOND)
#define GROUP_TIMEOUT (5 * SECOND)
#define GROUP_ANSWER_LIFE (5 * SECOND)
#define GROUP_ANSWERS_KEPT 64

struct group_answer {
	uid_t uid;
	bool is_member;
	int64_t expires;
};

static pthread_mutex_t answers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct group_answer answers[GROUP_ANSWERS_KEPT];

/* The main thread drains, and must not wait for a stopped broker; its messages can be spared. */
void tell_broker(enum message_type type, uint64_t id, const char *text)
{
	AUTO_MESSAGE struct message message = { .type = type, .id = id };

	payload_add_text(&message.payload, text);
	message_send(WORKER_CHANNEL, &message, gettid() == getpid() ? MSG_DONTWAIT : 0);
}

int ask_for_errand(enum message_type type, uint64_t id)
{
	AUTO_MESSAGE struct message message = { .type = type, .id = id };
	int ends[2];
	int r = message_channel_new(ends);

	if (r < 0)
		return r;
	AUTO_CLOSE int ours = ends[0];
	message_add_fd(&message, ends[1]);
	r = message_send(WORKER_CHANNEL, &message, 0);
	return r < 0 ? r : take_fd(&ours);
}

bool ask_group_member(uid_t uid)
{
	struct group_answer *slot = &answers[uid % GROUP_ANSWERS_KEPT];

	pthread_mutex_lock(&answers_lock);
	struct group_answer known = *slot;
	pthread_mutex_unlock(&answers_lock);
	if (known.uid == uid && clock_monotonic() < known.expires)
		return known.is_member;

	AUTO_CLOSE int channel = ask_for_errand(MESSAGE_CHECK_GROUP, uid);
	AUTO_MESSAGE struct message answer = { 0 };
	if (channel < 0 || message_await(channel, &answer, GROUP_TIMEOUT) < 0)
		return false;

	known = (struct group_answer){ uid, answer.id == 0, clock_monotonic() + GROUP_ANSWER_LIFE };
	HOLD_LOCK(&answers_lock);
	*slot = known;
	return known.is_member;
}

int take_answered_file(struct message *answer, struct error *error)
{
	if (answer->id != 0)
		return error_set(error, answer->id < 4096 ? -(int)answer->id : -EIO, "%s",
				 buffer_text(&answer->payload));
	if (answer->fd_count == 0)
		return error_set(error, -EMFILE, "the daemon has run out of descriptors");
	return message_take_fd(answer, 0);
}

int ask_for_assembly(const struct file_place *place, struct error *error)
{
	AUTO_MESSAGE struct message question = { .type = MESSAGE_OPEN_FILE, .id = FILE_ASSEMBLY };
	AUTO_MESSAGE struct message answer = { 0 };
	AUTO_CLOSE int channel = ask_for_errand(MESSAGE_SERVE_ASSEMBLY, (uint64_t)place->pid);

	payload_add_text(&question.payload, place->path);

	int r = channel < 0 ? channel : message_send(channel, &question, 0);
	if (r == 0)
		r = message_await(channel, &answer, ASSEMBLY_TIMEOUT);
	if (r < 0)
		return error_set(error, r,
				 "the daemon got no answer when it asked for the file: %s",
				 strerror(-r));
	return take_answered_file(&answer, error);
}
