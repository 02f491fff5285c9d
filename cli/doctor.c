#include "api/routes/doctor.h"
#include "cli/command.h"
#include "cli/local_processes.h"
#include "collector/cpu/perf_events.h"

#include <unistd.h>

static void check_own_sampling(struct checkup *checkup)
{
	CLEANUP(perf_events_closep) struct perf_events *events = NULL;
	struct error error;

	if (perf_events_open(getpid(), 1, SIZE_MAX, &events, &error) < 0)
		checkup_note(checkup, TOPIC_SAMPLING, HEALTH_LIMITED, NULL,
			     "`inlinewatch run` cannot rank findings by CPU time: %s.", error.text);
	else
		checkup_note(checkup, TOPIC_SAMPLING, HEALTH_OK, NULL,
			     "The kernel lets you sample your own programs.");
}

static json_t *check_without_daemon(struct invocation *invocation)
{
	struct checkup checkup = { .arena = &invocation->texts };

	checkup_note(
		&checkup, TOPIC_DAEMON, HEALTH_PROBLEM, NULL,
		"None answers at %s, so nothing is recorded. Start it with `sudo systemctl start "
		"inlinewatch`, or give its address with --url. `inlinewatch run` and `analyze` "
		"need none.",
		invocation->client.url);
	check_own_sampling(&checkup);
	check_processes(&checkup, local_processes(checkup.arena));
	checkup_leave_rest_unknown(&checkup, "That takes a daemon.");
	return doctor_reply(&checkup);
}

static bool has_problem(const json_t *reply)
{
	JSON_FOREACH (note, json_object_get(reply, "notes")) {
		if (text_equal(member_text(note, "health", NULL), health_names[HEALTH_PROBLEM]))
			return true;
	}
	return false;
}

static int run_doctor(struct invocation *invocation)
{
	struct client *client = &invocation->client;
	AUTO_JSON json_t *reply = NULL;
	int status = EXIT_OK;

	if (client_lacks_local_daemon(client))
		reply = check_without_daemon(invocation);
	else
		status = client_fetch(client, "doctor", NULL, NULL, &reply);
	if (status == EXIT_OK)
		status = client_print_reply(client, "doctor", reply);
	return status == EXIT_OK && has_problem(reply) ? EXIT_GATE_FAILED : status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what works on this host, and what to do about the rest",
	.description =
		"It exits 1 if it finds a problem. With no daemon it checks what you can see "
		"yourself,\nand connects to no process.\n",
	.route = "doctor",
	.run = run_doctor,
};
