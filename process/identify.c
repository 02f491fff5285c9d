#include "process/identify.h"

#include "common/text.h"
#include "common/utf.h"
#include "process/workload.h"

#include <limits.h>
#include <strings.h>

#define NAME_LENGTH_MAX 200
#define CONTAINER_ID_LENGTH 64
/* systemd's UIDS-GIDS.md. */
#define DYNAMIC_UID_FIRST 61184
#define DYNAMIC_UID_LAST 65519

static void set_fact(const char **fact, const char *text, size_t length, size_t limit)
{
	AUTO_BUFFER struct buffer valid = { 0 };

	buffer_add_valid_utf8(&valid, span_of(text, length));
	free((char *)*fact);
	*fact = xstrndup(buffer_text(&valid), utf8_prefix_length(buffer_text(&valid), limit));
}

static void set_name(const char **fact, const char *text)
{
	if (text)
		set_fact(fact, text, strlen(text), NAME_LENGTH_MAX);
}

static bool is_assembly_name(const char *path)
{
	const char *extension = strrchr(path, '.');

	return extension &&
	       (strcasecmp(extension, ".dll") == 0 || strcasecmp(extension, ".exe") == 0);
}

const char *identify_assembly_argument(struct span arguments)
{
	static const char *const options_with_value[] = {
		"--additional-deps",
		"--additionalprobingpath",
		"--clr-path",
		"--depsfile",
		"--fx-version",
		"--roll-forward",
		"--roll-forward-on-no-candidate-fx",
		"--runtimeconfig",
	};
	const char *argument;

	if (!span_text(&arguments, &argument))
		return NULL;
	while (span_text(&arguments, &argument)) {
		/* In `dotnet test Tests.dll` the program is the SDK. */
		if (argument[0] != '-' && !text_equal(argument, "exec"))
			return is_assembly_name(argument) ? argument : NULL;
		for (size_t i = 0; i < ARRAY_LENGTH(options_with_value); i++)
			if (strcasecmp(argument, options_with_value[i]) == 0)
				span_text(&arguments, &argument);
	}
	return NULL;
}

/* Since the start, the process may have changed folder, or a deploy may have moved a link. */
static char *locate_assembly(const struct process_view *view, const char *argument)
{
	AUTO_BUFFER struct buffer maps = { 0 };
	AUTO_FREE char *resolved = process_view_resolve(view, argument);
	AUTO_FREE char *whole = xasprintf(" %s\n", resolved);
	AUTO_FREE char *name = xasprintf("/%s\n", path_file_name(resolved));

	process_view_read_maps(view, &maps);
	const char *text = buffer_text(&maps);
	const char *line = strstr(text, name);
	if (!line || strstr(text, whole))
		return TAKE(resolved);

	while (line > text && line[-1] != '\n')
		line--;
	const char *path = line + strcspn(line, "/");
	return xstrndup(path, strcspn(path, "\n"));
}

static void identify_program(const struct process_view *view, struct process_facts *facts)
{
	const char *executable =
		view->executable ? view->executable : buffer_text(&view->arguments);
	const char *name = path_file_name(executable);
	bool is_host = text_equal(name, "dotnet") || text_equal(name, "corerun");
	const char *assembly =
		is_host ? identify_assembly_argument(buffer_span(&view->arguments)) : NULL;
	AUTO_FREE char *program = assembly ? locate_assembly(view, assembly) : xstrdup(executable);

	set_fact(&facts->program, program, strlen(program), PATH_MAX);
	if (assembly)
		name = path_file_name(assembly);
	set_fact(&facts->service, name, strlen(name) - (assembly ? strlen(".dll") : 0),
		 NAME_LENGTH_MAX);
}

static void identify_container(const char *group, struct process_facts *facts)
{
	while (*group) {
		size_t length = strspn(group, "0123456789abcdef");

		if (length == CONTAINER_ID_LENGTH)
			set_fact(&facts->container, group, length, length);
		group += length ? length : 1;
	}
}

static bool is_dynamic_user(uid_t uid)
{
	return uid >= DYNAMIC_UID_FIRST && uid <= DYNAMIC_UID_LAST;
}

/* Groups below a unit are the unit's own to name, so only the first unit can be an owner. */
static void identify_unit(char *group, uid_t uid, struct process_facts *facts)
{
	bool is_first = true;
	char *next;

	for (char *part = strtok_r(group, "/", &next); part; part = strtok_r(NULL, "/", &next)) {
		bool is_service = text_ends_with(part, ".service");

		if (!is_service && !text_ends_with(part, ".scope"))
			continue;
		set_name(&facts->unit, part);
		if (is_first && is_service && is_dynamic_user(uid) &&
		    !text_starts_with(part, "user@") && !facts->container && !facts->namespace)
			set_name(&facts->owner, part);
		if (!text_starts_with(part, "user@"))
			return;
		is_first = false;
	}
}

/* The path on the line that has `hierarchy`, for the caller to free; or NULL. */
static char *group_in(const char *lines, const char *hierarchy)
{
	const char *line = strstr(lines, hierarchy);
	const char *path = line ? strchr(line, '/') : NULL;

	return path ? xstrndup(path, strcspn(path, "\n")) : NULL;
}

/* A host with both versions of cgroups may use either, and a container may be in only one. */
void identify_cgroup(const char *cgroups, uid_t uid, struct process_facts *facts)
{
	AUTO_FREE char *lines = xasprintf("\n%s", cgroups);
	AUTO_FREE char *unified = group_in(lines, "\n0::/");
	AUTO_FREE char *named = group_in(lines, ":name=systemd:/");
	char *group = unified && !text_equal(unified, "/") ? unified : named;

	if (group)
		identify_container(group, facts);
	if (!facts->container)
		identify_container(lines, facts);
	/* Any other group is that of the container's runtime, whose unit is not the process's. */
	if (group && facts->container && !strstr(group, facts->container))
		group = named && strstr(named, facts->container) ? named : NULL;
	if (group)
		identify_unit(group, uid, facts);
}

static bool is_switched_off(const struct process_view *view, const char *setting)
{
	AUTO_FREE char *name = xasprintf("DOTNET_%s", setting);
	AUTO_FREE char *old_name = xasprintf("COMPlus_%s", setting);
	const char *value =
		process_view_variable(view, name) ?: process_view_variable(view, old_name);

	return value && value[strspn(value, "0")] == '\0';
}

static bool has_default_tiers(const struct process_view *view)
{
	struct span rest = buffer_span(&view->environment);
	const char *entry;

	while (span_text(&rest, &entry)) {
		if (text_starts_with(entry, "DOTNET_TC_") || text_starts_with(entry, "COMPlus_TC_"))
			return false;
	}
	return view->environment.size > 0;
}

static void identify_user(const struct process_view *view, struct process_facts *facts)
{
	const struct credentials *credentials = &view->status.credentials;

	facts->access =
		(struct process_access){ true, .uid = credentials->uid, .gid = credentials->gid };
	free((char *)facts->owner);
	if (*view->pod.namespace)
		facts->owner = xasprintf(NAMESPACE_OWNER_PREFIX "%s", view->pod.namespace);
	else
		facts->owner = xasprintf("%u", credentials->uid);
}

void identify_owner(const struct process_view *view, struct process_facts *facts)
{
	AUTO_BUFFER struct buffer cgroups = { 0 };
	uid_t uid = view->status.credentials.uid;

	identify_user(view, facts);
	if (is_dynamic_user(uid) && procfs_read_cgroups(view->pid, &cgroups) == 0)
		identify_cgroup(buffer_text(&cgroups), uid, facts);
}

static char *copy_if_known(const char *name)
{
	return *name ? xstrdup(name) : NULL;
}

void identify_briefly(const struct process_view *view, struct process_facts *facts)
{
	process_facts_free(facts);
	facts->pid = view->pid;
	facts->started = procfs_start_time(view->start);
	facts->identity = procfs_identity(view->pid, view->start);
	facts->namespace = copy_if_known(view->pod.namespace);
	facts->pod = copy_if_known(view->pod.name);
	facts->node = copy_if_known(view->pod.node);
	identify_user(view, facts);
}

/* Until now, the service is named after the program. */
static void identify_service(const struct process_view *view, struct process_facts *facts)
{
	const char *chosen_name = process_view_variable(view, "INLINEWATCH_SERVICE");

	set_name(&facts->service, process_view_variable(view, "OTEL_SERVICE_NAME"));
	set_name(&facts->service, chosen_name);
	if (!facts->namespace)
		return;

	AUTO_FREE char *name = (char *)TAKE(facts->service);
	const struct workload_hints hints = {
		.container = view->container_name,
		.program = name,
		.completion_index = process_view_variable(view, "JOB_COMPLETION_INDEX"),
		.chosen_name = chosen_name ? name : NULL,
	};
	facts->service = workload_service(&view->pod, &hints);
}

void identify_process(const struct process_view *view, struct process_facts *facts)
{
	identify_briefly(view, facts);
	identify_cgroup(buffer_text(&view->cgroups), view->status.credentials.uid, facts);
	identify_program(view, facts);
	identify_service(view, facts);
	if (view->environment_is_denied)
		free((char *)TAKE(facts->service));
	if (process_view_check_access(view, NULL) < 0)
		facts->access.missing_capabilities = view->opener.missing;
	set_name(&facts->label, process_view_variable(view, "INLINEWATCH_BUILD"));
	facts->jit = (struct jit_settings){
		.tiering_off = is_switched_off(view, "TieredCompilation"),
		.ready_to_run_off = is_switched_off(view, "ReadyToRun"),
		.default_tiers = has_default_tiers(view),
	};
}

char *identify_default_service(const struct process_view *view)
{
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };

	identify_briefly(view, &facts);
	identify_program(view, &facts);
	identify_service(view, &facts);
	return (char *)TAKE(facts.service);
}

int identify_pid(pid_t pid, struct process_view *view, struct process_facts *facts,
		 struct error *error)
{
	if (process_view_find(view, pid) < 0 || process_view_open(view) < 0)
		return error_set(error, -ESRCH, "there is no such process");
	if (view->status.process != pid)
		return error_set(error, -ESRCH, "that is a thread of process %d",
				 view->status.process);
	identify_process(view, facts);
	return 0;
}
