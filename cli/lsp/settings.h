/* What the user can set in the editor. inlinewatch-lsp(1) describes each. */
#pragma once

#include "cli/lsp/channel.h"

/* The texts belong to `given`. */
struct settings {
	bool hints;
	bool refusals_only;
	bool hot_only;
	double hot_percent;
	bool diagnostics;
	bool code_lens;
	bool analyze_on_save;
	const char *service;
	const char *build;
	const char *try_command;
	json_t *given;
};

/*
 * Changes those that the object names, by themselves or in its member "inlinewatch". Null restores
 * the default. The user is told of a value that does not fit. Call it once before reading any.
 */
void settings_change(struct settings *settings, const json_t *changes, struct channel *channel);
void settings_free(struct settings *settings);
