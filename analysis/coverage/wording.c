/* Puts causes and their remedies into words. No remedy is given that is in force already. */
#include "analysis/coverage/diagnosis.h"

#include "common/buffer.h"
#include "common/clock.h"
#include "dotnet/eventpipe/runtime_events.h"
#include "store/read/builds.h"

#include <inttypes.h>

/* The daemon attaches well within this, so it was running when such a process started. */
#define PROMPT_ATTACH (2 * SECOND)

#define RECORD_WITH_KEYWORDS "Record it again with --providers " RUNTIME_INLINING_SPEC "."
#define RESTART "Start it again, and give it the same work."
#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@"
#define ANALYZE "`inlinewatch analyze` judges code without running it"

/* Each story follows "Process 123" or "It". */
static const struct {
	const char *story;
	const char *remedy;
} gap_words[] = {
	[GAP_DROPPED] = { "lost events, because they came faster than they were read.",
			  "Run it again when the host is less busy." },
	[GAP_DATABASE] = { "lost events, because the database could not be written.",
			   "Make room on the disk, or end what locks the database, and run it "
			   "again." },
	[GAP_LIMIT] = { "lost events, because it reached the limit on what one process may store.",
			"`inlinewatch run` has no such limit." },
	[GAP_DETACHED] = { "lost events, because it was not being recorded for a time.", RESTART },
	[GAP_CUT] = { "has a trace that was cut short.",
		      "Import the whole file, or let the tracing tool finish it." },
	[GAP_KILLED] = { "ended abruptly: it was killed or crashed before it had sent its last "
			 "events.",
			 "Let it exit by itself, or stop it with a signal that it handles." },
	[GAP_DAEMON_DIED] = { "lost events, because the daemon stopped abruptly.", RESTART },
	[GAP_TRIMMED] = { "has had its oldest compilations removed to make room.",
			  "Raise max_size to keep them." },
	[GAP_FULL] = { "lost events, because the database had reached max_size.",
		       "Raise max_size, and run it again." },
	[GAP_LATE] = { "was already running when we attached, and the runtime reports a decision "
		       "only once.",
		       "Restart the process while the daemon runs." },
	[GAP_UNFINISHED] = { "has a recording that is unfinished.",
			     "If the command that stores it has ended, run that again." },
	[GAP_NO_JIT_EVENTS] = { "has a trace without compilations: it lacks the keyword 0x10 at "
				"level 5, or nothing was compiled meanwhile.",
				RECORD_WITH_KEYWORDS },
	[GAP_NO_INLINING_EVENTS] = { "has a trace without inlining events: it lacks the keyword "
				     "0x1000.",
				     RECORD_WITH_KEYWORDS },
	[GAP_NO_MODULE_EVENTS] = { "has a trace that names no assembly, and may have begun late: it lacks the keyword 0x8.",
				   RECORD_WITH_KEYWORDS },
	[GAP_FORGOTTEN] = { "was recorded only in part, and has since expired.",
			    "Run the build again." },
};

static const struct {
	const char *phrase;
	const char *of_method;
	const char *of_code;
} cause_words[CAUSE_COUNT] = {
	[CAUSE_NO_IL] = { "without IL",
			  "The method has no IL: it is abstract, extern or part of the runtime." },
	[CAUSE_DEBUG_BUILD] = { "in a Debug build",
				"Its assembly is a Debug build, which the JIT never optimises.",
				"The JIT never optimises a Debug build." },
	[CAUSE_NOT_OPTIMIZED] = { "in methods that the JIT does not optimise",
				  "The JIT does not optimise it: it is marked NoOptimization, is too "
				  "large, runs only once, a debugger is attached, or DOTNET_JITMinOpts is set.",
				  "The JIT does not optimise a method that is marked NoOptimization, "
				  "is too large or runs only once, nor any under a debugger or with DOTNET_JITMinOpts." },
	[CAUSE_TIER0] = { "still at tier 0",
			  "It is still at tier 0, where nothing is inlined: the JIT optimises a "
			  "method after about 30 calls.",
			  "Nothing is inlined at tier 0, and the JIT optimises a method only after "
			  "about 30 calls." },
	[CAUSE_LOST_EVENTS] = { "perhaps among lost events", NULL,
				"Some compilations were not recorded whole." },
	[CAUSE_PRECOMPILED] = { "precompiled",
				"Its assembly is precompiled (ReadyToRun), so it runs without the JIT "
				"if it runs at all.",
				"Precompiled (ReadyToRun) code runs without the JIT." },
	[CAUSE_BEFORE_ATTACH] = { "perhaps compiled before we attached" },
	[CAUSE_NEVER_SEEN] = { "in code that has not run",
			       "It has not run while this build was recorded: the JIT has neither "
			       "compiled nor inlined it.",
			       "The JIT decides nothing about code that does not run." },
	[CAUSE_KILLED] = { "not seen before the process was killed" },
	[CAUSE_CUT_SHORT] = { "not seen before the recording broke off" },
	[CAUSE_MISSING_KEYWORD] = { "missing from the trace" },
	[CAUSE_FILES_UNREADABLE] = { "in files that could not be read" },
	[CAUSE_NOT_ANALYZED] = { "not compiled by `analyze`",
				 "`inlinewatch analyze` did not compile it: it is not own "
				 "code, was left out by --only, or was skipped.",
				 "`inlinewatch analyze` leaves out what --only does not name, and what "
				 "it reports as skipped." },
	[CAUSE_EXPIRED] = { "in code whose history has expired",
			    "It has no final code, and the compilations that could tell why have "
			    "expired.",
			    "The compilations that could tell why have expired." },
	[CAUSE_DYNAMIC_LIMIT] = { "in code that has not run, or only within dynamic code",
				  "It was not seen to be optimised. It may have been, as part of dynamic "
				  "code that was beyond its share and was only counted.",
				  "Dynamic code was beyond its share and was only counted, with "
				  "whatever was inlined into it." },
};

#define OPTIMIZED_BEFORE "It was optimised before we attached, so its verdicts were not seen."
#define INSTRUMENTED_THEN                                                                          \
	"It was still gathering a profile when we attached, so its verdicts may yet come."

static const char *const at_attach_words[] = {
	[TIER_MINOPTS] =
		"It was compiled before we attached, without optimisation, so it inlines nothing.",
	[TIER_OPTIMIZED] = OPTIMIZED_BEFORE,
	[TIER_0] = "It was still at tier 0 when we attached, so its verdicts may yet come: the JIT "
		   "optimises a method after about 30 calls.",
	[TIER_1] = OPTIMIZED_BEFORE,
	[TIER_OSR] =
		"Its loops were optimised (OSR) before we attached, so their verdicts were not seen.",
	[TIER_0_INSTRUMENTED] = INSTRUMENTED_THEN,
	[TIER_1_INSTRUMENTED] = INSTRUMENTED_THEN,
	[TIER_PRECOMPILED] =
		"It ran precompiled (ReadyToRun) code when we attached, and the JIT had not "
		"compiled it.",
};

const char *cause_phrase(enum cause cause)
{
	return cause_words[cause].phrase;
}

static void add_sentence(struct buffer *text, const char *sentence)
{
	if (sentence)
		buffer_printf(text, "%s%s", text->size ? " " : "", sentence);
}

/* `recording` is NULL where the question is about the process alone. */
static const char *remedy_for_gap(const struct build_recording *recording,
				  const struct recording_gap *gap)
{
	bool is_imported = gap->flags & PROCESS_IMPORTED;

	if (gap->kind == GAP_DROPPED && is_imported)
		return "Record it again with a larger buffer.";
	if (gap->kind != GAP_LATE)
		return gap_words[gap->kind].remedy;
	if (recording && recording->seen_from_start > 0)
		return "Give the same work to a process that is recorded from its start.";
	if (is_imported)
		return "Trace it from its start, as `inlinewatch record -- COMMAND` does.";
	if (gap->ended - gap->started < PROMPT_ATTACH)
		return "Restart the process if the daemon was not running yet; otherwise have it wait "
		       "for the daemon, with diagnostic_port in inlinewatch.conf(5).";
	return gap_words[GAP_LATE].remedy;
}

static void add_story(struct buffer *text, const struct recording_gap *gap)
{
	if (gap->process) {
		add_sentence(text, "Process");
		buffer_printf(text, " %" PRId64, gap->pid);
	} else {
		add_sentence(text, "A process");
	}
	add_sentence(text, gap_words[gap->kind].story);
}

/* The reader may paste it into a shell, and the watched program chose the name. */
static void add_shell_word(struct buffer *text, const char *word)
{
	bool is_plain = *word && strspn(word, PLAIN_IN_SHELL) == strlen(word);

	buffer_add_text(text, is_plain ? " " : " '");
	for (const char *at = word; *at; at++) {
		if (*at == '\'')
			buffer_add_text(text, "'\\'");
		buffer_add_char(text, *at);
	}
	buffer_add_text(text, is_plain ? "" : "'");
}

/* For one method, or with 0 for all. NULL unless a live process was attached late. */
static const char *offer_prediction(struct reader *reader, int64_t build, int64_t method,
				    const struct recording_gap *gap)
{
	if (!gap || gap->kind != GAP_LATE || (gap->flags & PROCESS_IMPORTED))
		return NULL;

	int64_t service = stored_build(reader, build)->service;
	bool is_latest = recent_build(reader, service, 0) == build;
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_add_text(&text, method ? "`inlinewatch why" : "`inlinewatch findings");
	if (method)
		add_shell_word(&text, method_name(reader, method) ?: "METHOD");
	buffer_add_text(&text, is_latest ? " --service" : " --build");
	add_shell_word(&text,
		       (is_latest ? service_name(reader, service) : build_hash(reader, build))
			       ?: "");
	buffer_add_text(&text, " --predict` predicts the verdicts without a restart.");
	return arena_strdup(reader_arena(reader), buffer_text(&text));
}

/* `offer` may be NULL. */
static void add_gaps(struct buffer *text, const struct build_recording *recording,
		     const struct diagnosis *diagnosis, const char *offer)
{
	add_story(text, diagnosis->gap);
	add_sentence(text, offer);
	add_sentence(text, remedy_for_gap(recording, diagnosis->gap));
	if (!diagnosis->other_gap)
		return;
	add_story(text, diagnosis->other_gap);
	add_sentence(text, remedy_for_gap(recording, diagnosis->other_gap));
}

/* With tiering off alone, precompiled code is never replaced. */
static const char *remedy_for_cold_code(const struct build_recording *recording,
					const struct diagnosis *diagnosis)
{
	bool stays_precompiled = diagnosis->is_ready_to_run && recording->may_run_precompiled > 0;

	if (stays_precompiled && recording->untiered > 0)
		return "With tiering off, the JIT never replaces such code: set DOTNET_ReadyToRun=0 "
		       "as well.";
	if (recording->untiered > 0 || recording->analyzed > 0)
		return "Give the program more work.";
	if (stays_precompiled)
		return "Give the program more work, or set both DOTNET_ReadyToRun=0 and "
		       "DOTNET_TieredCompilation=0 to optimise each method at its first call.";
	return "Give the program more work, or set DOTNET_TieredCompilation=0 to optimise each "
	       "method at its first call.";
}

static const char *remedy_for_unread_file(const struct build_recording *recording)
{
	if (recording->imported > 0)
		return "Name its folder with --assemblies, and import into a new database.";
	return "Keep it in place and readable while the program runs, and restart that.";
}

static const char *remedy_for_cause(const struct build_recording *recording,
				    const struct diagnosis *diagnosis)
{
	switch (diagnosis->cause) {
	case CAUSE_DEBUG_BUILD:
		return "Build with -c Release.";
	case CAUSE_TIER0:
	case CAUSE_PRECOMPILED:
		return remedy_for_cold_code(recording, diagnosis);
	case CAUSE_NEVER_SEEN:
		if (recording->analyzed > 0)
			return "Give the program work that reaches it.";
		return "Give the program work that reaches it; or " ANALYZE ".";
	case CAUSE_FILES_UNREADABLE:
		return remedy_for_unread_file(recording);
	case CAUSE_DYNAMIC_LIMIT:
		return "`inlinewatch run` stores all dynamic code.";
	case CAUSE_NOT_ANALYZED:
		return "`inlinewatch run` records whatever runs.";
	case CAUSE_LOST_EVENTS:
	case CAUSE_EXPIRED:
		return "Run the build again.";
	default:
		return NULL;
	}
}

static bool rests_on_gap(const struct diagnosis *diagnosis)
{
	return diagnosis->gap && cause_of_gap(diagnosis->gap) == diagnosis->cause;
}

static struct no_data finish(struct reader *reader, enum cause cause, const struct buffer *text)
{
	return (struct no_data){ no_data_causes[cause],
				 arena_strdup(reader_arena(reader), buffer_text(text)) };
}

static void add_cause(struct buffer *text, const struct build_recording *recording,
		      const struct diagnosis *diagnosis, const char *statement)
{
	add_sentence(text, statement);
	if (diagnosis->cause == CAUSE_FILES_UNREADABLE) {
		add_sentence(text, diagnosis->unread->path);
		buffer_printf(text, " could not be read: %s.", diagnosis->unread->cause);
	}
	add_sentence(text, remedy_for_cause(recording, diagnosis));
}

static const char *what_was_seen(const struct diagnosis *diagnosis)
{
	if (diagnosis->progress == SEEN_IN_PART)
		return "It was optimised, but that compilation was not recorded whole, so it gives no "
		       "verdicts.";
	if (rests_on_gap(diagnosis) && diagnosis->progress != SEEN_NEVER)
		return "It was last seen before it was optimised, but may have been optimised since.";
	if (rests_on_gap(diagnosis) || diagnosis->cause == CAUSE_FILES_UNREADABLE)
		return "It was not seen to be compiled, but may have been.";
	if (diagnosis->cause == CAUSE_TIER0 && diagnosis->has_osr_code)
		return "Only its loops have been optimised (OSR). The calls before them run in tier 0 code, which "
		       "inlines nothing, until the method has been called about 30 times.";
	if (diagnosis->cause == CAUSE_TIER0 && diagnosis->progress == SEEN_INSTRUMENTED)
		return "It is not optimised for good yet: it runs instrumented code that gathers a "
		       "profile, and its final code follows after about 30 more calls.";
	return cause_words[diagnosis->cause].of_method;
}

/* The late attach hid none of its own verdicts, so a restart is not the remedy. */
static void add_cold_at_attach(struct buffer *text, const struct build_recording *recording,
			       const struct diagnosis *diagnosis)
{
	if (diagnosis->at_attach != TIER_MINOPTS) {
		add_sentence(text, "A caller that was optimised earlier may have inlined it.");
		add_sentence(text, remedy_for_cold_code(recording, diagnosis));
	}
	if (diagnosis->other_gap) {
		add_story(text, diagnosis->other_gap);
		add_sentence(text, remedy_for_gap(recording, diagnosis->other_gap));
	}
}

/* A trace's rundown is at its end, and one without compilations cannot tell what came when. */
static const char *what_was_listed(const struct diagnosis *diagnosis)
{
	if (diagnosis->gap->kind != GAP_LATE && tier_is_optimized(diagnosis->at_attach))
		return "It was optimised before we attached, or unseen since.";
	return at_attach_words[diagnosis->at_attach];
}

struct no_data describe_method(struct reader *reader, int64_t build, int64_t method,
			       const struct diagnosis *diagnosis)
{
	const struct build_recording *recording = build_recording(reader, build);
	const char *offer = offer_prediction(reader, build, method, diagnosis->gap);
	AUTO_BUFFER struct buffer text = { 0 };

	if (diagnosis->at_attach != TIER_UNKNOWN) {
		add_sentence(&text, what_was_listed(diagnosis));
		if (tier_is_optimized(diagnosis->at_attach) || diagnosis->gap->kind != GAP_LATE)
			add_gaps(&text, recording, diagnosis, offer);
		else
			add_cold_at_attach(&text, recording, diagnosis);
		return finish(reader, diagnosis->cause, &text);
	}
	if (rests_on_gap(diagnosis)) {
		add_sentence(&text, what_was_seen(diagnosis));
		add_gaps(&text, recording, diagnosis, offer);
		return finish(reader, diagnosis->cause, &text);
	}
	add_cause(&text, recording, diagnosis, what_was_seen(diagnosis));
	if (diagnosis->is_hidden) {
		add_sentence(&text, "It may also have been optimised unseen.");
		add_gaps(&text, recording, diagnosis, offer);
	}
	return finish(reader, diagnosis->cause, &text);
}

static struct no_data word_gaps(struct reader *reader, int64_t build,
				const struct diagnosis *diagnosis, const char *offer)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (!diagnosis->is_hidden)
		return (struct no_data){ 0 };
	add_gaps(&text, build_recording(reader, build), diagnosis, offer);
	return finish(reader, cause_of_gap(diagnosis->gap), &text);
}

struct no_data describe_gaps(struct reader *reader, int64_t build,
			     const struct diagnosis *diagnosis)
{
	return word_gaps(reader, build, diagnosis, NULL);
}

struct no_data describe_hidden_code(struct reader *reader, int64_t build,
				    const struct diagnosis *diagnosis)
{
	return word_gaps(reader, build, diagnosis,
			 offer_prediction(reader, build, 0, diagnosis->gap));
}

struct no_data describe_code(struct reader *reader, int64_t build,
			     const struct diagnosis *diagnosis)
{
	const struct build_recording *recording = build_recording(reader, build);
	AUTO_BUFFER struct buffer text = { 0 };

	if (rests_on_gap(diagnosis))
		add_gaps(&text, recording, diagnosis,
			 offer_prediction(reader, build, 0, diagnosis->gap));
	else
		add_cause(&text, recording, diagnosis, cause_words[diagnosis->cause].of_code);
	return finish(reader, diagnosis->cause, &text);
}

const char *why_partial(struct reader *reader, int64_t process)
{
	struct recording_gaps gaps = process_gaps(reader, process);
	AUTO_BUFFER struct buffer text = { 0 };

	LIST_FOREACH (gap, gaps) {
		add_sentence(&text, "It");
		add_sentence(&text, gap_words[gap->kind].story);
		add_sentence(&text, remedy_for_gap(NULL, gap));
	}
	return text.size ? arena_strdup(reader_arena(reader), buffer_text(&text)) : NULL;
}

const char *why_no_calls(struct reader *reader, int64_t build, const struct stored_body *body)
{
	const struct build_recording *recording = build_recording(reader, build);
	AUTO_BUFFER struct buffer text = { 0 };

	if ((body->flags & BODY_CALLS_LISTED) || (body->module != 0 && body->il_size <= 0))
		return NULL;
	if (body->module != 0 || body->id == 0)
		return "Its calls are listed once the JIT has optimised or inlined it.";

	const struct unread_file *file =
		unread_application_file(reader, build) ?: recording->unread.items;

	add_sentence(&text, "Its IL is in no file that could be read.");
	if (file) {
		buffer_printf(&text, " It may be in %s: %s.", file->path, file->cause);
		add_sentence(&text, remedy_for_unread_file(recording));
	} else if (recording->flags & PROCESS_LACKS_MODULE_EVENTS) {
		add_sentence(&text, "The process");
		add_sentence(&text, gap_words[GAP_NO_MODULE_EVENTS].story);
		add_sentence(&text, gap_words[GAP_NO_MODULE_EVENTS].remedy);
	} else {
		add_sentence(&text, "It may have been generated at run time.");
	}
	return arena_strdup(reader_arena(reader), buffer_text(&text));
}
