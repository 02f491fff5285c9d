/* --asm METHOD: the JIT's own listing of a method's final code, with its refused calls marked. */
#pragma once

#include "cli/client.h"
#include "common/text.h"

struct asm_request;

/*
 * Call before starting the program: adds to its environment what makes the JIT write listings to a
 * temporary file. -EINVAL, which is wrong usage, if `method` can name no method.
 */
int asm_prepare(const char *method, struct text_list *environment, struct asm_request **request,
		struct error *error);

/* Call once the recordings are committed. Reports its own failure, and returns an exit status. */
int asm_print(const struct asm_request *request, struct client *client);

/* Removes the file. */
void asm_request_free(struct asm_request *request);
DEFINE_CLEANUP(struct asm_request *, asm_request_free)
