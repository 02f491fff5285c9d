/*
 * A loop that goes on while some of its rounds wait. Its threads take turns, in the order of their
 * asking, so that only one runs at a time. One of them leads: it starts the next round.
 */
#pragma once

#include "common/error.h"

struct relay;

/* Calls `round`, with the turn, until it returns false. */
struct relay *relay_new(const char *name, bool (*round)(void *context), void *context) NEVER_NULL;
int relay_start(struct relay *relay, struct error *error);
/* Whether the loop has ended within `timeout` microseconds. It is true once. */
bool relay_await_end(struct relay *relay, int64_t timeout);
/* Before the start or after the end. */
void relay_free(struct relay *relay);

/* The rest is for rounds. Between these two, a round must touch nothing that the others do. */
void relay_give_turn(struct relay *relay);
void relay_take_turn(struct relay *relay);

bool relay_is_leading(const struct relay *relay);
/* Lets a new thread lead, and ends this one with its round. False if none can be started. */
bool relay_hand_over(struct relay *relay);
