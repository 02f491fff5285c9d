/*
 * The grammar of every METHOD argument and parameter:
 *
 *   Total  Cart.Total  Shop.Cart::Total  Shop.Cart:Total       any dotted suffix
 *   Cart.Total(int)  Cart.Total(Int32)  a line of a stack trace one overload
 *   List<T>.Add  List`1.Add  Outer.Inner.Run  Outer+Inner.Run  generic and nested types
 *   Cart.Count  Cart.LoadAsync                                 with accessors and generated methods
 *   Cart.VB$StateMachine_3_Load.MoveNext  Cart.load@12.Invoke  as Visual Basic and F# compile them
 *   Program.cs:7                                               the innermost method on that line
 *   Shop.*  *.Parse*                                           globs
 *   Shop.Core!Cart.Total                                       in one assembly
 *
 * This header matches names without a database; naming_find.h searches one.
 */
#pragma once

#include <stdbool.h>

#include "common/error.h"

#define METHOD_PATTERN_MAX 16384 /* bytes */

/* A method as the store describes it. Its printed name is type + "." + name + signature + part. */
struct named_method {
	const char *assembly; /* may be NULL */
	const char *type;
	const char *name;
	const char *signature;
	const char *part; /* NULL or empty unless the method is generated */
	const char *file; /* may be NULL; with the lines, only FILE:LINE patterns read it */
	int line;
	int end_line;
	const char *compiled; /* NULL unless Visual Basic or F# generated the method */
};

struct method_pattern;

/* Returns -EINVAL, with the cause in error, if text can name no method. */
int method_pattern_parse(const char *text, struct method_pattern **ret, struct error *error);
void method_pattern_free(struct method_pattern *pattern);

static inline void method_pattern_freep(struct method_pattern **pattern)
{
	method_pattern_free(*pattern);
}

/*
 * 0 if the method does not match, otherwise how well. A pattern names the methods of the highest
 * rank among all that it is tried on: a printed name beats a suffix, the right letter case beats
 * the wrong one, and on a source line a lambda beats the method around it.
 */
int method_pattern_rank(const struct method_pattern *pattern, const struct named_method *method);

/* As above, for a whole printed name. */
int method_pattern_rank_name(const struct method_pattern *pattern, const char *printed_name);

/* Whether it may be a name that Visual Basic or F# made up, which only `compiled` can match. */
bool method_pattern_is_compiled_name(const struct method_pattern *pattern);
bool method_pattern_is_source_line(const struct method_pattern *pattern);
