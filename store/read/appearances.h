/* Where one method appears: in which builds, in which compilations, and in whose calls. */
#pragma once

#include "store/read/method_search.h"

/* Both are 0 where unknown. */
struct appearance {
	int64_t build;
	int64_t body;
};

struct appearances LIST_OF(struct appearance);

/* In the builds that loaded a module with the method, newest first. */
struct appearances method_appearances(struct reader *reader, struct search_scope scope,
				      int64_t method);
/* Of a method that is in no module: in the newest build that compiled it or called it. */
struct appearance unresolved_appearance(struct reader *reader, struct search_scope scope,
					int64_t method);
/* As a root or a callee. Of a much-used body, only the latest decisions are tried. */
bool appears_in_final_code(struct reader *reader, struct appearance appearance);

struct compiled_version {
	enum tier tier;
	unsigned flags; /* COMPILATION_* */
};

struct compiled_versions LIST_OF(struct compiled_version);

/* Final code first, then the newest. */
struct compiled_versions compiled_versions(struct reader *reader, int64_t build, int64_t body);

struct call_place {
	int64_t body;
	int64_t il_offset;
};

struct call_places LIST_OF(struct call_place);

/* The virtual and delegate calls that name it and have decisions; own code and refusals first. */
struct call_places dispatched_calls_to(struct reader *reader, int64_t build, int64_t method);
/* Whether decided or not. This reads every call in the build's own code. */
struct call_places own_calls_to(struct reader *reader, int64_t build, int64_t method);
