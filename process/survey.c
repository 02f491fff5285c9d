#include "process/survey.h"

#include "common/io.h"
#include "common/system.h"
#include "process/diagnostics.h"
#include "process/identify.h"

struct survey {
	void (*visit)(const struct surveyed_process *process, void *context);
	void *context;
};

/* A self-contained program has no such folder, and its version stays unknown. */
static char *mapped_runtime(const struct process_view *view)
{
	static const char folder[] = "/Microsoft.NETCore.App/";
	AUTO_BUFFER struct buffer maps = { 0 };

	process_maps_read(view->maps, view->root_path, &maps);
	const char *found = strstr(buffer_text(&maps), folder);
	if (!found)
		return NULL;
	found += strlen(folder);
	size_t length = strspn(found, "0123456789.-abcdefghijklmnopqrstuvwxyz");
	return length > 0 && found[length] == '/' ? xstrndup(found, length) : NULL;
}

static bool is_attachable(const struct process_view *view, const struct procfs_status *status,
			  struct error *why_not)
{
	if (process_view_check_access(view, status->credentials.uid, why_not) < 0)
		return false;
	AUTO_FREE char *path = diagnostics_socket_path(view, status->inner_pid);
	AUTO_CLOSE int file = locate_in_root(view->root, path);
	struct stat found;

	if (file >= 0 && fstat(file, &found) == 0 && S_ISSOCK(found.st_mode))
		return true;
	diagnostics_explain_absence(view, why_not);
	return false;
}

static void survey_process(void *context, pid_t pid)
{
	const struct survey *survey = context;
	AUTO_PROCFS_STATUS struct procfs_status status = { 0 };
	uint64_t start;

	if (!procfs_is_dotnet(pid) || procfs_read_start(pid, &start) < 0 ||
	    procfs_read_status(pid, &status) < 0)
		return;
	AUTO_PROCESS_VIEW struct process_view view;
	if (process_view_open(&view, pid, start) < 0)
		return;

	struct error why_not;
	bool attachable = is_attachable(&view, &status, &why_not);
	struct surveyed_process process = {
		.state = attachable ? "attachable" : "unreachable",
		.detail = attachable ? NULL : why_not.text,
	};
	identify_process(&view, status.credentials.uid, &process.facts);
	process.facts.runtime = mapped_runtime(&view);
	survey->visit(&process, survey->context);
	process_facts_free(&process.facts);
}

void survey_processes(void (*visit)(const struct surveyed_process *process, void *context),
		      void *context)
{
	struct survey survey = { visit, context };

	procfs_each_process(survey_process, &survey);
}
