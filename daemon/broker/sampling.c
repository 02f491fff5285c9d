#include "daemon/broker/sampling.h"

#include "common/log.h"
#include "process/procfs.h"

#include <sys/resource.h>

#define DESCRIPTOR_BUDGET 8192

/* Never more than half of what we may open: recording comes first. */
static size_t descriptors_left(const struct broker *broker)
{
	struct rlimit limit;
	size_t budget = DESCRIPTOR_BUDGET;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur / 2 < budget)
		budget = limit.rlim_cur / 2;
	return budget > broker->sampling_descriptors ? budget - broker->sampling_descriptors : 0;
}

static void report_problem(struct broker *broker, const char *problem)
{
	struct message message = { .type = MESSAGE_SAMPLING_PROBLEM };

	if (problem && !text_equal(problem, broker->sampling_problem))
		log_warning("no CPU samples: %s", problem);
	free(broker->sampling_problem);
	broker->sampling_problem = xstrdup(problem);
	payload_add_text(&message.payload, problem);
	supervisor_send(broker->supervisor, &message);
}

struct perf_events *sampling_start(struct broker *broker, uint64_t target, pid_t pid)
{
	struct perf_events *events = NULL;
	struct error error;

	if (broker->config->sample_hz == 0)
		return NULL;
	int r = perf_events_open(pid, (unsigned)broker->config->sample_hz, descriptors_left(broker),
				 &events, &error);
	if (r < 0) {
		if (r != -ESRCH && procfs_is_dotnet(pid))
			report_problem(broker, error.text);
		return NULL;
	}
	if (broker->sampling_problem)
		report_problem(broker, NULL);
	broker->sampling_descriptors += perf_events_descriptors(events);

	for (size_t i = 0; i < events->ring_count; i++) {
		AUTO_MESSAGE struct message ring = { .type = MESSAGE_SAMPLE_RING, .id = target };

		buffer_add_u64(&ring.payload, events->ring_size);
		if (message_add_copy(&ring, events->rings[i].fd) == 0)
			supervisor_send(broker->supervisor, &ring);
	}
	return events;
}

void sampling_stop(struct broker *broker, struct perf_events *events)
{
	if (!events)
		return;
	broker->sampling_descriptors -= perf_events_descriptors(events);
	perf_events_close(events);
}
