/* `inlinewatch lsp`: the language server on standard input and output. */
#include "cli/command.h"
#include "cli/lsp/server.h"
#include "cli/remote.h"
#include "common/clock.h"
#include "common/io.h"

#include <signal.h>
#include <sys/param.h>

#define READ_BYTES ((size_t)256 << 10)
/* The protocol asks for it when exit comes without shutdown. */
#define EXIT_WITHOUT_SHUTDOWN 1

enum {
	INPUT,
	ANSWERS,
	ANALYZER,
	DESCRIPTORS = ANALYZER + ANALYZER_DESCRIPTORS
};

/* False at the end of the input. */
static bool read_input(struct buffer *input)
{
	ssize_t size = read(STDIN_FILENO, buffer_reserve(input, READ_BYTES), READ_BYTES);

	buffer_advance(input, (size_t)MAX(size, 0));
	return size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN));
}

static int milliseconds_until(int64_t time)
{
	int64_t left = MIN(time - clock_monotonic(), HOUR);

	return (int)((MAX(left, 0) + MILLISECOND - 1) / MILLISECOND);
}

/* Until the editor says exit or is gone, and has had its answers. */
static void serve(struct server *server)
{
	for (bool is_open = true;;) {
		int64_t next_duty = server_advance(server);
		struct pollfd descriptors[DESCRIPTORS];

		if (io_write_all(STDOUT_FILENO, buffer_span(&server->channel.output)) < 0)
			return;
		buffer_clear(&server->channel.output);
		is_open &= !server->must_exit;
		if (!is_open && !server_is_waiting(server))
			return;
		descriptors[INPUT] = (struct pollfd){ is_open ? STDIN_FILENO : -1, POLLIN, 0 };
		descriptors[ANSWERS] =
			(struct pollfd){ asker_descriptor(server->replies.asker), POLLIN, 0 };
		analyzer_descriptors(server->analyzer, &descriptors[ANALYZER]);
		if (poll(descriptors, DESCRIPTORS, milliseconds_until(next_duty)) > 0 &&
		    descriptors[INPUT].revents)
			is_open = read_input(&server->channel.input);
	}
}

static int run_server(struct invocation *invocation)
{
	const struct client *client = &invocation->client;
	AUTO_FREE char *page_url = client->db ? NULL : url_base(client->url);
	struct server server = { .page_url = page_url };
	struct error error;

	if (!client->db && !page_url)
		return command_usage_error(
			invocation, "%s is not a URL such as http://127.0.0.1:8185", client->url);
	if (asker_start(client->db, client->url, &server.replies.asker, &error) < 0)
		return command_error("%s", error.text);
	signal(SIGPIPE, SIG_IGN);
	server.analyzer = analyzer_new();
	serve(&server);

	int status = server.phase == SERVER_IS_SHUT_DOWN ? EXIT_OK : EXIT_WITHOUT_SHUTDOWN;
	analyzer_free(server.analyzer);
	/* A query may hang, and libraries cannot be cleaned up under it. */
	if (server.replies.unanswered > 0)
		_exit(status);
	asker_stop(server.replies.asker);
	replies_free(&server.replies);
	server_free(&server);
	return status;
}

static const struct command_option options[] = {
	{ "stdio", .help = "Changes nothing; some editors pass it to every server." },
	{ 0 },
};

const struct command lsp_command = {
	.name = "lsp",
	.summary = "Show verdicts in an editor, as a language server",
	.description = "The editor starts it, and talks to it on standard input and output.",
	.takes = TAKES_URL | TAKES_DB | TAKES_ONE_SOURCE,
	.options = options,
	.run = run_server,
};
