#include "cli/capture/inspect.h"

#include "common/io.h"
#include "process/identify.h"

#include <ctype.h>
#include <fcntl.h>

#define ANCESTORS_MAX 1024
#define STATUS_SIZE_MAX (1 << 20)
#define DEPS_SUFFIX ".deps.json"

/* `dotnet test` starts a host program, and names the assembly under test by its deps.json. */
static void look_past_test_host(struct inspected_process *process)
{
	struct span arguments = buffer_span(&process->view.arguments);
	struct process_facts *facts = &process->facts;
	AUTO_FREE char *assembly = NULL;
	const char *argument = "";
	const char *name;

	if (!text_equal(path_file_name(facts->program), "testhost.dll"))
		return;
	while (!text_equal(argument, "--depsfile") && span_text(&arguments, &argument))
		continue;
	if (!span_text(&arguments, &argument) || !text_ends_with(argument, DEPS_SUFFIX))
		return;

	assembly = xasprintf("%.*s.dll", (int)(strlen(argument) - strlen(DEPS_SUFFIX)), argument);
	free((char *)facts->program);
	facts->program = process_view_resolve(&process->view, assembly);
	if (text_equal(facts->service, "testhost")) {
		name = path_file_name(assembly);
		free((char *)facts->service);
		facts->service = xstrndup(name, strlen(name) - strlen(".dll"));
	}
}

int inspect_process(pid_t pid, struct inspected_process *process, struct error *error)
{
	uint64_t start;

	if (procfs_read_start(pid, &start) < 0 || procfs_read_status(pid, &process->status) < 0 ||
	    process_view_open(&process->view, pid, start) < 0)
		return error_set(error, -ESRCH, "there is no such process");
	if (process->status.process != pid)
		return error_set(error, -ESRCH, "that is a thread of process %d",
				 process->status.process);
	identify_process(&process->view, process->status.credentials.uid, &process->facts);
	look_past_test_host(process);
	return 0;
}

void inspected_process_free(struct inspected_process *process)
{
	procfs_status_free(&process->status);
	process_view_close(&process->view);
	process_facts_free(&process->facts);
}

bool process_is_sdk_command(const struct inspected_process *process)
{
	const char *program = process->facts.program;
	AUTO_FREE char *in_root = xasprintf("/proc/%d/root/%s", process->view.pid, program);

	/* The host hands a .dll that does not exist to the SDK, which prints the error. */
	return text_equal(path_file_name(program), "dotnet") ||
	       (text_ends_with(program, ".dll") && access(in_root, F_OK) < 0 && errno == ENOENT);
}

bool process_is_in_sdk(const struct inspected_process *process)
{
	const char *program = process->facts.program;

	for (const char *sdk = strstr(program, "/sdk/"); sdk; sdk = strstr(sdk + 1, "/sdk/")) {
		AUTO_FREE char *host = xasprintf("%.*s/dotnet", (int)(sdk - program), program);

		if (isdigit((unsigned char)sdk[strlen("/sdk/")]) && access(host, X_OK) == 0)
			return true;
	}
	return false;
}

static pid_t parent_of(pid_t pid)
{
	static const char field[] = "\nPPid:";
	AUTO_FREE char *path = xasprintf("/proc/%d/status", pid);
	AUTO_BUFFER struct buffer status = { 0 };
	const char *line;

	io_read_file(AT_FDCWD, path, STATUS_SIZE_MAX, &status);
	line = strstr(buffer_text(&status), field);
	return line ? (pid_t)strtol(line + strlen(field), NULL, 10) : 0;
}

bool process_descends(pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < ANCESTORS_MAX && pid > 0 && pid != ancestor; i++)
		pid = parent_of(pid);
	return pid == ancestor;
}
