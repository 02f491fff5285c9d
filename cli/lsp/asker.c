#include "cli/lsp/asker.h"

#include "cli/client.h"
#include "common/hash.h"
#include "common/io.h"

#include <fcntl.h>
#include <pthread.h>

/* A daemon that hangs must not hold up the queries to the database of analyze. */
enum {
	OWN_SOURCE,
	OTHER_DATABASES,
	LANES
};

struct lane {
	struct asker *asker;
	pthread_t thread;
	int questions[2];
};

/* The pipes carry pointers. */
struct asker {
	struct client client;
	struct lane lanes[LANES];
	int answers[2];
};

static void read_answer(const struct answer *answer, struct question *question)
{
	question->status = (int)answer->status;
	question->hash = hash_fast(buffer_text(&answer->body), answer->body.size);
	if (answer->status == 200 && question->hash == question->known_hash)
		return;

	AUTO_JSON json_t *reply =
		json_loadb(buffer_text(&answer->body), answer->body.size, 0, NULL);
	const char *refusal = member_text(json_object_get(reply, "error"), "message", NULL);

	if (answer->status == 200 && json_is_object(reply))
		question->reply = TAKE(reply);
	else if (refusal)
		error_format(&question->error, "%s", refusal);
	else
		question->status = error_set(&question->error, -EBADMSG,
					     "the reply, with HTTP status %u, is not inlinewatch's",
					     answer->status);
}

static void answer_question(struct asker *asker, struct question *question)
{
	struct client other = { .db = question->db };
	struct client *client = question->db ? &other : &asker->client;
	const struct query query = { route_named(question->route), question->id,
				     .arguments = &question->arguments };
	AUTO_ANSWER struct answer answer = { 0 };

	question->status = client_run_quietly(client, &query, &answer, &question->error);
	if (question->status == 0)
		read_answer(&answer, question);
	/* The file may be replaced or upgraded while the editor is open. */
	if (client->db)
		client_close(client);
}

static struct question *read_question(int pipe)
{
	void *question;
	ssize_t size = TEMP_FAILURE_RETRY(read(pipe, (void *)&question, sizeof(question)));

	return size == sizeof(question) ? question : NULL;
}

static void write_question(int pipe, void *question)
{
	io_write_all(pipe, span_of((const void *)&question, sizeof(question)));
}

static void *answer_questions(void *context)
{
	struct lane *lane = context;

	for (struct question *question; (question = read_question(lane->questions[0]));) {
		answer_question(lane->asker, question);
		write_question(lane->asker->answers[1], question);
	}
	return NULL;
}

static int start_lane(struct asker *asker, struct lane *lane, struct error *error)
{
	lane->asker = asker;
	if (pipe2(lane->questions, O_CLOEXEC) < 0)
		return error_errno(error, "cannot make a pipe");
	errno = pthread_create(&lane->thread, NULL, answer_questions, lane);
	return errno ? error_errno(error, "cannot start a thread") : 0;
}

static void stop_lane(struct lane *lane)
{
	write_question(lane->questions[1], NULL);
	pthread_join(lane->thread, NULL);
	close(lane->questions[1]);
	close(lane->questions[0]);
}

int asker_start(const char *db, const char *url, struct asker **asker, struct error *error)
{
	AUTO_FREE struct asker *made = xcalloc(1, sizeof(*made));

	made->client = (struct client){ .db = db, .url = url };
	if (pipe2(made->answers, O_CLOEXEC) < 0 || fcntl(made->answers[0], F_SETFL, O_NONBLOCK) < 0)
		return error_errno(error, "cannot make a pipe");
	if (start_lane(made, &made->lanes[OWN_SOURCE], error) < 0)
		return -EIO;
	if (start_lane(made, &made->lanes[OTHER_DATABASES], error) < 0) {
		stop_lane(&made->lanes[OWN_SOURCE]);
		return -EIO;
	}
	*asker = TAKE(made);
	return 0;
}

void asker_submit(struct asker *asker, struct question *question)
{
	write_question(asker->lanes[question->db ? OTHER_DATABASES : OWN_SOURCE].questions[1],
		       question);
}

int asker_descriptor(const struct asker *asker)
{
	return asker->answers[0];
}

struct question *asker_collect(struct asker *asker)
{
	return read_question(asker->answers[0]);
}

void asker_stop(struct asker *asker)
{
	for (int i = 0; i < LANES; i++)
		stop_lane(&asker->lanes[i]);
	client_close(&asker->client);
	close(asker->answers[0]);
	close(asker->answers[1]);
	free(asker);
}
