/* Who wrote a method, and so whether the user can edit it. */
#pragma once

#include "analysis/explain/locator.h"

enum author {
	AUTHOR_USER,
	AUTHOR_UNKNOWN, /* its assembly could not be read */
	AUTHOR_LIBRARY,
	AUTHOR_TOOL, /* a compiler, a source generator, or the program itself as it ran */
};

/* Of the method as a whole: who could give it an attribute, or split it. */
enum author method_author(struct reader *reader, const struct stored_body *body);
/* Of one call in it. The user's calls in an async method lie in a MoveNext of the compiler's. */
enum author call_author(struct locator *locator, struct reader *reader,
			const struct stored_body *body, const struct stored_call *call);

bool is_dynamic_method(const struct stored_method *method);
bool is_state_machine(const struct stored_method *method);
