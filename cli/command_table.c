/* Every command of inlinewatch. */
#include "cli/command.h"

#include <stddef.h>

extern const struct command top_command;

/* clang-format off */
const struct command *const command_table[] = {
	&top_command,
	NULL,
};
/* clang-format on */
