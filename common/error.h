/* A failure's cause, in words for the user. It travels upward beside a negative errno. */
#pragma once

#include "common/memory.h"

#include <errno.h>

struct error {
	char text[1024];
};

/* `error` may be NULL in all three. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "CONTEXT: " before the present text. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Sets "CONTEXT: strerror(errno)" and returns -errno. */
int error_format_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the text and yields `code`. A macro, so that static analysis sees the result. */
#define error_set(error, code, ...)                                                                \
	({                                                                                         \
		int error_code = (code);                                                           \
		error_format((error), __VA_ARGS__);                                                \
		error_code;                                                                        \
	})

#define error_errno(error, ...) negative_or_eio(error_format_errno((error), __VA_ARGS__))

static inline int negative_or_eio(int code)
{
	return code < 0 ? code : -EIO;
}
