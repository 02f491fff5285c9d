#include "cli/lsp/asker.h"

#include "cli/client.h"
#include "common/hash.h"
#include "common/io.h"

#include <fcntl.h>
#include <pthread.h>

struct asker {
	struct client client;
	pthread_t thread;
	int questions[2]; /* these two pipes carry pointers */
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
	struct asker *asker = context;

	for (struct question *question; (question = read_question(asker->questions[0]));) {
		answer_question(asker, question);
		write_question(asker->answers[1], question);
	}
	return NULL;
}

int asker_start(const char *db, const char *url, struct asker **asker, struct error *error)
{
	AUTO_FREE struct asker *made = xcalloc(1, sizeof(*made));

	made->client = (struct client){ .db = db, .url = url };
	if (pipe2(made->questions, O_CLOEXEC) < 0 || pipe2(made->answers, O_CLOEXEC) < 0 ||
	    fcntl(made->answers[0], F_SETFL, O_NONBLOCK) < 0)
		return error_errno(error, "cannot make a pipe");
	errno = pthread_create(&made->thread, NULL, answer_questions, made);
	if (errno)
		return error_errno(error, "cannot start a thread");
	*asker = TAKE(made);
	return 0;
}

void asker_submit(struct asker *asker, struct question *question)
{
	write_question(asker->questions[1], question);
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
	write_question(asker->questions[1], NULL);
	pthread_join(asker->thread, NULL);
	client_close(&asker->client);
	for (int end = 0; end < 2; end++) {
		close(asker->questions[end]);
		close(asker->answers[end]);
	}
	free(asker);
}
