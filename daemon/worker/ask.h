/* What the worker's threads send to the broker. Any of them may call these. */
#pragma once

#include "daemon/protocol.h"

/* `text` may be NULL. */
void tell_broker(enum message_type type, uint64_t id, const char *text);
/* Has the broker start an errand, and returns the channel to it. If it will not, that closes. */
int ask_for_errand(enum message_type type, uint64_t id);

/* Whether the user is in the group inlinewatch. Answers are kept for a few seconds. */
bool ask_group_member(uid_t uid);
