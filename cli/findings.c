#include "cli/command.h"

const struct command findings_command = {
	.name = "findings",
	.summary = "List the refusals that are worth fixing",
	.route = "findings",
};
