/* For a program that has to stay responsive while its database is upgraded. */
#pragma once

#include "common/clock.h"

struct migration_watcher {
	/*
	 * Called about twice a second while work is being done, with a sentence for the user. If
	 * it returns false, the upgrade stops with -ECANCELED.
	 */
	bool (*on_progress)(void *context, const char *progress);
	void *context;
};
