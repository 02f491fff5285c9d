#include "process/pod.h"

#include "common/system.h"
#include "common/text.h"
#include "process/procfs.h"

#include <dirent.h>
#include <stdio.h>

#define NODE_VARIABLE "INLINEWATCH_NODE"
#define NAMESPACE_VARIABLE "INLINEWATCH_NAMESPACE"
#define POD_VARIABLE "INLINEWATCH_POD"
#define LOGS_VARIABLE "INLINEWATCH_POD_LOGS"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-."
/* A static pod's uid is a hash, and no UUID. */
#define HASH_UID_LENGTH 32

/* False, leaving `name` as it is, unless the text is a name that fits. */
static bool copy_name(char *name, size_t size, const char *text, size_t length)
{
	if (length == 0 || length >= size || strspn(text, NAME_CHARACTERS) < length)
		return false;
	snprintf(name, size, "%.*s", (int)length, text);
	return true;
}

/* 0 unless the text begins with a pod's uid. In a systemd slice, "_" stands for its dashes. */
static size_t uid_length(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef-_");

	return length == HASH_UID_LENGTH || length == POD_UID_SIZE - 1 ? length : 0;
}

/* The kubelet's two cgroup drivers name it "podUID" and "kubepods-CLASS-podUID.slice". */
static bool uid_of_group(const char *group, char uid[POD_UID_SIZE])
{
	const char *marker = text_starts_with(group, "pod") ? "pod" : "-pod";
	const char *found = strstr(group, marker);

	if (!found)
		return false;
	const char *start = found + strlen(marker);
	size_t length = uid_length(start);
	if (length == 0 || (start[length] && !text_starts_with(start + length, ".slice")))
		return false;

	snprintf(uid, POD_UID_SIZE, "%.*s", (int)length, start);
	for (char *dash = uid; (dash = strchr(dash, '_'));)
		*dash = '-';
	return true;
}

/*
 * The outermost counts, as a pod or a user may be free to name the groups below their own. The
 * path need not begin with "kubepods": from another cgroup namespace it begins with "..".
 */
static bool uid_of_path(char *path, char uid[POD_UID_SIZE])
{
	for (const char *group; (group = strsep(&path, "/"));) {
		if (text_starts_with(group, "user@"))
			return false;
		if (uid_of_group(group, uid))
			return true;
	}
	return false;
}

bool pod_uid_in_cgroups(const char *cgroups, char uid[POD_UID_SIZE])
{
	AUTO_FREE char *copy = xstrdup(cgroups);
	char *rest = copy;

	for (char *line; (line = strsep(&rest, "\n"));)
		if (uid_of_path(strchr(line, '/'), uid))
			return true;
	return false;
}

/* "NAMESPACE_NAME_UID", as the kubelet's BuildPodLogsDirectory has it. */
bool pod_read_log_name(const char *entry, const char *uid, struct pod *pod)
{
	const char *first = strchr(entry, '_');
	const char *second = first ? strchr(first + 1, '_') : NULL;
	struct pod named = *pod;

	if (!second || !text_equal(second + 1, uid))
		return false;
	if (!copy_name(named.namespace, sizeof(named.namespace), entry, (size_t)(first - entry)) ||
	    !copy_name(named.name, sizeof(named.name), first + 1, (size_t)(second - first - 1)))
		return false;
	named.is_static = strlen(uid) == HASH_UID_LENGTH;
	*pod = named;
	return true;
}

/* The kubelet mounts a file "UID/containers/NAME/RANDOM" for the termination message. */
static bool container_of_root(const char *root, char container[POD_LABEL_SIZE])
{
	static const char marker[] = "/containers/";

	for (const char *slash = root; (slash = strchr(slash, '/')); slash++) {
		size_t length = uid_length(slash + 1);

		if (length == 0 || !text_starts_with(slash + 1 + length, marker))
			continue;
		const char *name = slash + 1 + length + strlen(marker);
		return copy_name(container, POD_LABEL_SIZE, name, strcspn(name, "/"));
	}
	return false;
}

bool pod_container_in_mounts(const char *mounts, char container[POD_LABEL_SIZE])
{
	AUTO_FREE char *copy = xstrdup(mounts);
	char *rest = copy;

	for (char *line; (line = strsep(&rest, "\n"));) {
		/* proc(5): two ids and a device come before the root. */
		char *root = strchr(line, '/');

		if (root && container_of_root(strsep(&root, " "), container))
			return true;
	}
	return false;
}

static void find_in_logs(pid_t pid, const char *logs, struct pod *pod)
{
	AUTO_BUFFER struct buffer cgroups = { 0 };
	char uid[POD_UID_SIZE];

	if (procfs_read_cgroups(pid, &cgroups) < 0 ||
	    !pod_uid_in_cgroups(buffer_text(&cgroups), uid))
		return;
	DIR *folder = opendir(logs);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (pod_read_log_name(entry->d_name, uid, pod))
			break;
	closedir(folder);
}

/* False if it is set to what is no name. */
static bool read_variable(const char *variable, char *name, size_t size, struct error *error)
{
	const char *value = environment_value(variable);

	if (!value || copy_name(name, size, value, strlen(value)))
		return true;
	error_format(
		error,
		"%s is \"%.80s\", and not a name of up to %zu letters, digits, dashes and dots",
		variable, value, size - 1);
	return false;
}

static bool read_variables(struct pod *pod, struct error *error)
{
	bool is_sound = read_variable(NODE_VARIABLE, pod->node, sizeof(pod->node), error);

	/* A daemon for a whole node is in a pod too, but not in that of its processes. */
	if (environment_value(LOGS_VARIABLE))
		return is_sound;
	is_sound &=
		read_variable(NAMESPACE_VARIABLE, pod->namespace, sizeof(pod->namespace), error);
	is_sound &= read_variable(POD_VARIABLE, pod->name, sizeof(pod->name), error);
	return is_sound;
}

void pod_locate(pid_t pid, struct pod *pod)
{
	const char *logs = environment_value(LOGS_VARIABLE);

	*pod = (struct pod){ 0 };
	read_variables(pod, NULL);
	if (logs)
		find_in_logs(pid, logs, pod);
}

bool pod_naming_is_wanted(void)
{
	return environment_value(LOGS_VARIABLE) || environment_value(NAMESPACE_VARIABLE) ||
	       environment_value(POD_VARIABLE);
}

int pod_check_settings(struct error *error)
{
	const char *logs = environment_value(LOGS_VARIABLE);
	struct pod pod = { 0 };

	if (!read_variables(&pod, error))
		return -EINVAL;
	if (!logs && *pod.namespace && *pod.name)
		return 0;
	if (!logs)
		return error_set(error, -ENOENT,
				 "set " LOGS_VARIABLE " on a node, or " NAMESPACE_VARIABLE
				 " and " POD_VARIABLE " in a sidecar");

	DIR *folder = opendir(logs);
	if (!folder)
		return error_set(error, -ENOENT,
				 "cannot list %.100s: %s; mount the node's /var/log/pods there",
				 logs, strerror(errno));
	closedir(folder);
	return 0;
}
