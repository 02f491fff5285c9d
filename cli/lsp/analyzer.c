#include "cli/lsp/analyzer.h"

#include "cli/try/scratch.h"
#include "cli/try/timed_run.h"
#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define TIME_LIMIT HOUR
/* Beyond this, a run starts a new database instead of adding to the last. */
#define CARRIED_BYTES_MAX ((size_t)64 << 20)
#define LINE_BYTES_MAX 2000
#define ERASE_LINE "\033[K"
#define NOTE_PREFIX "inlinewatch: "

struct analyzer {
	struct scratch scratch;
	unsigned runs;
	char *folder; /* that of the last run to succeed */
	char *database;

	bool works;
	bool is_cancelled;
	struct timed_run run;
	char *run_folder;
	int terminal; /* its standard error, since analyze shows progress only on a terminal */
	struct buffer partial_line;
	char *last_line;
	char *first_error; /* of the compiler or MSBuild */
};

struct analyzer *analyzer_new(void)
{
	struct analyzer *analyzer = xcalloc(1, sizeof(*analyzer));

	analyzer->terminal = -1;
	return analyzer;
}

static char *database_in(const char *folder)
{
	return xasprintf("%s/analysis.db", folder);
}

/* Each run works on a copy, so one that fails or is cancelled leaves no half of a build. */
static int prepare_folder(struct analyzer *analyzer, struct error *error)
{
	AUTO_BUFFER struct buffer earlier = { 0 };

	if (!analyzer->scratch.path && scratch_open(&analyzer->scratch, error) < 0)
		return -EIO;
	free(analyzer->run_folder);
	analyzer->run_folder = xasprintf("%s/%u", analyzer->scratch.path, ++analyzer->runs);
	if (mkdir(analyzer->run_folder, 0700) < 0)
		return error_errno(error, "cannot make %s", analyzer->run_folder);
	if (!analyzer->database ||
	    io_read_file(AT_FDCWD, analyzer->database, CARRIED_BYTES_MAX, &earlier) < 0)
		return 0;

	AUTO_FREE char *copy = database_in(analyzer->run_folder);
	return io_replace_file(copy, buffer_span(&earlier), 0600, error);
}

/* Returns the child's end. */
static int open_terminal(struct analyzer *analyzer)
{
	close_fd(&analyzer->terminal);
	analyzer->terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (analyzer->terminal < 0 || unlockpt(analyzer->terminal) < 0)
		return -1;
	return open(ptsname(analyzer->terminal), O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

/* The SDK is chosen by the global.json above the working folder. */
static int enter_folder(const void *folder)
{
	return chdir(folder);
}

/* Build servers would be killed with the run, perhaps in the middle of another's build. */
static struct text_list environment_of(const struct analyzer *analyzer)
{
	AUTO_FREE char *temporary = xasprintf("TMPDIR=%s", analyzer->run_folder);
	const char *const variables[] = { temporary, "TERM=vt100", "MSBUILDDISABLENODEREUSE=1",
					  "UseSharedCompilation=false" };
	struct text_list environment = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++)
		text_list_add(&environment, variables[i]);
	return environment;
}

static int launch(struct analyzer *analyzer, const char *folder, const char *only,
		  struct error *error)
{
	AUTO_FREE char *program = read_link(AT_FDCWD, "/proc/self/exe");
	AUTO_FREE char *database = database_in(analyzer->run_folder);
	AUTO_TEXT_LIST struct text_list environment = environment_of(analyzer);
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO_CLOSE int terminal = open_terminal(analyzer);
	const struct launch_descriptor descriptors[] = { { nothing, STDIN_FILENO },
							 { nothing, STDOUT_FILENO },
							 { terminal, STDERR_FILENO } };
	const char *words[] = {
		program, "analyze", "--quiet", "--db", database, folder, only ? "--only" : NULL,
		only,	 NULL
	};
	const struct launch_command command = {
		.words = (char *const *)words,
		.environment = &environment,
		.descriptors = descriptors,
		.n_descriptors = ARRAY_LENGTH(descriptors),
		.prepare = enter_folder,
		.context = folder,
	};

	if (!program || nothing < 0 || terminal < 0)
		return error_errno(error, "cannot start analyze");
	return timed_run_start(&analyzer->run, &command, ANY_CPU, TIME_LIMIT, error);
}

int analyzer_start(struct analyzer *analyzer, const char *folder, const char *only,
		   struct error *error)
{
	free(TAKE(analyzer->last_line));
	free(TAKE(analyzer->first_error));
	buffer_clear(&analyzer->partial_line);
	analyzer->is_cancelled = false;
	analyzer->works =
		prepare_folder(analyzer, error) >= 0 && launch(analyzer, folder, only, error) >= 0;
	return analyzer->works ? 0 : -EIO;
}

void analyzer_cancel(struct analyzer *analyzer)
{
	if (analyzer->works)
		kill(analyzer->run.supervisor, SIGTERM);
	analyzer->is_cancelled = true;
}

void analyzer_descriptors(const struct analyzer *analyzer, struct pollfd *descriptors)
{
	descriptors[0] = (struct pollfd){ analyzer->works ? analyzer->run.report : -1, POLLIN, 0 };
	descriptors[1] = (struct pollfd){ analyzer->works ? analyzer->terminal : -1, POLLIN, 0 };
}

static void end_line(struct analyzer *analyzer, struct analyzer_news *news)
{
	AUTO_FREE char *whole = buffer_take(&analyzer->partial_line);
	char *line =
		text_trim(whole + (text_starts_with(whole, ERASE_LINE) ? strlen(ERASE_LINE) : 0));
	size_t digits = strspn(line, "0123456789");

	if (digits > 0 && digits <= strlen("100") && line[digits] == '%') {
		news->percent = (int)strtol(line, NULL, 10);
		line = text_trim(line + digits + 1);
	}
	if (text_starts_with(line, NOTE_PREFIX))
		line += strlen(NOTE_PREFIX);
	if (!*line)
		return;
	if (!analyzer->first_error && strstr(line, ": error "))
		analyzer->first_error = xstrdup(line);
	free(analyzer->last_line);
	news->line = analyzer->last_line = xstrdup(line);
}

static void read_terminal(struct analyzer *analyzer, struct analyzer_news *news)
{
	char bytes[4096];
	ssize_t size;

	while ((size = read(analyzer->terminal, bytes, sizeof(bytes))) > 0) {
		for (ssize_t i = 0; i < size; i++) {
			if (bytes[i] == '\r' || bytes[i] == '\n')
				end_line(analyzer, news);
			else if (analyzer->partial_line.size < LINE_BYTES_MAX)
				buffer_add_char(&analyzer->partial_line, bytes[i]);
		}
	}
	if (size == 0 || errno != EAGAIN)
		close_fd(&analyzer->terminal);
}

static void keep_result(struct analyzer *analyzer)
{
	if (analyzer->folder)
		scratch_remove(analyzer->folder);
	free(analyzer->folder);
	free(analyzer->database);
	analyzer->folder = TAKE(analyzer->run_folder);
	analyzer->database = database_in(analyzer->folder);
}

static struct analyzer_news finish(struct analyzer *analyzer)
{
	struct run_result result = timed_run_finish(&analyzer->run);
	const char *cause = analyzer->first_error ?: analyzer->last_line;

	analyzer->works = false;
	close_fd(&analyzer->terminal);
	if (!analyzer->is_cancelled && result.start_errno == 0 && result.wait_status == 0) {
		keep_result(analyzer);
		return (struct analyzer_news){ ANALYZER_SUCCEEDED, "Done", -1 };
	}
	scratch_remove(analyzer->run_folder);
	if (analyzer->is_cancelled)
		return (struct analyzer_news){ ANALYZER_CANCELLED, "Cancelled", -1 };
	if (result.start_errno)
		cause = strerror(result.start_errno);
	else if (result.timed_out)
		cause = "it took more than an hour";
	else if (!cause || WIFSIGNALED(result.wait_status))
		cause = "it was killed";
	return (struct analyzer_news){ ANALYZER_FAILED, cause, -1 };
}

struct analyzer_news analyzer_advance(struct analyzer *analyzer)
{
	struct analyzer_news news = { analyzer->works ? ANALYZER_WORKS : ANALYZER_IDLE, NULL, -1 };

	if (!analyzer->works)
		return news;

	bool has_ended = await_readable(analyzer->run.report, 0) >= 0;
	read_terminal(analyzer, &news);
	return has_ended ? finish(analyzer) : news;
}

const char *analyzer_database(const struct analyzer *analyzer)
{
	return analyzer->database;
}

void analyzer_free(struct analyzer *analyzer)
{
	analyzer_cancel(analyzer);
	if (analyzer->works)
		finish(analyzer);
	scratch_close(&analyzer->scratch);
	close_fd(&analyzer->terminal);
	buffer_free(&analyzer->partial_line);
	free(analyzer->folder);
	free(analyzer->database);
	free(analyzer->run_folder);
	free(analyzer->last_line);
	free(analyzer->first_error);
	free(analyzer);
}
