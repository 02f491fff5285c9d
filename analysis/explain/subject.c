#include "analysis/explain/subject.h"

#include "common/map.h"
#include "store/read/decisions.h"

#include <inttypes.h>

const char *const no_data_causes[] = {
	"no_il",       "debug_build",	"not_optimized", "tier0", "lost_events",
	"precompiled", "before_attach", "never_seen",	 NULL,
};

static const char late_note[] =
	" We attached after the process had started, so it may also have been optimised before that.";

struct history {
	bool at_tier0;
	bool instrumented;
	bool unoptimized;
	bool incomplete; /* an optimising compilation has a gap in its events */
	struct blind_spots blind;
};

static struct history read_history(struct reader *reader, const struct subject *subject)
{
	struct compiled_versions versions =
		compiled_versions(reader, subject->build.id, subject->body.id);
	struct history history = { .blind = build_blind_spots(reader, subject->build.id) };

	LIST_FOREACH (version, versions) {
		if (version->tier == TIER_0)
			history.at_tier0 = true;
		else if (version->tier == TIER_0_INSTRUMENTED ||
			 version->tier == TIER_1_INSTRUMENTED)
			history.instrumented = true;
		else if (version->tier == TIER_MINOPTS)
			history.unoptimized = true;
		else if (version->flags & COMPILATION_INCOMPLETE)
			history.incomplete = true;
	}
	return history;
}

static struct no_data never_optimized(const struct subject *subject, const struct history *history)
{
	if (subject->body.module != 0 && subject->body.il_size <= 0)
		return (struct no_data){ "no_il", "The method has no IL: it is abstract, extern or "
						  "part of the runtime." };
	if (subject->module.flags & MODULE_DEBUG)
		return (struct no_data){ "debug_build",
					 "Its assembly is a Debug build, which the JIT never "
					 "optimises. Build with -c Release." };
	if (history->unoptimized || (subject->body.flags & BODY_NO_OPTIMIZATION))
		return (struct no_data){
			"not_optimized",
			"The JIT does not optimise it: it is marked NoOptimization, is "
			"too large, runs only once, or a debugger is attached."
		};
	return (struct no_data){ 0 };
}

static struct no_data not_yet_optimized(struct reader *reader, const struct subject *subject,
					const struct history *history)
{
	if (history->incomplete)
		return (struct no_data){
			"lost_events",
			"It was optimised, but some of that compilation's events were "
			"lost, so its decisions are listed and give no verdicts."
		};
	if (history->instrumented)
		return (struct no_data){
			"tier0", "It is warm, and runs instrumented code that gathers a profile. "
				 "Its final code follows after about 30 more calls."
		};
	if (history->at_tier0)
		return (struct no_data){
			"tier0", "It is still at tier 0, where nothing is inlined. The JIT "
				 "optimises a method after about 30 calls; `inlinewatch analyze` "
				 "shows its verdicts without waiting."
		};
	if (subject->module.flags & MODULE_READY_TO_RUN)
		return (struct no_data){
			"precompiled",
			arena_printf(
				reader_arena(reader),
				"Its assembly is precompiled (ReadyToRun), and the JIT has not "
				"been seen to recompile it, which takes about 30 calls.%s",
				history->blind.attached_late ? late_note : "")
		};
	return (struct no_data){ 0 };
}

static struct no_data not_seen(const struct subject *subject, const struct history *history)
{
	if (subject->body.id == 0)
		return (struct no_data){ "never_seen", "The JIT has not been seen to compile or to "
						       "inline it in this build." };
	if (history->blind.attached_late)
		return (struct no_data){
			"before_attach",
			"We attached after the process had started, and the runtime "
			"reports a decision only once: it was compiled before that, or "
			"has not run. Restart the process to see it."
		};
	if (history->blind.has_gaps)
		return (struct no_data){
			"lost_events",
			"It was not seen to be compiled, but events were lost: it may "
			"have been among them, or has not run."
		};
	return (struct no_data){ "never_seen", "It has not run in this build: the JIT has neither "
					       "compiled nor inlined it." };
}

/* Tells "the JIT has not decided" from "we did not see it decide". */
static struct no_data why_no_verdicts(struct reader *reader, const struct subject *subject)
{
	struct history history = read_history(reader, subject);
	struct no_data no_data = never_optimized(subject, &history);

	if (!no_data.cause)
		no_data = not_yet_optimized(reader, subject, &history);
	return no_data.cause ? no_data : not_seen(subject, &history);
}

/* Of each service's newest build with the method, the newest in which the JIT met it. */
static struct appearance best_appearance(struct reader *reader, struct search_scope scope,
					 int64_t method)
{
	struct appearances all = method_appearances(reader, scope, method);
	AUTO_MAP struct map newest_by_service = { 0 };

	LIST_FOREACH (appearance, all) {
		int64_t service = stored_build(reader, appearance->build)->service;
		int64_t *newest = map_ensure_id(&newest_by_service, service, sizeof(*newest), NULL);

		*newest = *newest ?: appearance->build;
		if (appearance->build == *newest && appears_in_final_code(reader, *appearance))
			return *appearance;
	}
	return all.count > 0 ? all.items[0] : unresolved_appearance(reader, scope, method);
}

int subject_find(struct reader *reader, struct search_scope scope, int64_t method,
		 struct subject *subject)
{
	*subject = (struct subject){ .method = *stored_method(reader, method) };
	if (subject->method.id == 0)
		return reader_fail(reader, FAILURE_NOT_FOUND, "no such method: %" PRId64, method);

	struct appearance found = best_appearance(reader, scope, method);
	if (found.build == 0)
		found.build = scope.build ?: recent_build(reader, scope.service, 0);
	subject->build = *stored_build(reader, found.build);
	subject->body = *stored_body(reader, found.body);
	subject->module = *stored_module(reader, subject->body.module);
	if (!body_is_optimized(reader, found.build, &subject->body))
		subject->no_data = why_no_verdicts(reader, subject);
	return 0;
}

bool state_machine_is_outdated(struct reader *reader, struct search_scope scope, int64_t method)
{
	int64_t owner = state_machine_owner(reader, method);

	return owner && (stored_body(reader, best_appearance(reader, scope, owner).body)->flags &
			 BODY_ASYNC);
}
