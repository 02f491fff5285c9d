/* inlinewatchd: the command line. */
#include "common/log.h"
#include "daemon/broker/broker.h"
#include "daemon/protocol.h"
#include "daemon/worker/worker.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

/* getopt returns an option's index, which must stay below the characters ':' and '?'. */
#define OPTIONS_MAX 48
#define ABBREVIATIONS 2

static const char usage[] =
	"Usage: inlinewatchd [OPTION]...\n"
	"Record the inlining decisions of running .NET processes, and answer over HTTP.\n"
	"\n"
	"  --config FILE             settings (default " CONFIG_DEFAULT_PATH ")\n"
	"  --db FILE                 the database (default in $STATE_DIRECTORY, else in\n"
	"                            $XDG_STATE_HOME/inlinewatch)\n"
	"  --listen HOST:PORT        the HTTP address (default " CONFIG_DEFAULT_LISTEN ")\n"
	"  --token-file FILE         the token that lets other hosts in\n"
	"  --pid PID                 watch this process; may be repeated\n"
	"  --include GLOB            watch the services that match; may be repeated\n"
	"  --exclude GLOB            never watch the services that match; may be repeated\n"
	"  --no-attach               watch nothing, and only serve the database\n"
	"  --diagnostic-port SOCKET  accept programs started with DOTNET_DiagnosticPorts\n"
	"  --sample-hz N             take N CPU samples a second (default 0; try 19)\n"
	"  --rundown auto|yes|no     name code from before the attach, which pauses the JIT\n"
	"  --check-config            check the settings, print them and exit\n"
	"  --quiet                   with --check-config: print only mistakes\n"
	"  --help, --version\n"
	"\n"
	"With neither --pid nor --include, it watches every .NET process that it may.\n"
	"Every other key of the settings is an option too, as in --max-size 1GiB.\n"
	"See inlinewatchd(8) and inlinewatch.conf(5).\n";

/* At most one of the three pointers is set. With none, it stands for `key` of the settings. */
struct known_option {
	const char *name;
	bool *flag;
	const char **text;
	int (*read)(struct daemon_options *options, const char *value, struct error *error);
	size_t key;
};

static void options_free(struct daemon_options *options)
{
	free(options->settings);
	free(options->pids);
}

static int add_pid(struct daemon_options *options, const char *value, struct error *error)
{
	uint64_t pid;

	if (!text_to_u64(value, INT_MAX, &pid) || pid == 0)
		return error_set(error, -EINVAL, "\"%s\" is not a process id", value);
	ARRAY_APPEND(options->pids, options->pid_count, options->pid_capacity, (pid_t)pid);
	return 0;
}

/* Tries the value, so that a wrong one is wrong usage. */
static int add_setting(struct daemon_options *options, size_t key, const char *value,
		       struct error *error)
{
	struct setting_option setting = { key, value };
	const struct daemon_options alone = { .settings = &setting, .setting_count = 1 };
	AUTO_CONFIG struct config tried = { 0 };

	ARRAY_APPEND(options->settings, options->setting_count, options->setting_capacity, setting);
	return config_apply_options(&tried, &alone, error);
}

static int set_option(struct daemon_options *options, const struct known_option *option,
		      const char *value, struct error *error)
{
	int r = 0;

	if (value && !*value)
		return error_set(error, -EINVAL, "--%s needs a value", option->name);
	if (option->flag)
		*option->flag = true;
	else if (option->text)
		*option->text = value;
	else if (option->read)
		r = option->read(options, value, error);
	else
		r = add_setting(options, option->key, value, error);
	if (r < 0)
		error_prefix(error, "--%s", option->name);
	return r;
}

/* Puts an option for each key after those that `known` has. `names` owns their names. */
static void add_keys(struct known_option known[OPTIONS_MAX], struct text_list *names)
{
	size_t count = 0;

	while (known[count].name)
		count++;
	for (size_t key = 0; config_key_name(key) && count < OPTIONS_MAX; key++) {
		text_list_add(names, config_key_name(key));
		for (char *at = names->items[key]; (at = strchr(at, '_'));)
			*at = '-';
		known[count++] = (struct known_option){ names->items[key], .key = key };
	}
}

/* getopt takes a beginning that only one option has. In 1.0.0, these two were such beginnings. */
static void add_abbreviations(const struct known_option *known, struct option *for_getopt)
{
	size_t count = 0;

	while (for_getopt[count].name)
		count++;
	for (int i = 0; i < OPTIONS_MAX && known[i].name; i++) {
		if (text_equal(known[i].name, "config"))
			for_getopt[count++] = (struct option){ "co", required_argument, NULL, i };
		if (text_equal(known[i].name, "sample-hz"))
			for_getopt[count++] = (struct option){ "s", required_argument, NULL, i };
	}
}

static int parse_options(int argc, char **argv, struct daemon_options *options, struct error *error)
{
	bool wants_help = false;
	bool wants_version = false;
	struct known_option known[OPTIONS_MAX] = {
		{ "help", .flag = &wants_help },
		{ "version", .flag = &wants_version },
		{ "config", .text = &options->config },
		{ "pid", .read = add_pid },
		{ "no-attach", .flag = &options->no_attach },
		{ "check-config", .flag = &options->check_config },
		{ "quiet", .flag = &options->quiet },
	};
	struct option for_getopt[OPTIONS_MAX + ABBREVIATIONS + 1] = { 0 };
	AUTO_TEXT_LIST struct text_list names = { 0 };

	add_keys(known, &names);
	for (size_t i = 0; i < OPTIONS_MAX && known[i].name; i++)
		for_getopt[i] = (struct option){ known[i].name, !known[i].flag, NULL, (int)i };
	add_abbreviations(known, for_getopt);
	for (int code; (code = getopt_long(argc, argv, "+:h", for_getopt, NULL)) != -1;) {
		if (code == '?')
			return error_set(error, -EINVAL, "unknown option %s", argv[optind - 1]);
		if (code == ':')
			return error_set(error, -EINVAL, "%s needs a value", argv[optind - 1]);
		if (set_option(options, &known[code == 'h' ? 0 : code], optarg, error) < 0)
			return -EINVAL;
		if (wants_help || wants_version) {
			fputs(wants_help ? usage : "inlinewatchd " PACKAGE_VERSION "\n", stdout);
			exit(EXIT_SUCCESS);
		}
	}
	if (optind < argc)
		return error_set(error, -EINVAL, "unexpected argument \"%s\"", argv[optind]);
	return 0;
}

int main(int argc, char **argv)
{
	CLEANUP(options_free) struct daemon_options options = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	struct error error;

	log_init("inlinewatchd");
	if (argc == 2 && text_equal(argv[1], WORKER_ARGUMENT))
		return worker_run();

	if (parse_options(argc, argv, &options, &error) < 0) {
		log_error("%s; see inlinewatchd --help", error.text);
		return DAEMON_EXIT_USAGE;
	}
	if (config_load(&options, &config, &error) < 0) {
		log_error("%s", error.text);
		return DAEMON_EXIT_ERROR;
	}
	if (options.check_config) {
		if (!options.quiet)
			config_print(&config);
		return EXIT_SUCCESS;
	}
	return broker_run(&options, &config);
}
