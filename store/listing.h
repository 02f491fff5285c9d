/* What is kept of a method to list its IL after the assembly is gone. See listing_block.h. */
#pragma once

#include "common/arena.h"
#include "common/buffer.h"
#include "dotnet/assembly/pdb.h"

/* Larger methods get no listing. */
#define LISTING_CODE_MAX (1U << 20)

/*
 * Called for each token that the listing names, other than the targets of call, callvirt and
 * newobj, and perhaps many times for one. Keep token_name_print(md, token, 0, ...) in its block.
 */
typedef void listing_token_function(uint32_t token, void *context);

/* Appends to `packed`. `pdb` may be NULL. False if the method has no IL, or too much. */
bool listing_pack(const struct assembly *assembly, const struct pdb *pdb, uint32_t method,
		  struct buffer *packed, listing_token_function *name_token, void *context);

struct listing_local {
	const char *type;
	const char *name; /* empty if the source gives it none, or without a PDB */
};

struct listing {
	struct span code;
	uint32_t max_stack;
	const char **arguments; /* names by number, `this` included; empty if unnamed */
	size_t argument_count;
	struct listing_local *locals;
	size_t local_count;
	struct il_handler *handlers;
	size_t handler_count;
	/* Without documents: a statement outside the method's first file counts as hidden. */
	struct sequence_points statements;
};

/* The result points into `packed` and `arena`. False if the bytes are damaged. */
bool listing_unpack(struct span packed, struct arena *arena, struct listing *ret);
/* Tells of the same tokens as listing_pack did. */
void listing_visit_tokens(struct span packed, listing_token_function *name_token, void *context);
/* "" unless the instruction names an argument or a local that has a name. */
const char *listing_variable_name(const struct listing *listing, const struct il_instruction *code);
