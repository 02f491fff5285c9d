/* Providers as dotnet-trace takes them: Name[:Keywords[:Level[:Arguments]]], comma-separated. */
#pragma once

#include "common/arena.h"
#include "dotnet/eventpipe/ipc.h"

/* A zeroed list is empty. */
struct provider_list {
	struct ipc_provider *items;
	size_t count;
	size_t capacity;
	struct arena texts;
};

/* Adds to the list; a provider named twice gets the keywords of both and the higher level. The
 * name `inlining` stands for the inlining events. Keywords are hexadecimal, and all if left out.
 * A level is a number or its name, and verbose if left out. */
int provider_list_parse(struct provider_list *list, const char *spec, struct error *error);
void provider_list_free(struct provider_list *list);
