/* What the worker's threads send to the broker. Any of them may call these. */
#pragma once

#include "daemon/protocol.h"

struct file_place;

/* `text` may be NULL. */
void tell_broker(enum message_type type, uint64_t id, const char *text);
/* Has the broker start an errand, and returns the channel to it. If it will not, that closes. */
int ask_for_errand(enum message_type type, uint64_t id);

/* Whether the user is in the group inlinewatch. Answers are kept for a few seconds. */
bool ask_group_member(uid_t uid);

/* Opens a recorded assembly for a query, and returns its descriptor. */
int ask_for_assembly(const struct file_place *place, struct error *error);
/* The descriptor of an errand's answer, or else its failure. */
int take_answered_file(struct message *answer, struct error *error);
