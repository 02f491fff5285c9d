#include "daemon/config_doubt.h"

#include "common/text.h"

#include <fnmatch.h>
#include <string.h>

/* Extended patterns recurse once a character. */
#define EXAMINED_LENGTH_MAX 256

struct doubt {
	const char *pattern;
	const char *text;
};

static const char *first_doubt(const struct doubt *doubts, const char *value)
{
	if (strlen(value) > EXAMINED_LENGTH_MAX)
		return NULL;
	while (doubts->pattern && fnmatch(doubts->pattern, value, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
		doubts++;
	return doubts->text;
}

const char *doubt_about_age(const char *value)
{
	static const struct doubt doubts[] = {
		/* Beside hours or seconds, m can only be minutes. */
		{ "*[0-9 ][hs]*", NULL },
		{ "*[0-9 ]m?([0-9]*)", "is read with m as minutes; write min or months" },
		{ 0 },
	};

	return first_doubt(doubts, value);
}

const char *doubt_about_glob(const char *glob)
{
	static const char lone_bracket[] =
		"has a lone bracket; a list stands on one line, and ends with its bracket";
	static const struct doubt doubts[] = {
		{ "\\[*([!]])]", "matches a name of one letter; for a list, drop the brackets" },
		{ "\\[*([!]])", lone_bracket },
		{ "*([![])]", lone_bracket },
		{ "*[{}()|]*", "is a glob, which has no groups; separate the names with commas" },
		{ "@(^*|.\\**|*$)", "is a glob, not a regular expression; * matches any text" },
		{ "*$[a-z_]*", "is read as a name; variables are replaced only in paths" },
		{ "@(!*|-|*\\\\|*\uff0c*)", "is read as a name; write only names and commas" },
		{ "*.@(dll|exe|csproj|service)", "has a file's ending, which names are without" },
		{ 0 },
	};

	return first_doubt(doubts, glob);
}

const char *doubt_about_path(const char *path)
{
	static const struct doubt doubts[] = {
		{ "@(*[$%]*|~*)",
		  "is taken letter by letter; only a leading ~/ or $NAME/ is replaced" },
		{ "*[;,]", "is taken with its last character" },
		{ "*:/*", "is one path; separate several with commas" },
		{ "*\\\\*", "has a backslash, which separates no folders here" },
		{ 0 },
	};

	return first_doubt(doubts, path);
}

const char *doubt_about_origin(const char *origin)
{
	static const struct doubt doubts[] = {
		{ "@(\\*|+([a-z-])://+([!/ ,;*])?(/))", NULL },
		{ "*", "matches no page; write one origin, such as https://grafana.example.com" },
		{ 0 },
	};

	return first_doubt(doubts, origin);
}

const char *doubt_about_list_comment(const char *comment)
{
	if (*comment != ';')
		return NULL;
	comment += strspn(comment, "; \t");

	const char *after_word = comment + strcspn(comment, ";, \t");
	after_word += strspn(after_word, " \t");
	if (!*comment || !strchr(";,", *after_word))
		return NULL;
	return "is read as a comment; separate items with commas, or begin a comment with #";
}
