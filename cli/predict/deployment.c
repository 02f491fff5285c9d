#include "cli/predict/deployment.h"

#include "cli/source.h"
#include "common/io.h"
#include "common/system.h"
#include "dotnet/assembly/paths.h"
#include "process/identify.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/fsuid.h>

#define PROCESSES_CONSIDERED "100"

static const char no_process[] =
	"No process of this build runs on this host. Run the command where one does, or name a "
	"folder with a copy of its files in --assemblies.";
static const char no_access[] =
	"You may not look into its process. Run the command as root, or name a folder with a copy "
	"of its files in --assemblies.";

void deployment_clear(struct deployment *deployment)
{
	if (deployment->is_live)
		process_view_close(&deployment->view);
	mapped_files_free(&deployment->mapped);
	text_list_free(&deployment->stand_ins);
	free(deployment->folder);
	free(deployment->entry);
	json_decref(deployment->basis);
}

/* `tree` has these as options of its own. */
static const char *filter_value(const struct invocation *invocation, const char *name)
{
	return arguments_get(&invocation->arguments, name) ?: invocation_option(invocation, name);
}

static const json_t *first_of(const json_t *reply, const char *list)
{
	return json_array_get(json_object_get(reply, list), 0);
}

static int scope_of_pid(struct client *client, const char *pid, struct arguments *scope)
{
	AUTO_ARGUMENTS struct arguments arguments = arguments_copy(scope);
	AUTO_JSON json_t *reply = NULL;

	arguments_set(&arguments, "pid", pid);
	arguments_set(&arguments, "order", "desc");

	int status = client_fetch(client, "processes", NULL, &arguments, &reply);
	if (status != EXIT_OK)
		return status;
	arguments_set(scope, "build", member_text(first_of(reply, "items"), "build", NULL));
	return arguments_get(scope, "build") ? EXIT_OK
					     : command_error("process %s was not recorded", pid);
}

/* The same service as without --predict. Its newest build may have methods that are not listed. */
static int scope_of_method(struct client *client, const char *method, struct arguments *scope)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *services = NULL;
	AUTO_JSON json_t *reply = NULL;
	bool is_file = false;
	int status = client_fetch(client, "services", NULL, NULL, &services);

	if (status != EXIT_OK || json_array_size(json_object_get(services, "items")) < 2)
		return status;
	arguments_set(&arguments, "q", method);
	status = source_names_file(client, &arguments, &is_file);
	if (is_file) {
		arguments_set(&arguments, "q", NULL);
		arguments_set(&arguments, "path", method);
	}
	if (status == EXIT_OK)
		status = client_fetch(client, is_file ? "find_file" : "why", NULL, &arguments,
				      &reply);
	if (status != EXIT_OK)
		command_note("there are several services, so name one with --service");
	arguments_set(scope, "service",
		      member_text(is_file ? reply : first_of(reply, "methods"), "service", NULL));
	return status;
}

static int fetch_basis(struct invocation *invocation, const char *method, json_t **basis)
{
	struct client *client = &invocation->client;
	const char *pid = filter_value(invocation, "pid");
	AUTO_ARGUMENTS struct arguments scope = { 0 };
	int status = EXIT_OK;

	arguments_set(&scope, "service", filter_value(invocation, "service"));
	arguments_set(&scope, "build", filter_value(invocation, "build"));
	if (pid)
		status = scope_of_pid(client, pid, &scope);
	else if (method && scope.count == 0)
		status = scope_of_method(client, method, &scope);
	return status == EXIT_OK ? client_fetch(client, "basis", NULL, &scope, basis) : status;
}

/* The daemon may be on another host, where that pid is another process. */
static bool look_into(struct deployment *deployment, const json_t *process)
{
	AUTO_PROCESS_FACTS struct process_facts facts = { 0 };
	struct process_view *view = &deployment->view;
	int64_t pid = member_integer(process, "pid", 0);

	if (member_text(process, "ended", NULL) || pid <= 0 || pid > INT_MAX)
		return false;
	if (identify_pid((pid_t)pid, view, &facts, NULL) == 0) {
		if (process_view_check_access(view, NULL) < 0)
			deployment->why_not_live = no_access;
		else if (text_equal(facts.program, member_text(process, "program", "")))
			return true;
	}
	process_view_close(view);
	return false;
}

/* The mapping has the true path, even if a deploy has since moved a link. */
static void locate_files(struct deployment *deployment, const char *program)
{
	deployment->entry = path_assembly_name(program);
	deployment->files = local_files_of_user(0, NULL);
	if (deployment->is_live) {
		deployment->files = local_files_in_view(&deployment->view, NULL);
		mapped_files_read(&deployment->mapped, &deployment->files.source);
	}

	AUTO_FREE char *name = xasprintf("%s.dll", deployment->entry);
	const struct mapped_file *mapped = mapped_files_named(&deployment->mapped, name);
	deployment->folder = path_folder(mapped ? mapped->path : program);
}

static int find_process(struct deployment *deployment, struct client *client)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;

	arguments_set(&arguments, "build", member_text(deployment->basis, "build", ""));
	arguments_set(&arguments, "order", "desc");
	arguments_set(&arguments, "limit", PROCESSES_CONSIDERED);

	int status = client_fetch(client, "processes", NULL, &arguments, &reply);
	const json_t *chosen = first_of(reply, "items");
	if (status != EXIT_OK)
		return status;
	deployment->why_not_live = no_process;
	JSON_FOREACH (process, json_object_get(reply, "items")) {
		if (!deployment->is_live && look_into(deployment, process)) {
			deployment->is_live = true;
			chosen = process;
		}
	}
	if (!member_text(chosen, "program", NULL))
		return command_error("cannot predict for %s: the path of its program is not known",
				     deployment->service);
	locate_files(deployment, member_text(chosen, "program", ""));
	return EXIT_OK;
}

int deployment_find(struct deployment *deployment, struct invocation *invocation,
		    const char *method)
{
	int status = fetch_basis(invocation, method, &deployment->basis);

	if (status != EXIT_OK)
		return status;
	deployment->service = member_text(deployment->basis, "service", "unknown");
	invocation_option_values(invocation, "assemblies", &deployment->stand_ins);
	return find_process(deployment, &invocation->client);
}

/* The kernel lets only root open a file through its mapping. */
static int open_replaced(pid_t pid, const char *path, struct error *error)
{
	AUTO_FREE char *mappings = xasprintf("/proc/%d/map_files", pid);
	AUTO_FREE char *wanted = xasprintf("%s (deleted)", path);
	DIR *folder = opendir(mappings);
	int fd = -1;

	for (const struct dirent *entry; fd < 0 && folder && (entry = readdir(folder));) {
		AUTO_FREE char *target = read_link(dirfd(folder), entry->d_name);

		if (target && text_ends_with(target, wanted))
			fd = openat(dirfd(folder), entry->d_name,
				    O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	}
	if (folder)
		closedir(folder);
	if (fd >= 0)
		return fd;
	return error_set(error, -ESTALE,
			 "%s was replaced after the process had loaded it, and only root can still "
			 "read the old file",
			 path);
}

static const struct mapped_file *mapping_of(const struct deployment *deployment, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", deployment->folder, name);

	return map_find_text(&deployment->mapped.files, path);
}

/* The service's code can read every copy, and its user can put a link to any file among them. */
int deployment_open_path(struct deployment *deployment, const char *path, struct error *error)
{
	const struct credentials *user = &deployment->view.status.credentials;
	const struct file_request request = { .path = path };
	struct file_source *files = &deployment->files.source;

	if (geteuid() != 0 || !deployment->is_live || user->uid == 0)
		return files->open(files, &request, error);

	/* Root needs no groups, so it does not take its own back. */
	setgroups(user->group_count, user->groups);
	setfsgid(user->gid);
	setfsuid(user->uid);

	int fd = (uid_t)setfsuid(user->uid) == user->uid
			 ? files->open(files, &request, error)
			 : error_set(error, -EACCES, "cannot open %s as uid %u", path, user->uid);
	setfsuid(0);
	setfsgid(getegid());
	setgroups(0, NULL);
	return fd;
}

int deployment_open(struct deployment *deployment, const char *name, struct error *error)
{
	struct local_files ours = local_files_of_user(0, NULL);
	const struct mapped_file *mapped = mapping_of(deployment, name);

	for (size_t i = 0; i < deployment->stand_ins.count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", deployment->stand_ins.items[i], name);
		int fd = ours.source.open(&ours.source, &(struct file_request){ .path = path },
					  error);

		if (fd != -ENOENT)
			return fd;
	}
	if (mapped && mapped->deleted)
		return open_replaced(deployment->view.pid, mapped->path, error);

	AUTO_FREE char *path = xasprintf("%s/%s", deployment->folder, name);
	return deployment_open_path(deployment, path, error);
}

bool deployment_may_have_loaded(const struct deployment *deployment, const char *name)
{
	return map_count(&deployment->mapped.files) == 0 || mapping_of(deployment, name);
}
