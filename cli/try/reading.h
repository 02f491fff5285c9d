/* A number as programs print it: 1,234.5 or 1.234,5, 00:01:02.5, 850us or 1m2.5s. */
#pragma once

#include <stdbool.h>

#define DIGITS "0123456789"

struct reading {
	double value; /* in seconds or bytes, if it has such a unit */
	double step;  /* what its last digit is worth */
	char mark;    /* before its fraction, or 0 */
	/* In 1,234 the mark may as well set off thousands. It is read as a fraction. */
	bool is_ambiguous;
};

/*
 * Reads the number whose first digit or mark is at `start`. Its digits stop at `limit`, but its
 * unit may lie beyond. Returns where it ends. The value is NAN for such as 1.2.3.
 */
const char *reading_parse(const char *start, const char *limit, struct reading *reading);
/* Whether the digit at `at` is in the middle of a number of that line. */
bool reading_is_entered_at(const char *line, const char *at);

/* Of two that one program printed, each of which helps to read the other. */
double reading_ratio(struct reading above, struct reading below);
