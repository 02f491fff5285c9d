/* The history: the lists of compilations and of decisions, and one compilation with its tree. */
#include "analysis/explain/calls.h"
#include "analysis/trust.h"
#include "api/method_parameters.h"
#include "api/parameters.h"
#include "api/routes/tree_text.h"
#include "api/shared_fields.h"
#include "common/clock.h"
#include "store/read/history.h"

#include <inttypes.h>

/* Deeper than the JIT goes, and shallow enough for every JSON parser. */
#define NESTING_MAX 60

struct decision_rows LIST_OF(struct decision_row);

struct decision_row {
	const char *id;
	struct stored_decision decision;
	struct extent own;
	bool inlined;
	enum placement_kind placement;
	enum verdict_origin origin;
	const char *trust;
	struct stored_compilation compilation; /* in the list */
	const char *real_reason;
	struct decision_rows children; /* in a tree */
};

struct compilation_row {
	struct stored_compilation compilation;
	struct decision_rows placed;
	struct decision_rows unplaced;
};

static const char *const tail_call_kinds[] = { "optimized", "loop", "helper", NULL };

/* clang-format off */
#define TIME_FIELD { "time", AS_KNOWN_TIME(compilation.time), \
	"The JIT compiled the root at this time.", .in_table = true }
#define PID_FIELD { "pid", AS_INTEGER(compilation.pid), \
	"The host knows the process by this id.", .in_table = true }
#define TIER_FIELD { "tier", AS_CHOICE(compilation.tier, tier_names), \
	"The root was compiled at this tier. Only optimising tiers inline.", .in_table = true }

#define ROOT_FIELDS(...) \
	{ "root", AS_NAME(compilation.root, method_name), \
	  "The root is the method that the JIT was compiling.", __VA_ARGS__ }, \
	{ "root_id", AS_ID(compilation.root), "The root has this id, for /v1/methods/{id}." }, \
	{ "root_instantiation", AS_NAME(compilation.instantiation, instantiation_text), \
	  "A generic root was compiled for these type arguments." }

#define COMPILATION_FIELDS \
	{ "id", AS_ID(compilation.id), "Use it in /v1/compilations/{id}.", .in_table = true }, \
	TIME_FIELD, \
	PID_FIELD, \
	SERVICE_FIELD(compilation.service), \
	BUILD_FIELD(compilation.build), \
	TIER_FIELD, \
	{ "il_size", AS_INTEGER(compilation.il_size), "The root has this many bytes of IL." }, \
	{ "native_size", AS_INTEGER(compilation.native_size), \
	  "The JIT made this many bytes of machine code.", .in_table = true }, \
	{ "duration_us", AS_INTEGER(compilation.duration_us), "It took this many microseconds." }, \
	{ "inlined_count", AS_INTEGER(compilation.inlined), "The JIT inlined this many calls.", \
	  .in_table = true }, \
	{ "refused_count", AS_INTEGER(compilation.refused), "The JIT refused this many calls.", \
	  .in_table = true }, \
	{ "complete", AS_BOOLEAN(compilation.complete), "None of its events were lost." }, \
	{ "final", AS_BOOLEAN(compilation.final), \
	  "It is final code: the last optimised compilation of the root in its process." }, \
	ROOT_FIELDS(.in_table = true)

#define NESTING_FIELDS \
	{ "ordinal", AS_INTEGER(decision.ordinal), \
	  "A compilation's decisions are numbered from 1, in the order of the JIT's reports." }, \
	{ "parent", AS_INTEGER(decision.parent), "The call lies in the callee of the decision " \
	  "with this ordinal. It is 0 for a call in the root, and null if unplaced." }, \
	{ "depth", AS_POSITIVE(decision.depth), \
	  "A call in the root has depth 1, a call in its callee depth 2, and so on." }

#define DECISION_FIELDS \
	CALLER_FIELD(decision.caller, .in_table = true), \
	CALLER_ID_FIELD(decision.caller), \
	{ "callee", AS_NAME(decision.callee.method, method_name), \
	  "The JIT inlined or refused this method.", .in_table = true }, \
	CALLEE_ID_FIELD(decision.callee.method), \
	{ "callee_instantiation", AS_NAME(decision.instantiation, instantiation_text), \
	  "A generic callee was called with these type arguments." }, \
	CALLSITE_FIELD(decision.call.site), \
	IL_OFFSET_FIELD(decision.il_offset), \
	FILE_FIELD(decision.call.file), \
	LINE_FIELD(decision.call.statement.start.line, .in_table = true), \
	COLUMN_FIELD(decision.call.statement.start.column), \
	CALLEE_SIZE_FIELD(decision.callee.il_size), \
	{ "inlined", AS_BOOLEAN(inlined), "The JIT inlined the call.", .in_table = true }, \
	{ "reason", AS_NAME(decision.reason, reason_text), \
	  "The JIT refused the call in these words. It is null if inlined.", .in_table = true }, \
	PLACEMENT_FIELD(placement, .in_table = true), \
	{ "discarded", AS_FLAG(decision.flags, NODE_DISCARDED), \
	  "The call is not in the code: its caller was refused, or OSR code starts after it.", \
	  .in_table = true }, \
	{ "guarded", AS_FLAG(decision.flags, NODE_GUARDED), \
	  "The callee is reached behind a check of the object's type." }, \
	{ "own", AS_FLAG(decision.flags, NODE_OWN), \
	  "The caller or the callee is the application's own code." }

#define TIER_PARAMETERS \
	{ "tier", PARAMETER_CHOICES, "Keep only what was compiled at one of these tiers.", \
	  .choices = tier_names }, \
	{ "final", PARAMETER_BOOLEAN, .description = "Keep only final code, which is a process's " \
	  "last optimised compilation of a method. If false, keep only the rest." }
#define WAIT_PARAMETER { "wait", PARAMETER_DURATION, \
	"If there is no row, wait up to this many seconds for one, at most 60.", .maximum = MINUTE }
/* clang-format on */

#define ROW struct decision_row
static const struct field decision_fields[] = {
	{ "id", AS_ID(id), "The id joins the compilation's id and the decision's ordinal." },
	TIME_FIELD,
	SERVICE_FIELD(compilation.service),
	BUILD_FIELD(compilation.build),
	PID_FIELD,
	{ "compilation", AS_ID(compilation.id), "The decision belongs to this compilation." },
	TIER_FIELD,
	NESTING_FIELDS,
	ROOT_FIELDS(),
	DECISION_FIELDS,
	JIT_ADDED_FIELD(AS_FLAG(decision.flags, NODE_ADDED)),
	REAL_REASON_FIELD(real_reason),
	OWN_POSITION_FIELDS(own),
	ORIGIN_FIELD(origin, .in_table = true),
	TRUST_FIELD(trust),
	{ 0 },
};

static const struct field node_fields[] = {
	NESTING_FIELDS,
	DECISION_FIELDS,
	REAL_REASON_FIELD(real_reason),
	{ "children", AS_OBJECTS(children, node_fields),
	  "These decisions are on calls in the callee." },
	JIT_ADDED_FIELD(AS_FLAG(decision.flags, NODE_ADDED)),
	OWN_POSITION_FIELDS(own),
	ORIGIN_FIELD(origin),
	TRUST_FIELD(trust),
	{ 0 },
};
#undef ROW

#define ROW struct stored_tail_call
static const struct field tail_call_fields[] = {
	{ "caller", AS_NAME(caller, method_name), "This method ends with the call." },
	{ "callee", AS_NAME(callee, method_name),
	  "It calls this method, unless through a pointer." },
	{ "prefixed", AS_BOOLEAN(prefixed), "The IL asks for a tail call." },
	{ "kind", AS_CHOICE(kind, tail_call_kinds),
	  "This says how the JIT made the tail call. It is null if the JIT refused." },
	{ "reason", AS_NAME(reason, reason_text), "The JIT refused it in these words." },
	{ 0 },
};
#undef ROW

#define ROW struct compilation_row
static const struct field compilation_fields[] = {
	COMPILATION_FIELDS,
	BUILD_ORIGIN_FIELD(compilation.build, .in_table = true),
	{ 0 },
};

static const struct field tree_fields[] = {
	COMPILATION_FIELDS,
	{ "decisions", AS_OBJECTS(placed, node_fields),
	  "These decisions are on calls in the root." },
	{ "unplaced", AS_OBJECTS(unplaced, node_fields), "These decisions have no known parent." },
	{ "tail_calls", AS_OBJECTS(compilation.tail_calls, tail_call_fields),
	  "These are the JIT's decisions on turning a method's last call into a jump." },
	BUILD_ORIGIN_FIELD(compilation.build),
	{ 0 },
};
#undef ROW

struct polling {
	const char *cursor;
};

#define ROW struct polling
static const struct field polling_fields[] = {
	{ "cursor", AS_TEXT(cursor),
	  "Pass it as after, in ascending order, to get what has been stored since." },
	{ 0 },
};
#undef ROW

/* `end` lies past everything stored, so that the next poll need not pass over the same rows. */
static void set_cursor(struct request *request, const char *end)
{
	const char *next = request->page.descending ? NULL : reply_next(request);

	reply_describe(request, &(struct polling){ next ?: end });
}

static int prepare_search(struct request *request, struct history_search *search)
{
	*search = (struct history_search){
		.tiers = request_number(request, "tier", -1),
		.final = request_number(request, "final", NO_VALUE),
		.reason = find_reason(request->reader, request_text(request, "reason")),
		.inlined = request_number(request, "inlined", NO_VALUE),
		.compilation = request_number(request, "compilation", NO_VALUE),
	};
	if (request_methods(request, "root", &search->roots) < 0 ||
	    request_methods(request, "caller", &search->callers) < 0)
		return -EINVAL;
	return request_methods(request, "callee", &search->callees);
}

static int list_compilations(struct request *request)
{
	struct reader *reader = request->reader;
	struct history_search search;

	if (prepare_search(request, &search) < 0)
		return -EINVAL;

	struct stored_compilations found =
		find_compilations(reader, &request->filter, &request->page, &search);
	LIST_FOREACH (each, found)
		reply_add_at(request, &(struct compilation_row){ .compilation = *each }, each->id);
	set_cursor(request,
		   arena_printf(request->arena, "%" PRId64, newest_compilation_id(reader)));
	return 0;
}

static const struct parameter compilation_parameters[] = {
	METHOD_PARAMETERS("root", "Keep only the compilations of this method."),
	TIER_PARAMETERS,
	WAIT_PARAMETER,
	{ 0 },
};

const struct route compilations_route = {
	.path = "/v1/compilations",
	.name = "compilations",
	.summary = "Every run of the JIT, in the order stored",
	.description = "scope=own keeps those in which the root or any decision is own code.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = compilation_parameters,
	.fields = compilation_fields,
	.extra_fields = polling_fields,
	.run = list_compilations,
};

static struct decision_row describe_decision(struct explainer *explainer, int64_t build,
					     const struct stored_decision *decision)
{
	struct reader *reader = explainer->reader;
	const struct refusal refusal =
		refusal_of(reader, build, decision->reason, decision->callee.id, decision->flags);
	struct decision_row row = {
		.decision = *decision,
		.own = locate_call(&explainer->locator, reader, decision->caller_body,
				   &decision->call),
		.inlined = !decision->reason,
		.placement = decision_placement(decision->il_offset, decision->flags),
		.origin = stored_build(reader, build)->origin,
		.trust = trust_in_decision(reader, build, &refusal),
		.real_reason = reason_resolve(&refusal),
	};

	if (row.own.start.line > 0)
		row.decision.call.file = call_file(decision->caller_body, &decision->call);
	if (decision->flags & NODE_UNNAMED_GUESS)
		row.decision.callee.il_size = NO_VALUE;
	if (decision->flags & NODE_ADDED)
		row.decision.il_offset = NO_VALUE;
	return row;
}

static void add_decisions(struct request *request, struct explainer *explainer,
			  const struct stored_compilation *compilation)
{
	LIST_FOREACH (decision, compilation->decisions) {
		struct decision_row row =
			describe_decision(explainer, compilation->build, decision);

		row.id = arena_printf(request->arena, "%" PRId64 "_%" PRId64, compilation->id,
				      decision->ordinal);
		row.compilation = *compilation;
		reply_add_at(request, &row, compilation->id, decision->ordinal);
	}
}

static int list_decisions(struct request *request)
{
	struct reader *reader = request->reader;
	AUTO_EXPLAINER struct explainer explainer = { .reader = reader };
	const char *site_id = request_text(request, "callsite");
	struct history_search search;
	struct site_key site;

	if (prepare_search(request, &search) < 0)
		return -EINVAL;
	if (site_id && !parse_site(site_id, &site))
		return request_fail(request, FAILURE_BAD_PARAMETER,
				    "callsite: expected a call site's id, not \"%.100s\"", site_id);
	search.site = site_id ? &site : NULL;

	struct stored_compilations found =
		find_decisions(reader, &request->filter, &request->page, &search);
	LIST_FOREACH (compilation, found)
		add_decisions(request, &explainer, compilation);
	set_cursor(request, arena_printf(request->arena, "%" PRId64 "_0",
					 newest_compilation_id(reader) + 1));
	return 0;
}

static const struct parameter decision_parameters[] = {
	METHOD_PARAMETERS("root", "Keep only the decisions made while compiling this method."),
	METHOD_PARAMETERS("caller", "Keep only the calls that are written in this method."),
	METHOD_PARAMETERS("callee", "Keep only the calls to this method."),
	{ "inlined", PARAMETER_BOOLEAN,
	  .description = "Keep only the inlined calls or, if false, the refused ones." },
	{ "reason", .description = "Keep only the refusals whose reason is exactly this text." },
	TIER_PARAMETERS,
	{ "compilation", PARAMETER_INTEGER,
	  .description = "Keep only the decisions of the compilation with this id." },
	{ "callsite", .description = "Keep only the decisions on the call site with this id." },
	WAIT_PARAMETER,
	{ 0 },
};

const struct route decisions_route = {
	.path = "/v1/decisions",
	.name = "decisions",
	.summary = "Every inlining decision, in the order stored",
	.description = "To follow, pass each reply's cursor as after, with wait. No row is missed "
		       "or repeated.",
	.kind = ROUTE_LIST,
	.filters = FILTER_ALL,
	.parameters = decision_parameters,
	.fields = decision_fields,
	.extra_fields = polling_fields,
	.run = list_decisions,
};

/* A decision among its siblings. A parent may come after its children: see `discarded`. */
struct branch {
	const struct stored_decision *decision; /* NULL once it is shown */
	struct branch *first_child;
	struct branch *next_sibling;
};

static struct branch *branch_at(struct map *branches, int64_t ordinal)
{
	return map_ensure_id(branches, (uint64_t)ordinal, sizeof(struct branch), NULL);
}

static void show_branch(struct explainer *explainer, int64_t build, struct branch *branch,
			int depth, struct decision_rows *siblings)
{
	if (!branch->decision || depth > NESTING_MAX)
		return;

	struct decision_row row = describe_decision(explainer, build, TAKE(branch->decision));

	for (struct branch *child = branch->first_child; child; child = child->next_sibling)
		show_branch(explainer, build, child, depth + 1, &row.children);
	LIST_ADD(reader_arena(explainer->reader), *siblings, row);
}

static void nest_decisions(struct reader *reader, struct compilation_row *row)
{
	int64_t build = row->compilation.build;
	AUTO_EXPLAINER struct explainer explainer = { .reader = reader };
	AUTO_MAP struct map branches = { 0 };

	/* They come last first, so each goes to the front of its siblings. */
	LIST_FOREACH (decision, row->compilation.decisions) {
		struct branch *branch = branch_at(&branches, decision->ordinal);
		struct branch *parent = branch_at(&branches, decision->parent);

		branch->decision = decision;
		branch->next_sibling = parent->first_child;
		parent->first_child = branch;
	}
	for (struct branch *top = branch_at(&branches, 0)->first_child; top;
	     top = top->next_sibling)
		show_branch(&explainer, build, top, 1, &row->placed);
	for (struct branch *top = branch_at(&branches, NO_VALUE)->first_child; top;
	     top = top->next_sibling)
		show_branch(&explainer, build, top, 1, &row->unplaced);
	/* What is nested too deeply is still shown, with its parent's ordinal. */
	MAP_FOREACH (struct branch, branch, &branches)
		show_branch(&explainer, build, branch, 1, &row->unplaced);
}

static int show_compilation(struct request *request)
{
	int64_t id;

	if (request_row_id(request, "compilation", &id) < 0)
		return -EINVAL;

	struct compilation_row row = { .compilation = read_compilation(request->reader, id) };
	if (!row.compilation.id)
		return request_fail(request, FAILURE_NOT_FOUND, "no such compilation: %" PRId64,
				    id);
	nest_decisions(request->reader, &row);
	reply_describe(request, &row);
	return 0;
}

const struct route compilation_route = {
	.path = "/v1/compilations/{id}",
	.name = "compilation",
	.summary = "One compilation, with its inline tree and tail calls",
	.kind = ROUTE_DOCUMENT,
	.fields = tree_fields,
	.run = show_compilation,
	.print_text = print_compilation_tree,
};
