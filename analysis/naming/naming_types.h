/* Compares parameter types as C#, reflection, stack traces and IL spell them. */
#pragma once

#include "analysis/naming/naming_syntax.h"

/* What a comparison had to overlook. Comparisons only ever set these. */
struct concessions {
	bool letter_case;
	bool detail; /* a missing `ref`, an extra `?`, an argument in place of its parameter */
};

/*
 * `typed` is the user's list and `stored` the printed one. With `instantiated`, the user wrote type
 * arguments, so any type may stand where the method has a type parameter.
 */
bool parameters_match(struct slice typed, struct slice stored, bool instantiated,
		      struct concessions *concessions);
