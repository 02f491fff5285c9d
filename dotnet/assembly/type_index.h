/* Finds an assembly's own and forwarded types by name. */
#pragma once

#include "dotnet/assembly/members.h"

/* Open addressing over tokens, a few bytes a type: the keys stay in the metadata. */
struct type_index {
	size_t n_slots;	       /* a power of two */
	bool has_dotted_names; /* at the top level, apart from the dots of namespaces */
	uint32_t slots[];
};

#define TYPE_NAME_BYTES_MAX (256U << 20) /* of all types together */

/* The caller frees it. NULL past that limit: many rows can share one long name. */
struct type_index *type_index_new(const struct metadata *md);

/* A TypeDef, a top-level ExportedType, or 0. */
uint32_t type_index_find(const struct type_index *index, const struct metadata *md,
			 struct type_label label);
