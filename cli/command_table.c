/* Every command of inlinewatch. */
#include "cli/command.h"

#include <stddef.h>

extern const struct command analyze_command;
extern const struct command builds_command;
extern const struct command callsites_command;
extern const struct command check_command;
extern const struct command compilations_command;
extern const struct command convert_command;
extern const struct command decisions_command;
extern const struct command diff_command;
extern const struct command findings_command;
extern const struct command fleet_command;
extern const struct command history_command;
extern const struct command il_command;
extern const struct command import_command;
extern const struct command methods_command;
extern const struct command ps_command;
extern const struct command reasons_command;
extern const struct command record_command;
extern const struct command run_command;
extern const struct command services_command;
extern const struct command ship_command;
extern const struct command source_command;
extern const struct command status_command;
extern const struct command top_command;
extern const struct command tree_command;
extern const struct command why_command;

/* clang-format off */
const struct command *const command_table[] = {
	&analyze_command,
	&builds_command,
	&callsites_command,
	&check_command,
	&compilations_command,
	&convert_command,
	&decisions_command,
	&diff_command,
	&findings_command,
	&fleet_command,
	&history_command,
	&il_command,
	&import_command,
	&methods_command,
	&ps_command,
	&reasons_command,
	&record_command,
	&run_command,
	&services_command,
	&ship_command,
	&source_command,
	&status_command,
	&top_command,
	&tree_command,
	&why_command,
	NULL,
};
/* clang-format on */
