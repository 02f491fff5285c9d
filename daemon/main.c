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
	"  --check-config            check the settings, print them and exit\n"
	"  --quiet                   with --check-config: print only mistakes\n"
	"  --help, --version\n"
	"\n"
	"With neither --pid nor --include, it watches every .NET process that it may.\n"
	"See inlinewatchd(8) and inlinewatch.conf(5).\n";

enum option_code {
	OPTION_HELP = 'h',
	OPTION_CONFIG = 256,
	OPTION_DB,
	OPTION_LISTEN,
	OPTION_PID,
	OPTION_INCLUDE,
	OPTION_EXCLUDE,
	OPTION_NO_ATTACH,
	OPTION_DIAGNOSTIC_PORT,
	OPTION_SAMPLE_HZ,
	OPTION_CHECK_CONFIG,
	OPTION_QUIET,
	OPTION_VERSION,
};

static const struct option known_options[] = {
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "db", required_argument, NULL, OPTION_DB },
	{ "listen", required_argument, NULL, OPTION_LISTEN },
	{ "pid", required_argument, NULL, OPTION_PID },
	{ "include", required_argument, NULL, OPTION_INCLUDE },
	{ "exclude", required_argument, NULL, OPTION_EXCLUDE },
	{ "no-attach", no_argument, NULL, OPTION_NO_ATTACH },
	{ "diagnostic-port", required_argument, NULL, OPTION_DIAGNOSTIC_PORT },
	{ "sample-hz", required_argument, NULL, OPTION_SAMPLE_HZ },
	{ "check-config", no_argument, NULL, OPTION_CHECK_CONFIG },
	{ "quiet", no_argument, NULL, OPTION_QUIET },
	{ "help", no_argument, NULL, OPTION_HELP },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ 0 },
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

static int set_option(struct daemon_options *options, enum option_code code, const char *value,
		      struct error *error)
{
	switch (code) {
	case OPTION_CONFIG:
		options->config = value;
		break;
	case OPTION_DB:
		options->db = value;
		break;
	case OPTION_LISTEN:
		options->listen = value;
		return web_check_address(value, true, error);
	case OPTION_PID:
		return add_pid(options, value, error);
	case OPTION_INCLUDE:
		text_list_add(&options->include, value);
		break;
	case OPTION_EXCLUDE:
		text_list_add(&options->exclude, value);
		break;
	case OPTION_NO_ATTACH:
		options->no_attach = true;
		break;
	case OPTION_DIAGNOSTIC_PORT:
		options->diagnostic_port = value;
		break;
	case OPTION_SAMPLE_HZ:
		return config_read_rate(value, &options->sample_hz, error);
	case OPTION_CHECK_CONFIG:
		options->check_config = true;
		break;
	case OPTION_QUIET:
		options->quiet = true;
		break;
	case OPTION_HELP:
		fputs(usage, stdout);
		exit(EXIT_SUCCESS);
	case OPTION_VERSION:
		puts("inlinewatchd " PACKAGE_VERSION);
		exit(EXIT_SUCCESS);
	}
	return 0;
}

static int parse_options(int argc, char **argv, struct daemon_options *options, struct error *error)
{
	int code;
	int index = 0;

	while ((code = getopt_long(argc, argv, "+:h", known_options, &index)) != -1) {
		if (code == '?')
			return error_set(error, -EINVAL, "unknown option %s", argv[optind - 1]);
		if (code == ':')
			return error_set(error, -EINVAL, "%s needs a value", argv[optind - 1]);
		if (optarg && !*optarg)
			return error_set(error, -EINVAL, "--%s needs a value",
					 known_options[index].name);
		if (set_option(options, code, optarg, error) < 0) {
			error_prefix(error, "--%s", known_options[index].name);
			return -EINVAL;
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
