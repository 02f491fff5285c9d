/* The values of settings, as people write them. Errors say what is expected. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Cuts a trailing comment and white space off, in place. Fails if a quote is left open. */
int config_strip_comment(char *value, struct error *error);
/* Drops one pair of surrounding quotes, in place. */
char *config_unquote(char *value);
/* Items are separated by commas, and outside quotes also by white space. */
void config_split_list(const char *value, struct text_list *items);

int config_read_switch(const char *value, bool *on, struct error *error);
int config_read_rate(const char *value, int64_t *hertz, struct error *error);
/* Both give 0 for "no limit". */
int config_read_age(const char *value, int64_t *microseconds, struct error *error);
int config_read_size(const char *value, int64_t *bytes, struct error *error);
