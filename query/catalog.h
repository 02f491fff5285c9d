/* The names of stored things. Texts last as long as the request, and are NULL for an unknown id. */
#pragma once

#include "query/request.h"

#include <inttypes.h>

#define CALLSITE_ID_FORMAT "%" PRId64 "_%" PRId64 "_%" PRId64

/* Indexed by enum tier and enum process_mode, with NULL after the last. */
extern const char *const tier_names[];
extern const char *const mode_names[];

const char *tier_name(int64_t tier) NEVER_NULL;
/* Shop.Cart.Total(int) */
const char *catalog_method_name(struct request *request, int64_t method);
/* The name, or name@owner where names clash. */
const char *catalog_service_name(struct request *request, int64_t service);

/* With NULL for `name`, the only service; several are an error that lists them. */
int catalog_find_service(struct request *request, const char *name, int64_t *service);
/*
 * By id, label, "latest" or "previous", within `service` unless that is 0. `parameter` is named in
 * the error. A unique start of an id, of six characters or more, is enough.
 */
int catalog_find_build(struct request *request, const char *parameter, const char *name,
		       int64_t service, int64_t *build);
int64_t catalog_build_service(struct request *request, int64_t build);

/* Bytes, without the write-ahead log. */
int64_t catalog_database_size(struct request *request);
