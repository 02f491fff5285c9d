/* The syntax and the keys of inlinewatch.conf. */
#include "daemon/config.h"

#include "common/clock.h"
#include "common/utf.h"
#include "daemon/config_doubt.h"
#include "daemon/config_value.h"
#include "store/write/store.h"
#include "web/server.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define WARNINGS_MAX 100

enum value_type {
	VALUE_ORIGIN,
	VALUE_ADDRESS,
	VALUE_PATH,
	VALUE_LIST,
	VALUE_PATH_LIST,
	VALUE_SWITCH,
	VALUE_SETTING,
	VALUE_RATE,
	VALUE_AGE,
	VALUE_SIZE,
};

struct key {
	const char *section;
	const char *name;
	enum value_type type;
	size_t offset;
};

#define KEY(section, name, type)                                                                   \
	{                                                                                          \
		section, #name, type, offsetof(struct config, name)                                \
	}

static const struct key keys[] = {
	KEY("watch", include, VALUE_LIST),
	KEY("watch", exclude, VALUE_LIST),
	KEY("watch", diagnostic_port, VALUE_PATH),
	KEY("watch", sample_hz, VALUE_RATE),
	KEY("watch", rundown, VALUE_SETTING),
	KEY("watch", own, VALUE_LIST),
	KEY("watch", source_roots, VALUE_PATH_LIST),
	KEY("store", db, VALUE_PATH),
	KEY("store", max_age, VALUE_AGE),
	KEY("store", max_size, VALUE_SIZE),
	KEY("store", keep_source, VALUE_SWITCH),
	KEY("http", listen, VALUE_ADDRESS),
	KEY("http", token_file, VALUE_PATH),
	KEY("http", trust_loopback, VALUE_SWITCH),
	KEY("http", cors_origin, VALUE_ORIGIN),
	KEY("changes", accept_file, VALUE_PATH),
};

struct parser {
	struct config *config;
	const char *path;
	const char *section;
	unsigned line;
	unsigned set_on_line[ARRAY_LENGTH(keys)];
};

static bool is_list(const struct key *key)
{
	return key->type == VALUE_LIST || key->type == VALUE_PATH_LIST;
}

static bool is_text(const struct key *key)
{
	return key->type == VALUE_ORIGIN || key->type == VALUE_ADDRESS || key->type == VALUE_PATH;
}

static void *field_of(struct config *config, const struct key *key)
{
	return (char *)config + key->offset;
}

void config_init(struct config *config)
{
	*config = (struct config){
		.rundown = SETTING_AUTO,
		.max_age = RETENTION_DEFAULT_AGE,
		.max_size = RETENTION_DEFAULT_SIZE,
		.keep_source = true,
		.trust_loopback = true,
	};
}

void config_free(struct config *config)
{
	for (const struct key *key = keys; key < keys + ARRAY_LENGTH(keys); key++) {
		void *field = field_of(config, key);

		if (is_list(key))
			text_list_free(field);
		else if (is_text(key))
			free_pointer(field);
	}
	if (config->token)
		explicit_bzero(config->token, strlen(config->token));
	free(config->token);
	free(config->accepted_rules);
	text_list_free(&config->warnings);
	*config = (struct config){ 0 };
}

static const char *doubt_about_value(const struct key *key, const char *value)
{
	if (key->type == VALUE_ORIGIN)
		return doubt_about_origin(value);
	return key->type == VALUE_AGE ? doubt_about_age(value) : NULL;
}

/* `doubt` may be NULL. */
static void warn(const struct parser *parser, const struct key *key, const char *value,
		 const char *doubt)
{
	if (!doubt || parser->config->warnings.count >= WARNINGS_MAX)
		return;

	AUTO_FREE char *warning = xasprintf("%s:%u: %s: \"%.100s\" %s", parser->path, parser->line,
					    key->name, value, doubt);
	text_list_add(&parser->config->warnings, warning);
}

static char *anchor_path(const struct parser *parser, const char *path)
{
	const char *slash = strrchr(parser->path, '/');

	if (path[0] == '/' || !slash)
		return xstrdup(path);
	return xasprintf("%.*s/%s", (int)(slash - parser->path), parser->path, path);
}

static int read_path(const struct parser *parser, const struct key *key, const char *value,
		     char **path, struct error *error)
{
	AUTO_FREE char *literal = anchor_path(parser, value);
	AUTO_FREE char *expanded = NULL;

	/* 1.0.0 took $HOME for a folder's name, and may have kept its history there. */
	if (value[0] == '$' && access(literal, F_OK) == 0) {
		warn(parser, key, value, "exists under that very name, so that one is used");
		*path = TAKE(literal);
		return 0;
	}
	if (config_expand_path(value, &expanded, error) < 0)
		return -EINVAL;
	warn(parser, key, value, doubt_about_path(expanded));
	*path = anchor_path(parser, expanded);
	return 0;
}

static bool has_own_quotes(const char *list, const char *item)
{
	AUTO_FREE char *in_double = xasprintf("\"%s\"", item);
	AUTO_FREE char *in_single = xasprintf("'%s'", item);

	return strstr(list, in_double) || strstr(list, in_single);
}

static int add_items(const struct parser *parser, const struct key *key, char *value,
		     struct text_list *list, struct error *error)
{
	AUTO_TEXT_LIST struct text_list items = { 0 };

	value = config_unbracket(value);
	config_split_list(value, &items);
	for (size_t i = 0; i < items.count; i++) {
		const char *item = items.items[i];
		AUTO_FREE char *path = NULL;

		if (key->type == VALUE_PATH_LIST && read_path(parser, key, item, &path, error) < 0)
			return -EINVAL;
		if (key->type == VALUE_LIST && !has_own_quotes(value, item))
			warn(parser, key, item, doubt_about_glob(item));
		text_list_add(list, path ?: item);
	}
	return 0;
}

/* Sets a key, or adds one item to a list. */
static int set_plain_value(struct config *config, const struct key *key, const char *value,
			   struct error *error)
{
	void *field = field_of(config, key);

	switch (key->type) {
	case VALUE_ORIGIN:
	case VALUE_ADDRESS:
	case VALUE_PATH:
		free(*(char **)field);
		*(char **)field = xstrdup(value);
		return key->type == VALUE_ADDRESS ? web_check_address(value, true, error) : 0;
	case VALUE_LIST:
	case VALUE_PATH_LIST:
		text_list_add(field, value);
		return 0;
	case VALUE_SWITCH:
		return config_read_switch(value, field, error);
	case VALUE_SETTING:
		return config_read_setting(value, field, error);
	case VALUE_RATE:
		return config_read_rate(value, field, error);
	case VALUE_AGE:
		return config_read_age(value, field, error);
	case VALUE_SIZE:
		return config_read_size(value, field, error);
	}
	return -EINVAL;
}

static int set_value(const struct parser *parser, const struct key *key, char *value,
		     struct error *error)
{
	AUTO_FREE char *comment = NULL;
	AUTO_FREE char *path = NULL;

	if (config_strip_comment(value, &comment, error) < 0)
		return -EINVAL;
	if (!is_list(key))
		value = config_unquote(value);
	if (!*value)
		return 0;
	if (is_list(key)) {
		warn(parser, key, comment, doubt_about_list_comment(comment));
		return add_items(parser, key, value, field_of(parser->config, key), error);
	}
	warn(parser, key, value, doubt_about_value(key, value));
	if (key->type == VALUE_PATH && read_path(parser, key, value, &path, error) < 0)
		return -EINVAL;
	return set_plain_value(parser->config, key, path ?: value, error);
}

const char *config_key_name(size_t key)
{
	return key < ARRAY_LENGTH(keys) ? keys[key].name : NULL;
}

static void warn_about_option(struct config *config, const struct key *key, const char *value)
{
	const char *doubt = doubt_about_value(key, value);

	if (!doubt)
		return;

	AUTO_FREE char *warning =
		xasprintf("the option for %s: \"%.100s\" %s", key->name, value, doubt);
	text_list_add(&config->warnings, warning);
}

int config_apply_options(struct config *config, const struct daemon_options *options,
			 struct error *error)
{
	bool is_given[ARRAY_LENGTH(keys)] = { false };

	for (size_t i = 0; i < options->setting_count; i++) {
		const struct setting_option *option = &options->settings[i];
		const struct key *key = &keys[option->key];

		if (is_list(key) && !is_given[option->key])
			text_list_free(field_of(config, key));
		is_given[option->key] = true;
		warn_about_option(config, key, option->value);
		if (set_plain_value(config, key, option->value, error) < 0)
			return -EINVAL;
	}
	return 0;
}

static int refuse_key(const struct parser *parser, const char *name, struct error *error)
{
	AUTO_BUFFER struct buffer known = { 0 };

	for (const struct key *key = keys; key < keys + ARRAY_LENGTH(keys); key++)
		if (!parser->section || text_equal(key->section, parser->section))
			buffer_printf(&known, "%s%s", known.size ? ", " : "", key->name);
	return error_set(error, -EINVAL, "unknown key \"%.100s\"; expected one of %s", name,
			 buffer_text(&known));
}

static int parse_setting(struct parser *parser, char *line, struct error *error)
{
	char *separator = strpbrk(line, "=:");

	if (!separator)
		return error_set(error, -EINVAL,
				 "expected KEY = VALUE or [SECTION], not \"%.100s\"", line);
	*separator = '\0';
	char *name = text_trim(line);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';

	size_t index = 0;
	while (index < ARRAY_LENGTH(keys) && strcasecmp(keys[index].name, name) != 0)
		index++;
	if (index == ARRAY_LENGTH(keys))
		return refuse_key(parser, name, error);

	const struct key *key = &keys[index];
	if (!text_equal(key->section, parser->section))
		return error_set(error, -EINVAL, "%s belongs under [%s]", key->name, key->section);
	if (parser->set_on_line[index] && !is_list(key))
		return error_set(error, -EINVAL, "%s is already set on line %u", key->name,
				 parser->set_on_line[index]);
	parser->set_on_line[index] = parser->line;

	int r = set_value(parser, key, text_trim(separator + 1), error);
	if (r < 0)
		error_prefix(error, "%s", key->name);
	return r;
}

static int parse_section(struct parser *parser, char *line, struct error *error)
{
	char *end = strchr(line, ']');

	if (!end || !strchr("#;", *text_trim(end + 1)))
		return error_set(error, -EINVAL, "a section's line is [NAME] and nothing else");
	*end = '\0';
	const char *name = text_trim(line + 1);
	for (const struct key *key = keys; key < keys + ARRAY_LENGTH(keys); key++) {
		if (strcasecmp(key->section, name) == 0) {
			parser->section = key->section;
			return 0;
		}
	}
	return error_set(error, -EINVAL,
			 "unknown section [%.100s]; expected watch, store, http or changes", name);
}

static int parse_line(struct parser *parser, char *line, struct error *error)
{
	line = text_trim(line);
	if (!*line || *line == '#' || *line == ';')
		return 0;
	if (!utf8_is_valid(span_of_text(line)))
		return error_set(error, -EINVAL, "the line is not UTF-8");
	if (*line == '[')
		return parse_section(parser, line, error);
	return parse_setting(parser, line, error);
}

/* Text pasted from a web page or a document has these; left alone, they would spoil a glob. */
static void replace_typography(char *line)
{
	static const struct {
		const char *typeset;
		char plain;
	} marks[] = { { "\u00a0", ' ' },  { "\u201c", '"' },  { "\u201d", '"' },
		      { "\u2018", '\'' }, { "\u2019", '\'' }, { "\ufeff", ' ' } };
	char *to = line;

	for (const char *from = line; *from; to++) {
		size_t i = 0;

		while (i < ARRAY_LENGTH(marks) && !text_starts_with(from, marks[i].typeset))
			i++;
		if (i == ARRAY_LENGTH(marks)) {
			*to = *from++;
		} else {
			from += strlen(marks[i].typeset);
			*to = marks[i].plain;
		}
	}
	*to = '\0';
}

int config_parse(struct config *config, struct span content, const char *path, struct error *error)
{
	AUTO_BUFFER struct buffer room = { 0 };
	struct parser parser = { .config = config, .path = path };
	struct span text = utf8_of_file(content, &room);

	if (text.size > 0 && memchr(text.data, '\0', text.size))
		return error_set(error, -EINVAL, "%s is not text: it holds a NUL byte", path);

	for (struct span taken; span_line(&text, &taken);) {
		AUTO_FREE char *line = xstrndup((const char *)taken.data, taken.size);

		parser.line++;
		replace_typography(line);
		if (parse_line(&parser, line, error) < 0) {
			error_prefix(error, "%s:%u", path, parser.line);
			return -EINVAL;
		}
	}
	return 0;
}

static void print_text(const char *before, const char *text)
{
	const char *quote = strpbrk(text, " \t#;'") ? "\"" : "";

	printf("%s%s%s%s", before, quote, text, quote);
}

static void print_value(const struct key *key, const void *field)
{
	if (is_list(key)) {
		const struct text_list *list = field;

		for (size_t i = 0; i < list->count; i++)
			print_text(i ? ", " : " ", list->items[i]);
	} else if (is_text(key)) {
		if (*(char *const *)field)
			print_text(" ", *(char *const *)field);
	} else if (key->type == VALUE_SWITCH) {
		printf(" %s", *(const bool *)field ? "yes" : "no");
	} else if (key->type == VALUE_SETTING) {
		printf(" %s", setting_names[*(const enum setting *)field]);
	} else if (key->type == VALUE_AGE) {
		int64_t age = *(const int64_t *)field;

		if (age % DAY == 0)
			printf(" %" PRId64 "d", age / DAY);
		else
			printf(" %.15gs", (double)age / SECOND);
	} else {
		printf(" %" PRId64, *(const int64_t *)field);
	}
}

void config_print(const struct config *config)
{
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		if (i == 0 || !text_equal(keys[i].section, keys[i - 1].section))
			printf("%s[%s]\n", i ? "\n" : "", keys[i].section);
		printf("%s =", keys[i].name);
		print_value(&keys[i], (const char *)config + keys[i].offset);
		putchar('\n');
	}
}
