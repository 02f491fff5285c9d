#include "cli/try/side.h"

#include "common/clock.h"
#include "common/io.h"
#include "common/system.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define OUTPUT_TAIL_MAX (16 << 20)
#define QUOTED_MAX 200
#define HANG_FACTOR 20
#define HANG_ALLOWANCE MINUTE

/* Every run needs the same input, which only a file can give. */
static int open_input(void)
{
	AUTO_FREE char *ours = path_of_fd(STDIN_FILENO);
	struct stat status;
	bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);

	return open(is_file ? ours : "/dev/null", O_RDONLY | O_CLOEXEC);
}

static int open_output(const char *folder)
{
	AUTO_FREE char *path = xasprintf("%s/output-XXXXXX", folder);
	int fd = mkostemp(path, O_APPEND | O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

static int add_descriptor(struct side *side, int fd)
{
	size_t number = side->command.n_descriptors;

	if (fd >= 0)
		side->descriptors[side->command.n_descriptors++] =
			(struct launch_descriptor){ fd, (int)number };
	return fd;
}

int side_open(struct side *side, const struct trial *trial, const struct variant *variant,
	      struct error *error)
{
	const char *folder = trial->scratch.path;
	int result = copies_make(&side->copies, folder, &trial->assemblies, variant->changes,
				 &trial->invocation->operands, error);

	if (result < 0)
		return result;
	text_list_add_all(&side->environment, &trial->environment);
	LIST_FOREACH (setting, variant->environment)
		text_list_add(&side->environment, *setting);
	side->command = (struct launch_command){
		.words = side->copies.words.items,
		.environment = &side->environment,
		.descriptors = side->descriptors,
		.is_disposable = true,
		.prepare = copies_enter,
		.context = &side->copies,
	};
	if (add_descriptor(side, open_input()) < 0 ||
	    add_descriptor(side, trial->has_metric ? open_output(folder)
						   : open("/dev/null", O_WRONLY | O_CLOEXEC)) < 0 ||
	    add_descriptor(side, open_output(folder)) < 0)
		return error_errno(error, "cannot open the command's input and output");
	return 0;
}

void side_close(struct side *side)
{
	for (size_t i = 0; i < side->command.n_descriptors; i++)
		close_fd(&side->descriptors[i].from);
	text_list_free(&side->environment);
	copies_free(&side->copies);
}

int64_t side_time_limit(const struct trial *trial)
{
	return HANG_FACTOR * trial->run_time + HANG_ALLOWANCE;
}

static void add_output(const struct side *side, int stream, struct buffer *text)
{
	int fd = side->descriptors[stream].from;
	off_t end = lseek(fd, 0, SEEK_END);
	size_t size = (size_t)MIN(MAX(end, 0), OUTPUT_TAIL_MAX);

	if (io_read_at(fd, (uint64_t)end - size, buffer_reserve(text, size), size) == 0)
		buffer_advance(text, size);
	buffer_add_char(text, '\n');
}

void side_describe_end(const struct side *side, int wait_status, struct error *error)
{
	AUTO_BUFFER struct buffer output = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	struct span last = { 0 };

	if (WIFSIGNALED(wait_status))
		buffer_printf(&text, "was ended by signal %d", WTERMSIG(wait_status));
	else
		buffer_printf(&text, "exited with status %d", WEXITSTATUS(wait_status));
	add_output(side, STDERR_FILENO, &output);
	/* The frames of a stack trace are indented, and say less than the line before them. */
	for (struct span rest = buffer_span(&output), line; span_line(&rest, &line);) {
		if (line.size > 0 && line.data[0] > ' ')
			last = line;
	}
	if (last.size > 0)
		buffer_printf(&text, " (\"%.*s\")", (int)MIN(last.size, QUOTED_MAX), last.data);
	error_format(error, "%s", buffer_text(&text));
}

static int read_metric(const struct side *side, const struct trial *trial, struct reading *cost,
		       struct error *error)
{
	AUTO_BUFFER struct buffer output = { 0 };

	add_output(side, STDERR_FILENO, &output);
	add_output(side, STDOUT_FILENO, &output);
	return metric_read(&trial->metric, buffer_span(&output), cost, error) < 0 ? -ECHILD : 0;
}

int side_cost(const struct side *side, const struct trial *trial, struct run_result result,
	      struct reading *cost, struct error *error)
{
	if (result.start_errno != 0)
		return error_set(error, -ENOEXEC, "cannot run %s: %s", side->command.words[0],
				 strerror(result.start_errno));
	if (result.timed_out)
		return error_set(error, -ECHILD, "had not ended after %lld s",
				 (long long)(side_time_limit(trial) / SECOND));
	if (result.wait_status != trial->wait_status) {
		side_describe_end(side, result.wait_status, error);
		return -ECHILD;
	}
	if (trial->has_metric)
		return read_metric(side, trial, cost, error);
	*cost = (struct reading){ .value = (double)MAX(result.cpu_time, 1) };
	return 0;
}
