/*
 * A private folder with copies of all that the helper loads. So what was checked is what is
 * compiled, a container's files are within reach, and the helper needs no rights of its own.
 */
#pragma once

#include "cli/try/scratch.h"
#include "common/memory.h"

#include <stdbool.h>

struct stage {
	struct scratch scratch;
	bool for_nobody; /* the caller is root, and the helper will be the user nobody */
};

int stage_open(struct stage *stage, struct error *error);
/* Call it once all is checked: a copy that fails its check may be of a secret. */
int stage_admit_helper(const struct stage *stage, struct error *error);
void stage_close(struct stage *stage);

/* Of a place within it, for the caller to free. */
char *stage_path(const struct stage *stage, const char *place) NEVER_NULL;

/* Copies an open file to a place, such as "app/Shop.pdb". */
int stage_add(const struct stage *stage, int fd, const char *place, struct error *error);
/* The same for code. -EPERM if it would let another user act with the caller's rights. */
int stage_add_code(const struct stage *stage, int fd, const char *place, struct error *error);
