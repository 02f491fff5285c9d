/* The values of settings, as people write them. Errors say what is expected. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/*
 * Cuts a trailing comment and white space off, in place, and gives the comment for the caller to
 * free. Fails if a quote is left open.
 */
int config_strip_comment(char *value, char **comment, struct error *error);
/* Drops one pair of surrounding quotes, in place. */
char *config_unquote(char *value);
/* Drops the brackets around a whole list, in place. */
char *config_unbracket(char *value);
/* Items are separated by commas and semicolons, and outside quotes also by white space. */
void config_split_list(const char *value, struct text_list *items);
/* Replaces a first folder that is ~, $NAME or ${NAME}. The caller frees the result. */
int config_expand_path(const char *path, char **expanded, struct error *error);

enum setting {
	SETTING_NO,
	SETTING_AUTO,
	SETTING_YES,
};

extern const char *const setting_names[];

int config_read_switch(const char *value, bool *on, struct error *error);
int config_read_setting(const char *value, enum setting *setting, struct error *error);
int config_read_rate(const char *value, int64_t *hertz, struct error *error);
/* Both give 0 for "no limit". */
int config_read_age(const char *value, int64_t *microseconds, struct error *error);
int config_read_size(const char *value, int64_t *bytes, struct error *error);
