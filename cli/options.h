/* A command's options: its own, its route's parameters, and the common ones. */
#pragma once

#include "cli/command.h"

#define OPTIONS_MAX 64
#define DEFAULT_URL "http://127.0.0.1:8185"

enum option_kind {
	OPTION_OWN,
	OPTION_PARAMETER,
	OPTION_COMMON,
};

struct known_option {
	struct command_option form;
	enum option_kind kind;
	const struct parameter *parameter; /* for OPTION_PARAMETER */
};

struct option_table {
	struct known_option items[OPTIONS_MAX];
	size_t count;
	struct arena texts;
};

#define AUTO_OPTION_TABLE CLEANUP(option_table_free)

void option_table_fill(struct option_table *table, const struct command *command);
void option_table_free(struct option_table *table);

/*
 * Fills the invocation, whose command is set, from `words`, which end with NULL. Returns an exit
 * status. If --help is among them it sets `wants_help`, and checks no further.
 */
int options_parse(struct invocation *invocation, char *const *words, bool *wants_help);

/* Both print to standard output. */
void print_program_help(void);
void print_command_help(const struct command *command);
