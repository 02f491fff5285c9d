/* Which rows a list is to hold. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct filter {
	int64_t service; /* row ids, or 0 for any; a build sets its service too */
	int64_t build;
	const char *processes; /* their row ids as a JSON array, or NULL for any */
	int64_t since;	       /* since <= time < until; 0 and INT64_MAX when absent */
	int64_t until;
	bool own; /* only the application's own code */
};

#define POSITION_KEYS 4

/* A function that takes one gives a row beyond `limit` if it can, to show that there is more. */
struct page {
	size_t limit;
	bool descending;
	bool continued;		      /* it follows an earlier page */
	int64_t after[POSITION_KEYS]; /* the keys of that page's last row; the rest are 0 */
};
