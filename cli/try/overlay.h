/* Files that lie over others, for one process and its descendants alone. */
#pragma once

#include "common/text.h"

/* Puts each of `files` over its counterpart, for the calling process. -1 with errno set. */
int overlay_enter(const struct text_list *files, const struct text_list *covered);
/* Finds out once, in a child process, with a folder of ours. */
bool overlay_is_possible(const char *folder);
