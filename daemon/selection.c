#include "daemon/selection.h"

#include <fnmatch.h>

static bool matches(const char *glob, const char *name)
{
	return text_equal(glob, name) || fnmatch(glob, name, 0) == 0;
}

/* In a pod, a service also answers to its last part, which is its name anywhere else. */
static const char *matching_glob(const struct text_list *globs, const char *service, bool is_in_pod)
{
	for (size_t i = 0; i < globs->count; i++)
		if (matches(globs->items[i], service) ||
		    (is_in_pod && matches(globs->items[i], path_file_name(service))))
			return globs->items[i];
	return NULL;
}

static bool names_pid(const struct selection *selection, pid_t pid)
{
	for (size_t i = 0; i < selection->options->pid_count; i++)
		if (selection->options->pids[i] == pid)
			return true;
	return false;
}

bool selection_may_take(const struct selection *selection, pid_t pid)
{
	if (selection->options->no_attach)
		return false;
	return selection->options->pid_count == 0 || selection->config->include.count > 0 ||
	       names_pid(selection, pid);
}

bool selection_excludes(const struct selection *selection, const struct process_facts *process,
			struct error *why)
{
	const char *name = process->service ?: "";
	const char *glob =
		matching_glob(&selection->config->exclude, name, process->namespace != NULL);

	if (text_equal(path_file_name(process->program ?: ""), HELPER_FILE)) {
		error_format(why, "it is the helper of `inlinewatch analyze` or --predict, whose "
				  "verdicts are not those of a running program");
		return true;
	}
	if (glob)
		error_format(why, "service \"%s\" matches exclude = %s; remove that to watch it",
			     name, glob);
	return glob != NULL;
}

bool selection_takes(const struct selection *selection, const struct process_facts *process,
		     struct error *why_not)
{
	const struct config *config = selection->config;
	const char *name = process->service ?: "";
	bool is_in_pod = process->namespace != NULL;
	pid_t pid = (pid_t)process->pid;

	if (selection_excludes(selection, process, why_not))
		return false;
	if (names_pid(selection, pid) || matching_glob(&config->include, name, is_in_pod))
		return true;
	if (config->include.count == 0 && selection_may_take(selection, pid))
		return true;
	error_format(why_not, "service \"%s\" matches no include glob; add it to watch it", name);
	return false;
}
