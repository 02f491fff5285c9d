/* Every command of inlinewatch. */
#include "cli/command.h"

#include <stddef.h>

extern const struct command check_command;
extern const struct command diff_command;
extern const struct command findings_command;
extern const struct command top_command;

/* clang-format off */
const struct command *const command_table[] = {
	&check_command,
	&diff_command,
	&findings_command,
	&top_command,
	NULL,
};
/* clang-format on */
