/* Methods' identities: the tables method, type and assembly. */
#pragma once

#include "dotnet/names/method_name.h"
#include "store/write/transaction.h"

/* Finds the row, or adds it. NULL gives 0. */
int64_t store_assembly(struct store *store, const char *name);
/* `assembly` is NULL if it is unresolved. A new method has its id at once, and its row later. */
int64_t store_method(struct store *store, const char *assembly, const struct method_name *method);
/* Writes the rows that wait. Call it before a statement reads the table method. */
void store_write_methods(struct store *store);
/* The same, and releases what is held of these tables. */
void store_forget_methods(struct store *store);
