/* Every command of inlinewatch. */
#include "cli/command.h"

#include <stddef.h>

extern const struct command check_command;
extern const struct command diff_command;
extern const struct command findings_command;
extern const struct command il_command;
extern const struct command reasons_command;
extern const struct command source_command;
extern const struct command top_command;
extern const struct command why_command;

/* clang-format off */
const struct command *const command_table[] = {
	&check_command,
	&diff_command,
	&findings_command,
	&il_command,
	&reasons_command,
	&source_command,
	&top_command,
	&why_command,
	NULL,
};
/* clang-format on */
