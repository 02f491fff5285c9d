/* Checks a request's arguments against its route. */
#pragma once

#include "api/query.h"

#define PAGE_LIMIT_MAX 10000

/* What request->values holds, by name. */
struct parameter_value {
	const char *text;
	int64_t number;
};

struct reply_form {
	enum format format;
	bool streams; /* limit=all */
};

/* Fills the request's values and page. It reads nothing from the database. */
int parameters_check(struct request *request, const struct arguments *arguments,
		     struct reply_form *form);
/* Fills the request's filter from its values. */
int parameters_resolve_filter(struct request *request);

/* Reads 1 to `capacity` numbers joined by underscores or hyphens. Returns how many, or 0. */
size_t parse_keys(const char *text, int64_t *keys, size_t capacity);
bool parse_site(const char *text, struct site_key *site);
/* Appends "a, b or c". */
void buffer_add_choices(struct buffer *buffer, const char *const *choices);
