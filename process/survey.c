#include "process/survey.h"

#include "common/io.h"
#include "dotnet/assembly/paths.h"
#include "process/diagnostics.h"
#include "process/identify.h"
#include "process/local_files.h"
#include "process/mapped_files.h"

#include <sys/stat.h>

/* The version of a self-contained program stays unknown. */
static char *mapped_runtime(const struct process_view *view)
{
	struct local_files files = local_files_in_view(view, NULL);
	CLEANUP(mapped_files_free) struct mapped_files mapped = { 0 };

	mapped_files_read(&mapped, &files.source);
	const struct mapped_file *runtime = mapped_files_named(&mapped, "libcoreclr.so");
	return runtime ? path_runtime_version(runtime->path) : NULL;
}

int survey_process(pid_t pid, struct process_facts *facts, struct error *error)
{
	if (!procfs_is_dotnet(pid))
		return -ESRCH;
	AUTO_PROCESS_VIEW struct process_view view;
	int r = identify_pid(pid, &view, facts, error);

	if (r == 0) {
		facts->runtime = mapped_runtime(&view);
		r = process_view_check_access(&view, error);
	}
	if (r < 0)
		return r;

	diagnostics_locate(&view);
	AUTO_CLOSE int file = locate_in_root(view.root, view.socket_path);
	struct stat found;
	if (file >= 0 && fstat(file, &found) == 0 && S_ISSOCK(found.st_mode))
		return 0;
	diagnostics_explain_absence(&view, error);
	return -ENOENT;
}
