/*
 * The input is what an editor sends, a NUL, and the JSON that a daemon gives to every query. It is
 * served as it is, and again with each line framed as a message. No query or program is run.
 */
#include "cli/lsp/server.h"
#include "common/clock.h"

#define ROUNDS 4

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct asker {
	struct span reply;
	struct question *questions[ASKER_QUESTIONS_MAX];
	size_t count;
};

void asker_submit(struct asker *asker, struct question *question)
{
	asker->questions[asker->count++] = question;
}

struct question *asker_collect(struct asker *asker)
{
	if (asker->count == 0)
		return NULL;

	struct question *question = asker->questions[--asker->count];
	question->reply = json_loadb((const char *)asker->reply.data, asker->reply.size, 0, NULL);
	question->status = question->reply ? 200 : 404;
	return question;
}

int analyzer_start(struct analyzer *analyzer, const char *folder, const char *only,
		   struct error *error)
{
	(void)analyzer;
	return error_set(error, -ENOTSUP, "%s %s", folder, only ?: "");
}

void analyzer_cancel(struct analyzer *analyzer)
{
	(void)analyzer;
}

struct analyzer_news analyzer_advance(struct analyzer *analyzer)
{
	(void)analyzer;
	return (struct analyzer_news){ ANALYZER_IDLE, NULL, -1 };
}

const char *analyzer_database(const struct analyzer *analyzer)
{
	(void)analyzer;
	return NULL;
}

/* All that the server sends must be a message that it would take. */
static void check_output(struct buffer *output)
{
	struct channel editor = { .input = *output };

	for (json_t *message; (message = channel_receive(&editor));) {
		if (!member_text(message, "jsonrpc", NULL))
			abort();
		json_decref(message);
	}
	if (editor.input.size > 0 || editor.output.size > 0)
		abort();
	*output = editor.input;
}

static void serve(struct span input, struct span reply, bool frames_lines)
{
	struct asker asker = { .reply = reply };
	struct server server = { .replies.asker = &asker, .page_url = "http://daemon" };

	for (struct span line, rest = input; span_line(&rest, &line); input = rest) {
		if (frames_lines)
			buffer_printf(&server.channel.input, "Content-Length: %zu\r\n\r\n",
				      line.size);
		buffer_add(&server.channel.input, line.data,
			   frames_lines ? line.size : input.size - rest.size);
		for (int i = 0; i == 0 || (i < ROUNDS && asker.count > 0); i++) {
			server.publish_at = server.publish_at > 0;
			server_advance(&server);
		}
		check_output(&server.channel.output);
	}
	/* At this time no probe is due, so it only takes in the last answers. */
	replies_advance(&server.replies, -1);
	replies_free(&server.replies);
	server_free(&server);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span input = span_of(data, strnlen((const char *)data, size));
	struct span reply = span_of("", 0);

	span_from(span_of(data, size), input.size + 1, &reply);
	serve(input, reply, false);
	serve(input, reply, true);
	return 0;
}
