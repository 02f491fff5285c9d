#include "process/workload.h"

#include "common/buffer.h"
#include "common/text.h"

#define DIGITS "0123456789"
/* The API server cuts a generateName to 58 characters, and adds five of these. */
#define RANDOM_CHARACTERS "bcdfghjklmnpqrstvwxz2456789"
#define RANDOM_LENGTH 5
#define GENERATED_LENGTH_MAX 63
/* A ReplicaSet's hash is a 32-bit number in decimal, with one of these for each digit. */
#define HASH_CHARACTERS "456789bcdf"
#define HASH_LENGTH_MIN 6
#define HASH_LENGTH_MAX 10
/* A CronJob numbers its Jobs in minutes since 1970. */
#define MINUTES_LENGTH 8

/* Cuts off a last part that consists of those characters, with its dash. */
static bool cut_part(char *name, const char *characters, size_t shortest, size_t longest)
{
	char *dash = strrchr(name, '-');

	if (!dash || dash == name)
		return false;
	size_t length = strlen(dash + 1);
	if (length < shortest || length > longest || strspn(dash + 1, characters) < length)
		return false;
	*dash = '\0';
	return true;
}

/* From the name of the ReplicaSet, DaemonSet or Job that made the pod. */
static void cut_controller_parts(char *name, const char *completion_index)
{
	const char *dash = strrchr(name, '-');

	if (dash && text_equal(dash + 1, completion_index))
		cut_part(name, DIGITS, 1, SIZE_MAX);
	if (cut_part(name, HASH_CHARACTERS, HASH_LENGTH_MIN, HASH_LENGTH_MAX) ||
	    cut_part(name, DIGITS, MINUTES_LENGTH, MINUTES_LENGTH))
		return;
	/* A Job that has a generateName of its own, as KEDA makes one for each batch of work. */
	cut_part(name, RANDOM_CHARACTERS, RANDOM_LENGTH, RANDOM_LENGTH);
}

/* A long name has lost the dash before its random part, and perhaps some of what came before. */
static bool cut_after_truncation(char *name)
{
	char *random = name + GENERATED_LENGTH_MAX - RANDOM_LENGTH;

	if (strlen(name) != GENERATED_LENGTH_MAX ||
	    strspn(random, RANDOM_CHARACTERS) < RANDOM_LENGTH)
		return false;
	*random = '\0';
	if (!cut_part(name, HASH_CHARACTERS, 1, HASH_LENGTH_MAX))
		cut_part(name, DIGITS, 1, MINUTES_LENGTH);
	return true;
}

char *workload_name(const char *pod, const char *completion_index)
{
	char *name = xstrdup(pod);

	if (cut_part(name, RANDOM_CHARACTERS, RANDOM_LENGTH, RANDOM_LENGTH))
		cut_controller_parts(name, completion_index);
	else if (!cut_after_truncation(name))
		cut_part(name, DIGITS, 1, SIZE_MAX); /* a StatefulSet's ordinal */
	return name;
}

/* The kubelet adds its node's name, and nothing else. */
static char *static_pod_name(const struct pod *pod)
{
	AUTO_FREE char *suffix = xasprintf("-%s", pod->node);
	size_t length = strlen(pod->name);

	if (text_ends_with(pod->name, suffix))
		length -= strlen(suffix);
	return xstrndup(pod->name, length);
}

bool service_has_parts(const char *service, const char *parts)
{
	AUTO_FREE char *whole = xasprintf("/%s/", service);
	AUTO_FREE char *wanted = xasprintf("/%s/", parts);

	return strstr(whole, wanted) != NULL;
}

char *workload_service(const struct pod *pod, const struct workload_hints *hints)
{
	if (hints->chosen_name)
		return xasprintf("%s/%s", pod->namespace, hints->chosen_name);

	AUTO_FREE char *workload = pod->is_static
					   ? static_pod_name(pod)
					   : workload_name(pod->name, hints->completion_index);
	const char *const parts[] = { workload, hints->container, hints->program };
	AUTO_BUFFER struct buffer name = { 0 };
	const char *previous = NULL;

	buffer_printf(&name, "%s/", pod->namespace);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		if (!parts[i] || !*parts[i] || text_equal(parts[i], previous))
			continue;
		buffer_printf(&name, "%s%s", previous ? "/" : "", parts[i]);
		previous = parts[i];
	}
	return xstrdup(buffer_text(&name));
}
