/* Every command of inlinewatch. */
#include "cli/command.h"

#include <stddef.h>

extern const struct command status_command;
extern const struct command ps_command;
extern const struct command services_command;
extern const struct command builds_command;
extern const struct command why_command;
extern const struct command tree_command;
extern const struct command methods_command;
extern const struct command source_command;
extern const struct command il_command;
extern const struct command compilations_command;
extern const struct command decisions_command;
extern const struct command callsites_command;
extern const struct command history_command;
extern const struct command diff_command;
extern const struct command check_command;
extern const struct command findings_command;
extern const struct command top_command;
extern const struct command reasons_command;
extern const struct command run_command;
extern const struct command analyze_command;
extern const struct command record_command;
extern const struct command import_command;
extern const struct command convert_command;
extern const struct command ship_command;
extern const struct command fleet_command;

/* clang-format off */
const struct command *const command_table[] = {
	&status_command,
	&ps_command,
	&services_command,
	&builds_command,
	&why_command,
	&tree_command,
	&methods_command,
	&source_command,
	&il_command,
	&compilations_command,
	&decisions_command,
	&callsites_command,
	&history_command,
	&diff_command,
	&check_command,
	&findings_command,
	&top_command,
	&reasons_command,
	&run_command,
	&analyze_command,
	&record_command,
	&import_command,
	&convert_command,
	&ship_command,
	&fleet_command,
	NULL,
};
/* clang-format on */
