/* A stored refusal's reason, with a cached verdict resolved. */
#pragma once

#include "query/sql.h"

#define REAL_REASON_FIELD                                                                          \
	{                                                                                          \
		"real_reason", FIELD_TEXT,                                                         \
			.description = "The reason, with a cached verdict resolved if possible."   \
	}

/* Adds that field to an object that has a `reason`. `callee_body` is a row id, or 0. */
void add_real_reason(struct request *request, int64_t build, int64_t callee_body, json_t *object);
