#include "daemon/broker/reach.h"

#include "common/clock.h"
#include "common/log.h"
#include "daemon/protocol.h"
#include "process/rights.h"
#include "process/unseen.h"

#include <sys/param.h>

#define LOOK_INTERVAL (3 * SECOND)

#define WHAT_TO_SHARE                                                                              \
	"set shareProcessNamespace: true in a sidecar's pod, hostPID: true in a DaemonSet, or "    \
	"give Docker or Podman --pid=host"

static const char has_unseen[] =
	"a .NET process runs outside the daemon's PID namespace, and cannot be recorded; its "
	"socket folder or the diagnostic port is not enough, as its assemblies are read through "
	"/proc: " WHAT_TO_SHARE;
static const char is_alone[] =
	"the daemon is process 1 of a PID namespace, so it sees no process of another "
	"container: " WHAT_TO_SHARE;

void reach_tell_worker(const struct reach *reach)
{
	struct message message = { .type = MESSAGE_REACH, .id = reach->unseen };
	struct error no_pod_names;

	payload_add_text(&message.payload, reach->problem);
	payload_add_text(&message.payload,
			 pod_check_settings(&no_pod_names) < 0 ? no_pod_names.text : NULL);
	supervisor_send(reach->facilities->supervisor, &message);
}

static void look(void *context)
{
	struct reach *reach = context;
	size_t listening = count_unseen_listeners();
	size_t calling = port_count_unseen(reach->facilities->port);
	/* One that calls the port mostly listens too. */
	size_t unseen = MAX(listening, calling);
	const char *problem = getpid() == 1 ? is_alone : NULL;

	timer_start(&reach->timer, reach->facilities->event, LOOK_INTERVAL, look, reach);
	if (unseen > 0)
		problem = has_unseen;
	if (problem == reach->problem && unseen == reach->unseen)
		return;
	if (problem && problem != reach->problem)
		log_warning("%s", problem);
	reach->problem = problem;
	reach->unseen = unseen;
	reach_tell_worker(reach);
}

static void log_missing_rights(void)
{
	AUTO_ARENA struct arena arena = { 0 };
	const struct rights rights = rights_of_self();
	const char *description = rights_describe(&arena, &rights);
	bool has_none = capability_names(&arena, rights.missing).count == WATCHING_CAPABILITIES;

	/* A sidecar, or a user's own daemon, is meant to have none. */
	if (has_none && rights.uid != 0)
		log_info("%s", description);
	else if (description)
		log_warning("%s", description);
}

void reach_start(struct reach *reach)
{
	struct error error;

	log_missing_rights();
	if (pod_check_settings(&error) < 0 && pod_naming_is_wanted())
		log_warning("pods are not named: %s", error.text);
	if (!sees_every_process())
		look(reach);
}

void reach_stop(struct reach *reach)
{
	timer_stop(&reach->timer);
}
