#include "cli/options.h"
#include "cli/predict/predict.h"
#include "common/io.h"
#include "common/log.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct command *find_command(const char *name)
{
	for (const struct command *const *command = command_table; *command; command++) {
		if (strcmp((*command)->name, name) == 0)
			return *command;
	}
	return NULL;
}

/* The common options, which all have a value, may stand before the command. */
static int count_leading_words(char *const *words)
{
	static const char *const common[] = { "--url", "--db", "--format" };
	int count = 0;

	for (size_t i = 0; words[count] && i < ARRAY_LENGTH(common);) {
		const char *word = words[count];

		if (!span_equal(span_of(word, strcspn(word, "=")), span_of_text(common[i++])))
			continue;
		count += strchr(word, '=') || !words[count + 1] ? 1 : 2;
		i = 0;
	}
	return count;
}

static bool output_is_an_input(struct invocation *invocation)
{
	const char *output = invocation_option(invocation, "output");
	AUTO_TEXT_LIST struct text_list inputs = { 0 };

	if (!output || text_equal(output, "-"))
		return false;
	if (invocation->client.db)
		text_list_add(&inputs, invocation->client.db);
	invocation_option_values(invocation, "baseline", &inputs);
	invocation_option_values(invocation, "accept", &inputs);
	for (size_t i = 0; i < inputs.count; i++) {
		if (io_is_same_file(inputs.items[i], output))
			return true;
	}
	return false;
}

static int print_route(struct invocation *invocation)
{
	return client_print(&invocation->client, invocation->command->route, NULL,
			    &invocation->arguments);
}

static int run_command(struct invocation *invocation, char *const *words)
{
	const struct command *command = invocation->command;
	bool wants_help = false;
	int status = options_parse(invocation, words, &wants_help);

	if (status != EXIT_OK)
		return status;
	if (wants_help) {
		print_command_help(command);
		return EXIT_OK;
	}
	if (output_is_an_input(invocation))
		return command_usage_error(
			invocation, "--output would overwrite a file that the command reads");
	return predict_if_asked(invocation, command->run ?: print_route);
}

static int print_help(const char *topic)
{
	const struct command *command = topic ? find_command(topic) : NULL;

	if (command)
		print_command_help(command);
	else
		print_program_help();
	return EXIT_OK;
}

static int dispatch(struct invocation *invocation, char **words)
{
	int leading = count_leading_words(words);
	const char *name = words[leading];

	if (!name)
		return command_usage_error(invocation,
					   "a command is needed, such as status or why");
	if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help"))
		return print_help(words[leading + 1]);
	if (text_equal(name, "--version")) {
		puts("inlinewatch " PACKAGE_VERSION);
		return EXIT_OK;
	}
	invocation->command = find_command(name);
	if (!invocation->command)
		return command_usage_error(invocation, "unknown %s \"%s\"",
					   name[0] == '-' ? "option" : "command", name);
	/* Leaves the command's name out from among its words. */
	memmove(words + 1, words, (size_t)leading * sizeof(*words));
	return run_command(invocation, words + 1);
}

/*
 * Otherwise a file that we open would take a closed one's number, and our messages with it. Reading
 * and printing still fail, and a program that we start still finds them closed.
 */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDOUT_FILENO ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
	}
}

int main(int argc, char **argv)
{
	struct invocation invocation = { 0 };
	/* A copy, so that the command line reads the same in ps. */
	AUTO_FREE char **words = xmemdup(argv, ((size_t)argc + 1) * sizeof(*argv));

	reserve_standard_descriptors();
	log_init("inlinewatch");

	int status = dispatch(&invocation, words + (argc > 0));
	client_close(&invocation.client);
	arguments_free(&invocation.arguments);
	arguments_free(&invocation.options);
	text_list_free(&invocation.operands);
	arena_free(&invocation.texts);
	if (fflush(stdout) != 0 && status == EXIT_OK)
		return command_error("cannot write to standard output: %s", strerror(errno));
	return status;
}
