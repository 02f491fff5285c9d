#include "cli/options.h"

#include <stdio.h>

#define HELP_INDENT 26

void print_program_help(void)
{
	printf("Usage: inlinewatch COMMAND [OPTION]...\n"
	       "Was this .NET call inlined, why not, and since when?\n"
	       "\n"
	       "Commands:\n");
	for (const struct command *const *command = command_table; *command; command++)
		printf("  %-14s%s\n", (*command)->name, (*command)->summary);
	printf("\n"
	       "Queries go to the daemon at --url, $INLINEWATCH_URL or " DEFAULT_URL ",\n"
	       "or with --db FILE straight to a database. Start with: inlinewatch why METHOD\n"
	       "\n"
	       "inlinewatch COMMAND --help describes a command; --version prints the version.\n"
	       "Exit status: 0 success, 1 a gate failed, 2 wrong usage, 3 any other error.\n");
}

static void print_option(const struct command_option *option)
{
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer help = { 0 };

	buffer_add_text(&name, "  ");
	if (option->letter)
		buffer_printf(&name, "-%c, ", option->letter);
	buffer_printf(&name, "--%s", option->name);
	if (option->value)
		buffer_printf(&name, " %s", option->value);
	print_paragraph(&(struct printer){ .output = &help }, STYLE_PLAIN, HELP_INDENT,
			option->help);

	/* A short name takes the place of the first line's indent. */
	if (name.size + 2 <= HELP_INDENT && help.size > 0)
		printf("%s%s", name.data, help.data + name.size);
	else
		printf("%s\n%s", name.data, buffer_text(&help));
}

void print_command_help(const struct command *command)
{
	AUTO_OPTION_TABLE struct option_table table = { 0 };

	option_table_fill(&table, command);
	printf("Usage: inlinewatch %s [OPTION]...%s%s\n%s.\n", command->name,
	       command->operands ? " " : "", command->operands ? command->operands : "",
	       command->summary);
	if (command->description)
		printf("\n%s%s", command->description,
		       text_ends_with(command->description, "\n") ? "" : "\n");
	printf("\nOptions:\n");
	for (size_t i = 0; i < table.count; i++)
		print_option(&table.items[i].form);
	print_option(&(struct command_option){ "help", .help = "Print this.", .letter = 'h' });
}
