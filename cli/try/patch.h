/* --patch: the edit of the source that a variant stands for. */
#pragma once

#include "cli/try/assemblies.h"

/* -ENOTSUP, with the cause, if one of the changes cannot be made in source. Then nothing is
 * written. */
int patch_write(const char *path, struct changes changes, struct error *error);
