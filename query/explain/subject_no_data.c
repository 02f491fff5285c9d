/* Tells "the JIT has not decided" from "we did not see it decide". */
#include "query/explain/subject.h"

#include "query/sql.h"
#include "store/flags.h"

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
	bool attached_late;
	bool lost_events;
};

bool subject_has_verdicts(struct request *request, const struct subject *subject)
{
	return sql_scalar(
		request,
		"SELECT EXISTS (SELECT 1 FROM build_site WHERE build = ?1 AND caller = ?3 AND body = ?2)"
		" OR EXISTS (SELECT 1 FROM tree t CROSS JOIN build_tree f"
		"  ON f.build = ?1 AND f.tree = t.id WHERE t.root = ?2)"
		" OR EXISTS (SELECT 1 FROM node n CROSS JOIN build_tree f"
		"  ON f.build = ?1 AND f.tree = n.tree"
		"  WHERE n.callee = ?2 AND n.reason IS NULL AND NOT n.flags & ?4)",
		subject->build.id, subject->body, subject->method, NODE_DISCARDED);
}

static void read_compilations(struct request *request, const struct subject *subject,
			      struct history *history)
{
	AUTO_SQL struct sql *rows =
		sql_select(request,
			   "SELECT DISTINCT c.tier, c.flags & ?3 FROM tree t"
			   " CROSS JOIN compilation c ON c.tree = t.id"
			   " CROSS JOIN process p ON p.id = c.process"
			   " WHERE t.root = ?2 AND p.build = ?1",
			   subject->build.id, subject->body, COMPILATION_INCOMPLETE);

	while (sql_next(rows)) {
		int64_t tier = sql_integer(rows, 0);

		if (tier == TIER_0)
			history->at_tier0 = true;
		else if (tier == TIER_0_INSTRUMENTED || tier == TIER_1_INSTRUMENTED)
			history->instrumented = true;
		else if (tier == TIER_MINOPTS)
			history->unoptimized = true;
		else if (sql_integer(rows, 1))
			history->incomplete = true;
	}
}

static struct history read_history(struct request *request, const struct subject *subject)
{
	/* One process that was watched throughout shows that nothing was missed. */
	AUTO_SQL struct sql *row = sql_select(
		request,
		"SELECT min(attached_late), min(attached_late OR lost_events > 0 OR"
		" EXISTS (SELECT 1 FROM gap WHERE process = p.id)) FROM process p WHERE build = ?1",
		subject->build.id);
	struct history history = { 0 };

	if (sql_next(row)) {
		history.attached_late = sql_integer(row, 0);
		history.lost_events = sql_integer(row, 1) && !history.attached_late;
	}
	read_compilations(request, subject, &history);
	return history;
}

static struct no_data never_optimized(const struct subject *subject, const struct history *history)
{
	if (subject->module != 0 && subject->il_size <= 0)
		return (struct no_data){ "no_il", "The method has no IL: it is abstract, extern or "
						  "part of the runtime." };
	if (subject->module_flags & MODULE_DEBUG)
		return (struct no_data){ "debug_build",
					 "Its assembly is a Debug build, which the JIT never "
					 "optimises. Build with -c Release." };
	if (history->unoptimized || (subject->flags & BODY_NO_OPTIMIZATION))
		return (struct no_data){
			"not_optimized",
			"The JIT does not optimise it: it is marked NoOptimization, is "
			"too large, runs only once, or a debugger is attached."
		};
	return (struct no_data){ 0 };
}

static struct no_data not_yet_optimized(struct request *request, const struct subject *subject,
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
	if (subject->module_flags & MODULE_READY_TO_RUN)
		return (struct no_data){
			"precompiled",
			arena_printf(
				request->arena,
				"Its assembly is precompiled (ReadyToRun), and the JIT has not "
				"been seen to recompile it, which takes about 30 calls.%s",
				history->attached_late ? late_note : "")
		};
	return (struct no_data){ 0 };
}

static struct no_data not_seen(const struct subject *subject, const struct history *history)
{
	if (subject->body == 0)
		return (struct no_data){ "never_seen", "The JIT has not been seen to compile or to "
						       "inline it in this build." };
	if (history->attached_late)
		return (struct no_data){
			"before_attach",
			"We attached after the process had started, and the runtime "
			"reports a decision only once: it was compiled before that, or "
			"has not run. Restart the process to see it."
		};
	if (history->lost_events)
		return (struct no_data){
			"lost_events",
			"It was not seen to be compiled, but events were lost: it may "
			"have been among them, or has not run."
		};
	return (struct no_data){ "never_seen", "It has not run in this build: the JIT has neither "
					       "compiled nor inlined it." };
}

struct no_data subject_no_data(struct request *request, const struct subject *subject)
{
	struct history history;
	struct no_data no_data;

	if (subject_has_verdicts(request, subject))
		return (struct no_data){ 0 };
	history = read_history(request, subject);
	no_data = never_optimized(subject, &history);
	if (!no_data.cause)
		no_data = not_yet_optimized(request, subject, &history);
	return no_data.cause ? no_data : not_seen(subject, &history);
}
