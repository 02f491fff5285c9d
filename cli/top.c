#include "cli/command.h"

const struct command top_command = {
	.name = "top",
	.summary = "List the hottest methods, with their refused calls",
	.route = "hot",
};
