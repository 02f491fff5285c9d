/*
 * On-stack replacement enters a method at one of its loops, and no event says at which. The JIT
 * still reports on all of the method, and only afterwards drops what that loop cannot reach.
 */
#pragma once

#include "collector/placing/body.h"

/* Gives the blocks CALL_BEFORE_ALL_LOOPS and CALL_BEFORE_SOME_LOOP. */
void osr_flag_blocks(struct body *body);
/* For OSR code: discards the decisions that it cannot reach, and flags those that it may not. */
void osr_limit_decisions(const struct code_method *root, struct placed_decision *decisions,
			 uint32_t count);
