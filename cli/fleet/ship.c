#include "cli/fleet/shipper.h"
#include "common/clock.h"
#include "common/log.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <systemd/sd-daemon.h>
#include <time.h>

#define DEFAULT_INTERVAL_SECONDS 60
#define INTERVAL_SECONDS_MAX 86400
#define DEFAULT_BATCH_ROWS 50000
#define BATCH_ROWS_MAX 1000000
#define FIRST_RETRY SECOND
#define LAST_RETRY (5 * MINUTE)

/* Up to a quarter shorter, so that hosts which started together do not stay in step. */
static void pause_about(int64_t duration)
{
	uint8_t chance = 0;
	struct timespec pause;

	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) > 0)
		duration -= duration / 4 * chance / UINT8_MAX;
	pause = (struct timespec){ duration / SECOND, duration % SECOND * 1000 };
	(void)nanosleep(&pause, NULL);
}

static char *describe_lag(const struct shipper *shipper)
{
	return xasprintf("lag %" PRId64 " s, %" PRId64 " compilations waiting, %" PRId64
			 " removed before they were shipped",
			 shipper_lag(shipper) / SECOND, shipper->waiting, shipper->state.removed);
}

static bool ship_round(struct shipper *shipper, bool always_report)
{
	struct error error;
	bool succeeded = shipper_catch_up(shipper, &error) == 0;
	AUTO_FREE char *lag = describe_lag(shipper);

	if (!succeeded)
		log_warning("%s; %s", error.text, lag);
	else if (shipper->rows_sent > 0 || always_report)
		log_info("shipped %zu verdicts to %s; %s", shipper->rows_sent,
			 clickhouse_address(shipper->server), lag);
	if (succeeded)
		shipper->rows_sent = 0;
	sd_notifyf(0, "STATUS=%s; %s", succeeded ? "shipping" : "failing", lag);
	client_close(shipper->client);
	return succeeded;
}

static _Noreturn void ship_forever(struct shipper *shipper, int64_t interval)
{
	int64_t retry = 0;

	sd_notify(0, "READY=1");
	for (bool first = true;; first = false) {
		if (ship_round(shipper, first || retry))
			retry = 0;
		else
			retry = retry ? MIN(2 * retry, LAST_RETRY) : FIRST_RETRY;
		pause_about(retry ?: interval);
	}
}

static int open_destination(struct invocation *invocation, struct shipper *shipper)
{
	AUTO_FREE char *destination = NULL;
	int status = clickhouse_open(invocation, &shipper->server);
	struct error error;

	if (status != EXIT_OK)
		return status;
	destination =
		xasprintf("%s (scope %s)", clickhouse_address(shipper->server), shipper->scope);
	if (ship_state_load(&shipper->state, invocation_option(invocation, "state"), destination,
			    &error) < 0)
		return command_error("%s", error.text);
	return EXIT_OK;
}

static int run_ship(struct invocation *invocation)
{
	struct utsname machine = { 0 };
	CLEANUP(shipper_free)
	struct shipper shipper = {
		.client = &invocation->client,
		.host = invocation_option(invocation, "host") ?: machine.nodename,
		.scope = invocation_option(invocation, "scope") ?: "all",
	};
	uint64_t interval = DEFAULT_INTERVAL_SECONDS;
	uint64_t batch_rows = DEFAULT_BATCH_ROWS;
	int status;

	(void)uname(&machine);
	if (!*shipper.host)
		return command_usage_error(invocation, "--host needs a name");
	if (!text_equal(shipper.scope, "all") && !text_equal(shipper.scope, "own"))
		return command_usage_error(invocation, "--scope takes own or all, not \"%s\"",
					   shipper.scope);
	if (invocation_number(invocation, "interval", INTERVAL_SECONDS_MAX, &interval) != EXIT_OK ||
	    invocation_number(invocation, "batch", BATCH_ROWS_MAX, &batch_rows) != EXIT_OK)
		return EXIT_USAGE;
	shipper.batch_rows = batch_rows;
	status = open_destination(invocation, &shipper);
	if (status != EXIT_OK)
		return status;
	if (invocation_option(invocation, "once"))
		return ship_round(&shipper, true) ? EXIT_OK : EXIT_ERROR;
	ship_forever(&shipper, (int64_t)interval * SECOND);
}

const struct command ship_command = {
	.name = "ship",
	.summary = "Send this host's verdicts, builds and CPU shares to ClickHouse",
	.description = "It goes on from a saved cursor, and retries until it is stopped.",
	.takes = TAKES_URL | TAKES_DB,
	.options =
		(const struct command_option[]){
			CLICKHOUSE_OPTIONS,
			{ "host", "NAME", .help = "This host's name in the fleet (its host name)" },
			{ "scope", "SCOPE",
			  .help = "Send all decisions (the default), or only own" },
			{ "state", "FILE", .help = "Where the cursor is saved" },
			{ "interval", "SECONDS", .help = "Between rounds (60)" },
			{ "batch", "ROWS", .help = "Verdicts in one insert (50000)" },
			{ "once", NULL, .help = "Send what there is and exit; a failure exits 3" },
			{ 0 },
		},
	.run = run_ship,
};
