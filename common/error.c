#include "common/error.h"

#include "common/utf.h"

#include <stdio.h>
#include <string.h>

/* Cuts between characters, so that a long text stays valid UTF-8. */
static void keep_text(struct error *error, const char *text)
{
	size_t length = utf8_prefix_length(text, sizeof(error->text) - 1);

	memcpy(error->text, text, length);
	error->text[length] = '\0';
}

static void keep_with_context(struct error *error, const char *cause, const char *format,
			      va_list arguments)
{
	AUTO_FREE char *context = xvasprintf(format, arguments);
	AUTO_FREE char *text = xasprintf("%s: %s", context, cause);

	keep_text(error, text);
}

void error_format(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	keep_text(error, text);
}

void error_prefix(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	keep_with_context(error, error->text, format, arguments);
	va_end(arguments);
}

int error_format_errno(struct error *error, const char *format, ...)
{
	int cause = errno;
	va_list arguments;

	if (!error)
		return -cause;
	va_start(arguments, format);
	keep_with_context(error, strerror(cause), format, arguments);
	va_end(arguments);
	return -cause;
}
