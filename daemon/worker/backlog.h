/*
 * Messages on their way from the draining thread to the recording one. Each target has a lane that
 * keeps its order, and the lanes take turns, so a noisy process delays no other. When much waits,
 * it is kept compressed; limits and sizes are those of the messages as they came.
 */
#pragma once

#include "daemon/message.h"

struct backlog;

struct backlog *backlog_new(void) NEVER_NULL;
void backlog_free(struct backlog *backlog);

/* Empties the message into the lane of its id. It always succeeds: ask backlog_has_room first. */
void backlog_add(struct backlog *backlog, struct message *message);
bool backlog_has_room(struct backlog *backlog, uint64_t lane);
/* Nothing more will be added. */
void backlog_close(struct backlog *backlog);

/* Fills an empty message. -EAGAIN if there is none; -EPIPE once closed, empty and without holds. */
int backlog_take(struct backlog *backlog, struct message *message);
/* Returns when there may be something to take, or after `timeout` microseconds. */
void backlog_await(struct backlog *backlog, int64_t timeout);
/* A held lane fills as ever, but nothing is taken from it. Its release ends backlog_await. */
void backlog_hold(struct backlog *backlog, uint64_t lane);
void backlog_release(struct backlog *backlog, uint64_t lane);

struct backlog_state {
	size_t bytes;
	int64_t wait; /* of the oldest message */
};

struct backlog_state backlog_measure(struct backlog *backlog);
