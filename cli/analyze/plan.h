/* The methods that `analyze` is to compile, and what became of each. */
#pragma once

#include "analysis/naming/naming.h"
#include "cli/analyze/target.h"
#include "dotnet/names/method_name.h"
#include "store/read/compiled_methods.h"

enum method_state {
	METHOD_LEFT_OUT,
	METHOD_PENDING,
	METHOD_PREPARED, /* says the helper; only the runtime's event proves it */
	METHOD_COMPILED,
	METHOD_SKIPPED,
};

struct planned_method {
	uint32_t token;
	struct named_method name;
	const char *printed_name;
	const char *type_arguments; /* for the helper: "\tT=int" for each one named; or NULL */
	enum method_state state;
	const char *cause; /* of METHOD_SKIPPED */
	struct compiled_method compiled;
};

/* Every method that has IL, in the order of the tokens. */
struct analyze_plan {
	struct arena arena;
	struct planned_method *methods;
	size_t count;
	bool has_lines; /* a PDB was found */
};

/* All methods start out as left out. */
void analyze_plan_init(struct analyze_plan *plan, const struct analyze_target *target);
void analyze_plan_clear(struct analyze_plan *plan);

/* Adds the methods of that name, with those generated from them; or with NULL, all. -EINVAL if it
 * is no name, -ENOENT if it names none. */
int analyze_plan_select(struct analyze_plan *plan, const char *name, struct error *error);
/* The one method of that name: for an async method or an iterator, its state machine. NULL if
 * there are several. */
int analyze_plan_find_one(struct analyze_plan *plan, const char *name,
			  const struct planned_method **found, struct error *error);

struct planned_method *analyze_plan_by_token(struct analyze_plan *plan, uint32_t token);
size_t analyze_plan_count(const struct analyze_plan *plan, enum method_state state);
void analyze_plan_skip(struct analyze_plan *plan, struct planned_method *method, const char *cause);

/* Whether `part` is a lambda, state machine or the like within `owner`. */
bool planned_method_is_within(const struct planned_method *part,
			      const struct planned_method *owner);
