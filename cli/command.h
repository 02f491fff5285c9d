/*
 * A subcommand of `inlinewatch`, listed in command_table.c. Its options are parsed, and its --help
 * is written, from this description. A command that only prints a route needs no code.
 */
#pragma once

#include "cli/client.h"
#include "common/text.h"

#include <limits.h>

enum {
	EXIT_OK = 0,
	EXIT_GATE_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_ERROR = 3,
};

struct command_option {
	const char *name;  /* without the dashes; NULL ends an array */
	const char *value; /* its name in the help, such as "FILE"; NULL for a switch */
	const char *help;
	char letter;  /* the short form, or 0 */
	bool repeats; /* else giving it twice is wrong usage */
};

/* The common options that a command takes. They arrive in invocation->client. */
enum {
	TAKES_URL = 1 << 0,
	TAKES_DB = 1 << 1,
	TAKES_FORMAT = 1 << 2,
	TAKES_REVIEW_FORMAT = 1 << 3,
	TAKES_REPOSITORY = 1 << 4,
	TAKES_PREDICT = 1 << 5,	   /* these arrive among the command's own options */
	TAKES_ONE_SOURCE = 1 << 6, /* --url and --db exclude each other, as with a route */
	TAKES_REVIEW_OPTIONS = TAKES_REVIEW_FORMAT | TAKES_REPOSITORY,
	TAKES_QUERY_OPTIONS = TAKES_URL | TAKES_DB | TAKES_FORMAT,
};

struct invocation {
	const struct command *command;
	struct client client;
	struct arguments arguments; /* for the route: its options, and operand_parameter */
	struct arguments options;   /* the command's own, in order; a switch has the value "" */
	struct text_list operands;  /* `items` suits execv */
	struct arena texts;
};

struct command {
	const char *name;
	const char *summary;	 /* one line, capitalised, without a full stop */
	const char *description; /* optional, for its --help; printed as it is */
	const char *operands;	 /* for the usage line: "FILE...", "-- COMMAND..." */
	int min_operands;
	int max_operands;	       /* INT_MAX for any number */
	bool runs_program;	       /* options end at the first operand, as well as at "--" */
	unsigned takes;		       /* a route implies TAKES_QUERY_OPTIONS */
	const char *route;	       /* a route's name: its parameters become options */
	const char *operand_parameter; /* the route's parameter that the first operand gives */
	const struct command_option *options;
	/* Returns the exit status. If NULL, the route is printed. */
	int (*run)(struct invocation *invocation);
};

/* NULL follows the last. */
extern const struct command *const command_table[];

/* A parameter's name with hyphens for underscores. The caller frees it. */
char *option_name(const char *parameter_name);
/* An own option's value, or NULL if it was not given. */
const char *invocation_option(const struct invocation *invocation, const char *name);
/* Reads one that is 1 to `maximum`; `number` stays if it was not given. Returns an exit status. */
int invocation_number(const struct invocation *invocation, const char *option, uint64_t maximum,
		      uint64_t *number);
/* Appends each value of an option that repeats. */
void invocation_option_values(const struct invocation *invocation, const char *name,
			      struct text_list *values);

/* These print "inlinewatch: MESSAGE" to standard error, with control characters escaped. */
void command_note(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same for a message of several lines, of which the later ones are indented. */
void command_note_lines(const char *text);
void command_point_to_help(const struct invocation *invocation);

/* These two make a note, and yield the exit status. */
#define command_error(...)                                                                         \
	({                                                                                         \
		command_note(__VA_ARGS__);                                                         \
		EXIT_ERROR;                                                                        \
	})
#define command_usage_error(invocation, ...)                                                       \
	(command_note(__VA_ARGS__), command_point_to_help(invocation), EXIT_USAGE)
