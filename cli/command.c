#include "cli/command.h"

#include "common/utf.h"

#include <inttypes.h>
#include <stdio.h>

char *option_name(const char *parameter_name)
{
	char *name = xstrndup(parameter_name, strlen(parameter_name));

	for (char *at = strchr(name, '_'); at; at = strchr(at, '_'))
		*at = '-';
	return name;
}

const char *invocation_option(const struct invocation *invocation, const char *name)
{
	return arguments_get(&invocation->options, name);
}

void invocation_option_values(const struct invocation *invocation, const char *name,
			      struct text_list *values)
{
	for (size_t i = 0; i < invocation->options.count; i++) {
		if (strcmp(invocation->options.items[i].name, name) == 0)
			text_list_add(values, invocation->options.items[i].value);
	}
}

int invocation_number(const struct invocation *invocation, const char *option, uint64_t maximum,
		      uint64_t *number)
{
	const char *text = invocation_option(invocation, option);

	if (text && (!text_to_u64(text, maximum, number) || *number == 0))
		return command_usage_error(invocation,
					   "--%s takes a number from 1 to %" PRIu64 ", not \"%s\"",
					   option, maximum, text);
	return EXIT_OK;
}

static void note_line(const char *prefix, struct span text)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_add_printable(&line, text);
	fprintf(stderr, "%s%s\n", prefix, buffer_text(&line));
}

void command_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	note_line("inlinewatch: ", span_of_text(text));
}

void command_note_lines(const char *text)
{
	for (const char *prefix = "inlinewatch: "; *text; prefix = "  ") {
		size_t length = strcspn(text, "\n");

		note_line(prefix, span_of(text, length));
		text += length + (text[length] == '\n');
	}
}

void command_point_to_help(const struct invocation *invocation)
{
	if (invocation->command)
		fprintf(stderr, "Try 'inlinewatch %s --help'.\n", invocation->command->name);
	else
		fprintf(stderr, "Try 'inlinewatch --help'.\n");
}
