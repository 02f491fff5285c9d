/* Remembers which deploys have had their journal entry, so that a restart repeats none. */
#pragma once

#include "common/error.h"

#include <stdint.h>

/*
 * This is the one write that is not the store's, and may come from any thread. It must not wait for
 * the recorder's next batch, which on a quiet host may never come.
 */
int note_announcement(const char *database, int64_t deploy, struct error *error);
