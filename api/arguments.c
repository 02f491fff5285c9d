#include "api/query.h"

void arguments_add(struct arguments *arguments, const char *name, const char *value)
{
	ARRAY_APPEND(arguments->items, arguments->count, arguments->capacity,
		     (struct argument){ xstrdup(name), xstrdup(value) });
}

void arguments_set(struct arguments *arguments, const char *name, const char *value)
{
	/* The value may be one of those that are about to be freed. */
	AUTO_FREE char *copy = xstrdup(value);
	size_t kept = 0;

	for (size_t i = 0; i < arguments->count; i++) {
		struct argument argument = arguments->items[i];

		if (strcmp(argument.name, name) != 0) {
			arguments->items[kept++] = argument;
			continue;
		}
		free(argument.name);
		free(argument.value);
	}
	arguments->count = kept;
	if (copy)
		arguments_add(arguments, name, copy);
}

const char *arguments_get(const struct arguments *arguments, const char *name)
{
	for (size_t i = 0; arguments && i < arguments->count; i++) {
		if (strcmp(arguments->items[i].name, name) == 0)
			return arguments->items[i].value;
	}
	return NULL;
}

struct arguments arguments_copy(const struct arguments *arguments)
{
	struct arguments copy = { 0 };

	for (size_t i = 0; arguments && i < arguments->count; i++)
		arguments_add(&copy, arguments->items[i].name, arguments->items[i].value);
	return copy;
}

void arguments_free(struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->count; i++) {
		free(arguments->items[i].name);
		free(arguments->items[i].value);
	}
	free(arguments->items);
	*arguments = (struct arguments){ 0 };
}
