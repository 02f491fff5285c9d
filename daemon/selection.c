#include "daemon/selection.h"

#include <fnmatch.h>

static const char *matching_glob(const struct text_list *globs, const char *service)
{
	for (size_t i = 0; i < globs->count; i++)
		if (text_equal(globs->items[i], service) ||
		    fnmatch(globs->items[i], service, 0) == 0)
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

bool selection_takes(const struct selection *selection, pid_t pid, const char *service,
		     struct error *why_not)
{
	const struct config *config = selection->config;
	const char *name = service ? service : "";
	const char *excluded_by = matching_glob(&config->exclude, name);

	if (excluded_by) {
		error_format(why_not,
			     "service \"%s\" matches exclude = %s; remove that to watch it", name,
			     excluded_by);
		return false;
	}
	if (names_pid(selection, pid) || matching_glob(&config->include, name))
		return true;
	if (config->include.count == 0 && selection_may_take(selection, pid))
		return true;
	error_format(why_not, "service \"%s\" matches no include glob; add it to watch it", name);
	return false;
}
