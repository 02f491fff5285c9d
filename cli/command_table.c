/* Every command of inlinewatch. */
#include "cli/command.h"

#include <stddef.h>


/* clang-format off */
const struct command *const command_table[] = {
	NULL,
};
/* clang-format on */
