/* inlinewatchd: the command line. */
#include "common/log.h"
#include "daemon/broker/broker.h"
#include "daemon/config_value.h"
#include "daemon/protocol.h"
#include "daemon/worker/worker.h"
#include "web/server.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

static const char usage[] =
	"Usage: inlinewatchd [OPTION]...\n"
	"Record the inlining decisions of running .NET processes, and answer over HTTP.\n"
	"\n"
	"  --config FILE             settings (default " CONFIG_DEFAULT_PATH ")\n"
	"  --db FILE                 the database (default in $STATE_DIRECTORY, else in\n"
	"                            $XDG_STATE_HOME/inlinewatch)\n"
	"  --listen HOST:PORT        the HTTP address (default " CONFIG_DEFAULT_LISTEN ")\n"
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
	"See inlinewatchd(8) and inlinewatch.conf(5).\n";

/* One of the last four is set. */
struct known_option {
	const char *name;
	bool *flag;
	const char **text;
	struct text_list *list;
	int (*read)(struct daemon_options *options, const char *value, struct error *error);
};

static void options_free(struct daemon_options *options)
{
	text_list_free(&options->include);
	text_list_free(&options->exclude);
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

static int set_listen(struct daemon_options *options, const char *value, struct error *error)
{
	options->listen = value;
	return web_check_address(value, true, error);
}

static int set_rate(struct daemon_options *options, const char *value, struct error *error)
{
	return config_read_rate(value, &options->sample_hz, error);
}

static int set_rundown(struct daemon_options *options, const char *value, struct error *error)
{
	enum setting setting;

	options->rundown = value;
	return config_read_setting(value, &setting, error);
}

static int set_option(struct daemon_options *options, const struct known_option *option,
		      const char *value, struct error *error)
{
	if (value && !*value)
		return error_set(error, -EINVAL, "--%s needs a value", option->name);
	if (option->flag)
		*option->flag = true;
	if (option->text)
		*option->text = value;
	if (option->list)
		text_list_add(option->list, value);
	if (option->read && option->read(options, value, error) < 0) {
		error_prefix(error, "--%s", option->name);
		return -EINVAL;
	}
	return 0;
}

static int parse_options(int argc, char **argv, struct daemon_options *options, struct error *error)
{
	bool wants_help = false;
	bool wants_version = false;
	const struct known_option known[] = {
		{ "help", .flag = &wants_help },
		{ "version", .flag = &wants_version },
		{ "config", .text = &options->config },
		{ "db", .text = &options->db },
		{ "listen", .read = set_listen },
		{ "pid", .read = add_pid },
		{ "include", .list = &options->include },
		{ "exclude", .list = &options->exclude },
		{ "no-attach", .flag = &options->no_attach },
		{ "diagnostic-port", .text = &options->diagnostic_port },
		{ "sample-hz", .read = set_rate },
		{ "rundown", .read = set_rundown },
		{ "check-config", .flag = &options->check_config },
		{ "quiet", .flag = &options->quiet },
	};
	struct option for_getopt[ARRAY_LENGTH(known) + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		for_getopt[i] = (struct option){ known[i].name, !known[i].flag, NULL, (int)i };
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
	CLEANUP(options_free) struct daemon_options options = { .sample_hz = -1 };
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
