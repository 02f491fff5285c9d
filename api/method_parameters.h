/* Parameters that name methods, looked up in the request's service and build. */
#pragma once

#include "analysis/naming/naming_find.h"
#include "api/request.h"

struct method_argument request_method_argument(const struct request *request, const char *name);
/*
 * The methods that the parameter `name` matches, or the one whose id is in NAME_id. `*set` is NULL
 * if neither is given, and empty if nothing matches.
 */
int request_methods(struct request *request, const char *name, const struct method_set **set);
/* The one method that the parameter `name` means. Several or none fail, with the candidates. */
int request_one_method(struct request *request, const char *name, enum naming_preference preference,
		       int64_t *method);

/* clang-format off */
/* The two parameters that request_methods reads. */
#define METHOD_PARAMETERS(name, text) { name, PARAMETER_METHOD, .description = (text) }, \
	{ name "_id", PARAMETER_INTEGER, .description = "This is like " name ", but takes an id." }
/* clang-format on */
