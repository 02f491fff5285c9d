/*
 * The private copies of assemblies for one run, and how its command comes to load them. Both sides
 * of a pair run on fresh copies, so that they differ in nothing but the flags.
 *
 * The command gets a mount namespace of its own, where each copy lies over its original. Where that
 * is forbidden, as in most containers, it is started from a folder of links and copies instead.
 */
#pragma once

#include "cli/try/assemblies.h"

struct copies {
	char *folder;
	struct text_list words;	    /* the command to run */
	struct text_list originals; /* to mount over */
	struct text_list mounted;   /* the copy of each */
};

#define AUTO_COPIES CLEANUP(copies_free)

/* From now on, these assemblies are copied for every run, as they are at this moment. */
int copies_include(struct changes changes, struct error *error);

/* Fills zeroed `copies`, in a new folder below `parent`. Free them even if this fails. */
int copies_make(struct copies *copies, const char *parent, const struct assemblies *assemblies,
		struct changes changes, const struct text_list *words, struct error *error);
/* For the process that is about to become the command of these copies. -1 with errno set. */
int copies_enter(const void *context);
/* Removes the folder too. */
void copies_free(struct copies *copies);
