/* A parsed METHOD argument. Private to naming. */
#pragma once

#include "analysis/naming/naming.h"
#include "analysis/naming/naming_syntax.h"
#include "common/arena.h"

/* The rank of a method whose printed name is the pattern, letter for letter. */
#define RANK_PRINTED (1 << 30)

/* Stands for lambda1, lambda2...: the compiler's numbers, as in <Total>b__3_0, are not ours. */
#define ANY_LAMBDA "lambda#"
/* In <>c__DisplayClass3_0..ctor, neither the owner nor our number is known. */
#define ANY_OWNER "#"
#define ANY_CLOSURE "closure#"
/* Helper|, of <Total>g__Helper|3_0, stands for Helper, Helper#2... */
#define ANY_NAMESAKE "|"

enum pattern_kind {
	PATTERN_NAME,
	PATTERN_GLOB,
	PATTERN_SOURCE_LINE,
};

struct method_pattern {
	struct arena arena; /* holds all the text below */
	enum pattern_kind kind;
	const char *assembly; /* NULL for any */
	const char *text;     /* as typed, without the assembly */

	struct segments segments;
	bool instantiated; /* some segment has type arguments */

	const char *glob; /* the segments' names, joined by dots */

	const char *file;
	int line;
};

/* Trims `text` and takes an `ASSEMBLY!` off its front. The assembly is absent if none is named. */
struct slice pattern_cut_assembly(struct slice *text);

/* The longest run of plain characters, which the type, the name or the part must contain. */
struct slice pattern_longest_literal(const char *text);

/* INT_MAX if a method's bare name is not near at all. A name that holds the word is fairly near. */
int naming_distance(const char *word, const char *name);
