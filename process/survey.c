#include "process/survey.h"

#include "common/io.h"
#include "common/system.h"
#include "process/diagnostics.h"
#include "process/identify.h"

#include <sys/stat.h>

struct survey {
	void (*visit)(const struct surveyed_process *process, void *context);
	void *context;
};

/* A self-contained program has no such folder, and its version stays unknown. */
static char *mapped_runtime(const struct process_view *view)
{
	static const char folder[] = "/Microsoft.NETCore.App/";
	AUTO_BUFFER struct buffer maps = { 0 };

	process_view_read_maps(view, &maps);
	const char *found = strstr(buffer_text(&maps), folder);
	if (!found)
		return NULL;
	found += strlen(folder);
	size_t length = strspn(found, "0123456789.-abcdefghijklmnopqrstuvwxyz");
	return length > 0 && found[length] == '/' ? xstrndup(found, length) : NULL;
}

static bool is_attachable(struct process_view *view, struct error *why_not)
{
	if (process_view_check_access(view, why_not) < 0)
		return false;
	diagnostics_locate(view);
	AUTO_CLOSE int file = locate_in_root(view->root, view->socket_path);
	struct stat found;

	if (file >= 0 && fstat(file, &found) == 0 && S_ISSOCK(found.st_mode))
		return true;
	diagnostics_explain_absence(view, why_not);
	return false;
}

static void survey_process(void *context, pid_t pid)
{
	const struct survey *survey = context;
	struct surveyed_process process = { .state = "attachable" };
	struct error why_not;

	if (!procfs_is_dotnet(pid))
		return;
	AUTO_PROCESS_VIEW struct process_view view;
	if (identify_pid(pid, &view, &process.facts, NULL) < 0)
		return;
	if (!is_attachable(&view, &why_not)) {
		process.state = "unreachable";
		process.detail = why_not.text;
	}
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
