#include "cli/options.h"

#include "api/parameters.h"
#include "cli/predict/predict.h"
#include "cli/review/review.h"
#include "common/system.h"

#include <assert.h>
#include <strings.h>

static const struct {
	unsigned flag;
	struct command_option form;
} common_options[] = {
	{ TAKES_URL,
	  { "url", "URL",
	    .help = "The daemon; by default $INLINEWATCH_URL, or " DEFAULT_URL "." } },
	{ TAKES_DB, { "db", "FILE", .help = "Use this database, and no daemon." } },
	{ TAKES_REPOSITORY,
	  { "repository", "FOLDER",
	    .help = "The checkout of the source; by default the Git checkout around here." } },
	{ TAKES_REVIEW_FORMAT,
	  { "format", "FORMAT",
	    .help = "text (the default), json, ndjson or csv; or for reviewers sarif, markdown, "
		    "github or gitlab." } },
	{ TAKES_FORMAT,
	  { "format", "FORMAT", .help = "text (the default), json, ndjson or csv." } },
};

static const struct known_option *find_option(const struct option_table *table, const char *name,
					      size_t length)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct known_option *option = &table->items[i];
		const char *parameter = option->parameter ? option->parameter->name : "";

		if (span_equal(span_of_text(option->form.name), span_of(name, length)) ||
		    (length > 0 && span_equal(span_of_text(parameter), span_of(name, length))))
			return option;
	}
	return NULL;
}

/* The first of a name stands, so a command's own option hides a parameter. */
static void add_option(struct option_table *table, struct known_option option)
{
	assert(table->count < OPTIONS_MAX);
	if (!find_option(table, option.form.name, strlen(option.form.name)))
		table->items[table->count++] = option;
}

static const char *value_name(const struct parameter *parameter)
{
	static const char *const names[] = {
		[PARAMETER_METHOD] = "METHOD",	    [PARAMETER_INTEGER] = "N",
		[PARAMETER_BOOLEAN] = "[false]",    [PARAMETER_CHOICE] = "CHOICE",
		[PARAMETER_CHOICES] = "CHOICE,...", [PARAMETER_TIME] = "TIME",
		[PARAMETER_DURATION] = "DURATION",  [PARAMETER_TEXT] = "VALUE",
	};

	return names[parameter->type];
}

static void add_parameter(struct option_table *table, const struct parameter *parameter)
{
	AUTO_FREE char *name = option_name(parameter->name);
	AUTO_BUFFER struct buffer help = { 0 };

	buffer_add_text(&help, parameter->description ? parameter->description : "");
	if (help.size > 0 && !text_ends_with(help.data, "."))
		buffer_add_char(&help, '.');
	if (parameter->choices) {
		buffer_add_text(&help, " Choices: ");
		buffer_add_choices(&help, parameter->choices);
		buffer_add_char(&help, '.');
	}
	if (parameter->fallback)
		buffer_printf(&help, " Default: %s.", parameter->fallback);

	struct command_option form = {
		.name = arena_strdup(&table->texts, name),
		.value = value_name(parameter),
		.help = arena_strdup(&table->texts, buffer_text(&help)),
	};
	add_option(table, (struct known_option){ form, OPTION_PARAMETER, parameter });
}

static void add_own_options(struct option_table *table, const struct command_option *options)
{
	for (const struct command_option *own = options; own && own->name; own++)
		add_option(table, (struct known_option){ *own, OPTION_OWN, NULL });
}

void option_table_fill(struct option_table *table, const struct command *command)
{
	const struct parameter *parameters[ROUTE_PARAMETERS_MAX];
	const struct route *route = command->route ? route_named(command->route) : NULL;
	size_t count = route ? route_parameters(route, parameters) : 0;
	unsigned takes = command->takes | (route ? TAKES_QUERY_OPTIONS : 0);

	add_own_options(table, command->options);
	if (takes & TAKES_PREDICT)
		add_own_options(table, predict_options);
	for (size_t i = 0; i < count; i++) {
		bool is_operand = command->min_operands > 0 &&
				  text_equal(parameters[i]->name, command->operand_parameter);

		if (!is_operand && !text_equal(parameters[i]->name, "format"))
			add_parameter(table, parameters[i]);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(common_options); i++) {
		if (takes & common_options[i].flag)
			add_option(table, (struct known_option){ common_options[i].form,
								 OPTION_COMMON, NULL });
	}
}

void option_table_free(struct option_table *table)
{
	arena_free(&table->texts);
}

struct parser {
	struct invocation *invocation;
	struct option_table table;
	struct arguments common;
	char *const *words; /* those not yet read */
};

static void parser_free(struct parser *parser)
{
	option_table_free(&parser->table);
	arguments_free(&parser->common);
}

/* Finds the option that `word` starts with. `value` gets what is attached to it, or NULL. */
static const struct known_option *recognise(const struct option_table *table, const char *word,
					    const char **value)
{
	if (word[1] == '-') {
		size_t length = strcspn(word + 2, "=");

		*value = word[2 + length] ? word + 3 + length : NULL;
		return find_option(table, word + 2, length);
	}
	*value = word[2] ? word + 2 : NULL;
	for (size_t i = 0; i < table->count; i++) {
		if (table->items[i].form.letter == word[1])
			return &table->items[i];
	}
	return NULL;
}

/* NULL if the words end first. */
static const char *take_value(struct parser *parser, const struct known_option *option)
{
	if (!option->form.value)
		return "";
	if (option->parameter && option->parameter->type == PARAMETER_BOOLEAN &&
	    !(*parser->words && text_is_among(*parser->words, "true false yes no 1 0")))
		return "true";
	return *parser->words ? *parser->words++ : NULL;
}

static int parse_option(struct parser *parser, const char *word)
{
	struct invocation *invocation = parser->invocation;
	struct arguments *const destinations[] = {
		[OPTION_OWN] = &invocation->options,
		[OPTION_PARAMETER] = &invocation->arguments,
		[OPTION_COMMON] = &parser->common,
	};
	const char *value;
	const struct known_option *option = recognise(&parser->table, word, &value);

	if (!option)
		return command_usage_error(invocation, "unknown option %.*s",
					   (int)strcspn(word, "="), word);
	if (value && !option->form.value)
		return command_usage_error(invocation, "--%s takes no value", option->form.name);
	if (!value)
		value = take_value(parser, option);
	if (!value || (option->form.value && !*value))
		return command_usage_error(invocation, "--%s needs a value", option->form.name);

	const char *name = option->parameter ? option->parameter->name : option->form.name;
	if (!option->form.repeats && arguments_get(destinations[option->kind], name))
		return command_usage_error(invocation, "--%s is given twice", option->form.name);
	arguments_add(destinations[option->kind], name, value);
	return EXIT_OK;
}

static bool has_one_source(const struct command *command)
{
	return command->route || (command->takes & TAKES_ONE_SOURCE);
}

static int set_up_client(struct invocation *invocation, const struct arguments *common)
{
	struct client *client = &invocation->client;
	const char *format = arguments_get(common, "format");
	const char *url = arguments_get(common, "url");
	bool takes_review = invocation->command->takes & TAKES_REVIEW_FORMAT;

	client->db = arena_strdup(&invocation->texts, arguments_get(common, "db"));
	if (url && client->db && has_one_source(invocation->command))
		return command_usage_error(invocation, "give --url or --db, not both");
	if (!url)
		url = environment_value("INLINEWATCH_URL");
	client->url = arena_strdup(&invocation->texts, url ? url : DEFAULT_URL);
	client->color = client_output_takes_color();
	client->repository = arena_strdup(&invocation->texts, arguments_get(common, "repository"));
	if (format && takes_review)
		client->review_format = review_format_named(format);
	if (client->review_format)
		return EXIT_OK;

	for (int i = 0; format_names[i]; i++) {
		if (strcasecmp(format ? format : "text", format_names[i]) == 0) {
			client->format = (enum format)i;
			return EXIT_OK;
		}
	}
	return command_usage_error(
		invocation, "--format: expected text, json, ndjson%s, not \"%s\"",
		takes_review ? ", csv, sarif, markdown, github or gitlab" : " or csv", format);
}

static int check_operands(struct invocation *invocation)
{
	const struct command *command = invocation->command;
	const struct text_list *operands = &invocation->operands;

	if (operands->count < (size_t)command->min_operands)
		return command_usage_error(invocation, "%s needs %s", command->name,
					   command->operands);
	if (operands->count > (size_t)command->max_operands)
		return command_usage_error(invocation, "unexpected argument \"%s\"%s",
					   operands->items[command->max_operands],
					   command->max_operands ? "; quote what has spaces" : "");
	if (command->operand_parameter && operands->count > 0)
		arguments_add(&invocation->arguments, command->operand_parameter,
			      operands->items[0]);
	return EXIT_OK;
}

int options_parse(struct invocation *invocation, char *const *words, bool *wants_help)
{
	CLEANUP(parser_free) struct parser parser = { .invocation = invocation, .words = words };
	bool options_ended = false;
	int status = EXIT_OK;

	option_table_fill(&parser.table, invocation->command);
	while (status == EXIT_OK && *parser.words) {
		const char *word = *parser.words++;

		if (options_ended || word[0] != '-' || word[1] == '\0') {
			text_list_add(&invocation->operands, word);
			options_ended |= invocation->command->runs_program;
		} else if (strcmp(word, "--") == 0) {
			options_ended = true;
		} else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
			*wants_help = true;
			return EXIT_OK;
		} else {
			status = parse_option(&parser, word);
		}
	}
	if (status == EXIT_OK)
		status = check_operands(invocation);
	return status == EXIT_OK ? set_up_client(invocation, &parser.common) : status;
}
