#include "cli/analyze/helper.h"

#include "cli/capture/progress.h"
#include "common/clock.h"
#include "common/io.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define JOB_DESCRIPTOR 3
#define REPLY_DESCRIPTOR 4
#define REPLY_SIZE_MAX 65536
#define START_PATIENCE (30 * SECOND)

/* One process of the helper. */
struct attempt {
	struct analyze_plan *plan;
	size_t next; /* no method before this one awaits a reply */
	struct buffer replies;
	bool is_ready;
	const char *fatal;
	bool timed_out;
	int64_t last_reply;
	size_t n_done;
	size_t n_selected;
};

static void attempt_clear(struct attempt *attempt)
{
	buffer_free(&attempt->replies);
}

int helper_find(char **path, struct error *error)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *uninstalled = NULL;

	if (self) {
		*strrchr(self, '/') = '\0';
		uninstalled = xasprintf("%s/helper/" HELPER_FILE, self);
	}
	if (uninstalled && access(uninstalled, R_OK) == 0)
		*path = TAKE(uninstalled);
	else if (access(PKGLIBEXECDIR "/" HELPER_FILE, R_OK) == 0)
		*path = xstrdup(PKGLIBEXECDIR "/" HELPER_FILE);
	else
		return error_set(
			error, -ENOENT,
			"analyze needs " PKGLIBEXECDIR "/" HELPER_FILE
			", which is built only where a .NET SDK is installed; install one, "
			"and run `make install` again");
	return 0;
}

static void add_paths(struct buffer *text, const char *kind, const struct text_list *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		AUTO_FREE char *path = realpath(paths->items[i], NULL);

		if (path && !strpbrk(path, "\t\n"))
			buffer_printf(text, "%s\t%s\n", kind, path);
	}
}

/* cli/helper/Program.cs describes the format. */
static int write_job(const struct helper_job *job, const struct analyze_plan *plan, int fd)
{
	AUTO_BUFFER struct buffer text = { 0 };

	buffer_printf(&text, "assembly\t%s\nfolder\t%s\n", job->target->path, job->target->folder);
	add_paths(&text, "dependency", job->own_files);
	add_paths(&text, "dependency", job->dependencies);
	add_paths(&text, "folder", job->folders);
	for (size_t i = 0; i < plan->count; i++) {
		const struct planned_method *method = &plan->methods[i];

		if (method->state == METHOD_PENDING)
			buffer_printf(&text, "method\t%x%s\n", method->token,
				      method->type_arguments ?: "");
	}
	if (io_write_all(fd, buffer_span(&text)) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return -EIO;
	return 0;
}

/* The helper answers in order, so this is the one that it is working on; or NULL. */
static struct planned_method *current_method(struct attempt *attempt)
{
	struct analyze_plan *plan = attempt->plan;

	while (attempt->next < plan->count && plan->methods[attempt->next].state != METHOD_PENDING)
		attempt->next++;
	return attempt->next < plan->count ? &plan->methods[attempt->next] : NULL;
}

static void take_reply(struct attempt *attempt, const char *line)
{
	struct planned_method *method = current_method(attempt);

	if (text_equal(line, "ready"))
		attempt->is_ready = true;
	else if (text_starts_with(line, "fatal "))
		attempt->fatal = arena_strdup(&attempt->plan->arena, line + strlen("fatal "));
	else if (method && text_equal(line, "ok"))
		method->state = METHOD_PREPARED;
	else if (method && text_starts_with(line, "skip "))
		analyze_plan_skip(attempt->plan, method, line + strlen("skip "));
	attempt->n_done += method && method->state != METHOD_PENDING;
	attempt->last_reply = clock_monotonic();
}

/* Returns whether there was anything to read. */
static bool read_replies(struct attempt *attempt, int fd)
{
	struct buffer *replies = &attempt->replies;
	ssize_t size = read(fd, buffer_reserve(replies, REPLY_SIZE_MAX), REPLY_SIZE_MAX);
	size_t start = 0;

	buffer_advance(replies, size > 0 ? (size_t)size : 0);
	for (char *end; (end = memchr(replies->data + start, '\n', replies->size - start));) {
		*end = '\0';
		take_reply(attempt, replies->data + start);
		start = (size_t)(end - replies->data) + 1;
	}
	buffer_drop_front(replies, start);
	if (replies->size > REPLY_SIZE_MAX)
		buffer_truncate(replies, REPLY_SIZE_MAX);
	return size > 0;
}

/* We keep the pipe's other end open, so it never reads as ended. */
static struct launch_result supervise(struct launch *launch, struct attempt *attempt, int replies,
				      int64_t patience)
{
	struct progress progress = { 0 };

	attempt->last_reply = clock_monotonic();
	while (launch_is_running(launch) && !attempt->timed_out) {
		launch_serve(launch, replies, SECOND / 4);
		if (!read_replies(attempt, replies))
			attempt->timed_out =
				clock_monotonic() - attempt->last_reply >
				(attempt->is_ready ? patience : MAX(patience, START_PATIENCE));
		progress_show(&progress, attempt->n_done, attempt->n_selected,
			      "Compiling: %zu of %zu methods", attempt->n_done,
			      attempt->n_selected);
	}
	progress_clear(&progress);
	if (attempt->timed_out)
		launch_signal(launch, SIGKILL);

	struct launch_result result = launch_finish(launch);
	while (read_replies(attempt, replies))
		continue;
	return result;
}

static int run_helper(const struct helper_job *job, const char *config, struct attempt *attempt,
		      struct launch_result *result, struct error *error)
{
	const char *command[] = { job->runtime->host, "exec", "--roll-forward", "LatestPatch",
				  "--runtimeconfig",  config, job->helper,	NULL };
	AUTO_CLOSE int job_file = memfd_create("job", MFD_CLOEXEC);
	AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int ends[2];

	if (job_file < 0 || nothing < 0 || write_job(job, attempt->plan, job_file) < 0 ||
	    pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(error, "cannot prepare the helper's job");

	AUTO_CLOSE int replies = ends[0];
	AUTO_CLOSE int helpers_end = ends[1];
	/* What a module initialiser prints must stay out of the report. */
	int output = job->confinement ? job->confinement->output : STDERR_FILENO;
	const struct launch_descriptor descriptors[] = {
		{ nothing, STDIN_FILENO },	   { output, STDOUT_FILENO },
		{ output, STDERR_FILENO },	   { job_file, JOB_DESCRIPTOR },
		{ helpers_end, REPLY_DESCRIPTOR },
	};
	const struct launch_options options = {
		.command = { (char *const *)command, job->environment, descriptors,
			     ARRAY_LENGTH(descriptors),
			     .prepare = job->confinement ? confinement_enter : NULL,
			     .context = job->confinement },
		.handler = capture_handler(job->capture),
	};
	struct launch *launch;

	fcntl(replies, F_SETFL, O_NONBLOCK);
	int code = launch_start(&options, &launch, error);
	if (code < 0)
		return code;
	*result = supervise(launch, attempt, replies, job->patience);
	return 0;
}

static void mark_compiled(struct analyze_plan *plan, struct compiled_methods found)
{
	LIST_FOREACH (compiled, found) {
		struct planned_method *method = analyze_plan_by_token(plan, compiled->token);

		if (method && method->state != METHOD_LEFT_OUT) {
			method->state = METHOD_COMPILED;
			method->compiled = *compiled;
		}
	}
}

/* Marks the methods whose compilation was stored by the recordings from `first` on. */
static int confirm_compiled(const struct helper_job *job, size_t first, struct analyze_plan *plan,
			    struct error *error)
{
	CLEANUP(reader_closep) struct reader *reader = NULL;
	size_t count;
	const struct recording_summary *summaries = capture_summaries(job->capture, &count);

	int result = capture_flush(job->capture, error);
	if (result >= 0)
		result = reader_open(job->db, &reader, error);
	if (result < 0)
		return result;
	reader_begin(reader, 0);
	for (size_t i = first; i < count; i++)
		mark_compiled(plan, read_compiled_methods(reader, summaries[i].process,
							  job->target->assembly->name));
	return reader_end(reader, error);
}

static const char *describe_end(struct attempt *attempt, const struct launch_result *result,
				int64_t patience)
{
	struct arena *arena = &attempt->plan->arena;

	if (attempt->timed_out)
		return arena_printf(arena, "the helper hung for %lld s",
				    (long long)(patience / SECOND));
	if (WIFSIGNALED(result->wait_status))
		return arena_printf(arena, "the helper crashed (%s)",
				    strsignal(WTERMSIG(result->wait_status)));
	return arena_printf(arena, "the helper exited with status %d",
			    WEXITSTATUS(result->wait_status));
}

/* A crash takes the last events with it, so those methods are compiled again. */
static void settle_unconfirmed(struct analyze_plan *plan, bool crashed)
{
	for (size_t i = 0; i < plan->count; i++) {
		struct planned_method *method = &plan->methods[i];

		if (method->state == METHOD_PREPARED && crashed)
			method->state = METHOD_PENDING;
		else if (method->state == METHOD_PREPARED)
			analyze_plan_skip(plan, method,
					  "the runtime reported no compilation of it");
	}
}

/* Each attempt settles at least one method, or fails. */
static int attempt_once(const struct helper_job *job, const char *config, struct analyze_plan *plan,
			struct error *error)
{
	CLEANUP(attempt_clear) struct attempt attempt = { .plan = plan };
	const char *name = job->target->assembly->name;
	struct launch_result result;
	size_t n_recordings;

	attempt.n_selected = plan->count - analyze_plan_count(plan, METHOD_LEFT_OUT);
	attempt.n_done = attempt.n_selected - analyze_plan_count(plan, METHOD_PENDING);
	capture_summaries(job->capture, &n_recordings);
	int code = run_helper(job, config, &attempt, &result, error);
	if (code < 0)
		return code;
	if (result.forwarded_signal)
		return error_set(error, -EINTR, "interrupted");
	if (!attempt.is_ready)
		return error_set(error, -ENOEXEC,
				 "cannot load %s, or run its module initialiser: %s", name,
				 attempt.fatal
					 ?: describe_end(&attempt, &result,
							 MAX(job->patience, START_PATIENCE)));
	if (result.traced == 0)
		return error_set(error, -EIO, "the helper's runtime did not let us trace it");

	struct planned_method *culprit = current_method(&attempt);
	if (culprit)
		analyze_plan_skip(plan, culprit, describe_end(&attempt, &result, job->patience));
	code = confirm_compiled(job, n_recordings, plan, error);
	settle_unconfirmed(plan, culprit != NULL);
	return code;
}

int helper_compile(const struct helper_job *job, struct analyze_plan *plan, struct error *error)
{
	AUTO_FREE char *folder = NULL;

	/* The host reads files beside its configuration too, so that needs a folder of our own. */
	int result = io_make_temporary_folder(&folder, error);
	if (result < 0)
		return result;

	AUTO_FREE char *config = xasprintf("%s/helper.runtimeconfig.json", folder);
	result = analyze_runtime_write(job->runtime, config, error);
	/* A confined helper may be another user. The file holds only versions. */
	chmod(config, 0644);
	chmod(folder, 0711);
	while (result >= 0 && analyze_plan_count(plan, METHOD_PENDING) > 0)
		result = attempt_once(job, config, plan, error);
	unlink(config);
	rmdir(folder);
	return result;
}
