/* Messages go to the journal when standard error is the journal, else to standard error. */
#pragma once

#include "common/memory.h"

#include <syslog.h>

/* Call before starting threads. INLINEWATCH_DEBUG=1 in the environment turns log_debug on. */
void log_init(const char *program);

/* `fields` is NULL, or a NULL-terminated list of "NAME=value" that only the journal keeps. */
void log_fields(int priority, const char *const *fields, const char *format, ...) PRINTF_LIKE(3, 4);

#define log_error(...) log_fields(LOG_ERR, NULL, __VA_ARGS__)
#define log_warning(...) log_fields(LOG_WARNING, NULL, __VA_ARGS__)
#define log_info(...) log_fields(LOG_INFO, NULL, __VA_ARGS__)
#define log_debug(...) log_fields(LOG_DEBUG, NULL, __VA_ARGS__)
