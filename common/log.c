#include "common/log.h"

#include "common/io.h"
#include "common/text.h"
#include "common/utf.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

static const char *program_name = "inlinewatch";
static bool debugging;
/* Connected in advance, because a sandboxed process may neither connect nor name an address. */
static int journal = -1;

/* systemd.exec(5), $JOURNAL_STREAM. */
static bool standard_error_is_journal(void)
{
	struct stat status;

	if (fstat(STDERR_FILENO, &status) < 0)
		return false;
	AUTO_FREE char *identity =
		xasprintf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return text_equal(getenv("JOURNAL_STREAM"), identity);
}

static int connect_to_journal(void)
{
	struct sockaddr_un address = { AF_UNIX, "/run/systemd/journal/socket" };
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return take_fd(&fd);
}

void log_init(const char *program)
{
	program_name = program;
	debugging = text_equal(getenv("INLINEWATCH_DEBUG"), "1");
	if (journal < 0 && standard_error_is_journal())
		journal = connect_to_journal();
}

static void add_line(struct buffer *output, const char *label, const char *text)
{
	buffer_add_text(output, label);
	buffer_add_printable(output, span_of_text(text));
	buffer_add_char(output, '\n');
}

/* The journal's native protocol: one datagram of NAME=value lines. */
static bool send_to_journal(int priority, const char *const *fields, const char *message)
{
	AUTO_BUFFER struct buffer entry = { 0 };

	buffer_printf(&entry, "PRIORITY=%d\nSYSLOG_IDENTIFIER=%s\n", priority, program_name);
	add_line(&entry, "MESSAGE=", message);
	for (; fields && *fields; fields++)
		add_line(&entry, "", *fields);
	return send(journal, entry.data, entry.size, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

static void write_to_standard_error(int priority, const char *message)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_printf(&line, "%s: ", program_name);
	add_line(&line, priority == LOG_WARNING ? "warning: " : "", message);
	io_write_all(STDERR_FILENO, buffer_span(&line));
}

void log_fields(int priority, const char *const *fields, const char *format, ...)
{
	int saved_errno = errno;
	va_list arguments;

	if (priority == LOG_DEBUG && !debugging)
		return;
	va_start(arguments, format);
	AUTO_FREE char *message = xvasprintf(format, arguments);
	va_end(arguments);

	if (journal < 0 || !send_to_journal(priority, fields, message))
		write_to_standard_error(priority, message);
	errno = saved_errno;
}
