/* The method that an explanation is about, as it stands in one build. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "store/read/appearances.h"
#include "store/read/builds.h"

struct subject {
	struct stored_method method;
	struct stored_build build;
	struct stored_body body; /* its id is 0 if the build has none */
	struct stored_module module;
	struct no_data no_data;
};

/* In the scope's build, or else the newest that has the method. Fails if there is no method. */
int subject_find(struct reader *reader, struct search_scope scope, int64_t method,
		 struct subject *subject);
/* Whether the method is the MoveNext of one that has since come to use runtime async. */
bool state_machine_is_outdated(struct reader *reader, struct search_scope scope, int64_t method);
