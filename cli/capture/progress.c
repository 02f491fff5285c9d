#include "cli/capture/progress.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/utf.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define FIRST_DELAY (500 * MILLISECOND)
#define REDRAW_INTERVAL (100 * MILLISECOND)
#define ERASE_LINE "\r\033[K"
#define DEFAULT_COLUMNS 80

static bool has_terminal(void)
{
	return isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
}

static bool is_due(struct progress *progress)
{
	int64_t now = clock_monotonic();

	if (progress->next_draw == 0)
		progress->next_draw = has_terminal() ? now + FIRST_DELAY : INT64_MAX;
	if (now < progress->next_draw)
		return false;
	progress->next_draw = now + REDRAW_INTERVAL;
	/* A job in the background would write over the shell's prompt. */
	return tcgetpgrp(STDERR_FILENO) < 0 || tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static size_t terminal_columns(void)
{
	struct winsize size;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
		return DEFAULT_COLUMNS;
	return size.ws_col;
}

void progress_show(struct progress *progress, uint64_t done, uint64_t total, const char *format,
		   ...)
{
	AUTO_BUFFER struct buffer line = { 0 };
	AUTO_FREE char *text = NULL;
	va_list arguments;

	if (!is_due(progress))
		return;
	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);

	if (total > 0)
		buffer_printf(&line, "%3d%% ",
			      (int)(100.0 * (double)MIN(done, total) / (double)total));
	buffer_add_printable(&line, span_of_text(text));
	/* A line that wraps cannot be erased. */
	buffer_truncate(&line, utf8_prefix_length(buffer_text(&line), terminal_columns() - 1));
	fprintf(stderr, ERASE_LINE "%s", buffer_text(&line));
	progress->is_shown = true;
}

void progress_clear(struct progress *progress)
{
	if (progress->is_shown)
		fputs(ERASE_LINE, stderr);
	progress->is_shown = false;
}
