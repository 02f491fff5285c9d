/*
 * Spellings in inlinewatch.conf that have a meaning, but were probably meant otherwise. They keep
 * that meaning, and earn a warning. Each function gives the end of a sentence whose subject is the
 * value, or NULL.
 */
#pragma once

const char *doubt_about_age(const char *value);
/* One item of a list, which stood outside quotes. */
const char *doubt_about_glob(const char *glob);
const char *doubt_about_path(const char *path);
const char *doubt_about_origin(const char *origin);
/* What was cut from a list as its comment, from the # or ; on. */
const char *doubt_about_list_comment(const char *comment);
