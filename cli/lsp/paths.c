#include "cli/lsp/paths.h"

#include "analysis/naming/naming_syntax.h"
#include "cli/analyze/folder.h"
#include "cli/http.h"
#include "cli/review/repository.h"
#include "common/io.h"
#include "common/text.h"
#include "common/utf.h"

#include <fcntl.h>
#include <strings.h>

#define SCHEME "file:"
#define PROJECT_BYTES_MAX ((size_t)4 << 20)

char *path_of_uri(const char *uri)
{
	static const char *const starts[] = { SCHEME "//localhost/", SCHEME "///", SCHEME "/" };
	size_t i = 0;
	int length = 0;

	while (i < ARRAY_LENGTH(starts) && strncasecmp(uri, starts[i], strlen(starts[i])) != 0)
		i++;
	if (i == ARRAY_LENGTH(starts) || uri[strlen(starts[i])] == '/')
		return NULL;

	char *decoded = curl_easy_unescape(NULL, uri + strlen(starts[i]) - 1, 0, &length);
	char *path = decoded && strlen(decoded) == (size_t)length ? xstrdup(decoded) : NULL;
	curl_free(decoded);
	return path;
}

char *uri_of_path(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	struct buffer uri = { 0 };
	char *rest = copy + (*copy == '/');

	buffer_add_text(&uri, SCHEME "//");
	for (const char *part; (part = strsep(&rest, "/"));) {
		buffer_add_char(&uri, '/');
		buffer_add_url_escaped(&uri, part);
	}
	return buffer_take(&uri);
}

static char *with_slashes(const char *path)
{
	char *copy = xstrdup(path);

	for (char *at = copy; (at = strchr(at, '\\'));)
		*at = '/';
	return copy;
}

/* Cuts the last part off a path. False if it has no slash. */
static bool climb(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		*slash = '\0';
	return slash;
}

char *path_beside(const char *local, const char *known, const char *other)
{
	AUTO_FREE char *here = xstrdup(local);
	AUTO_FREE char *there = with_slashes(known);
	AUTO_FREE char *wanted = with_slashes(other);

	while (climb(here) && climb(there)) {
		if (text_starts_with(wanted, there) && wanted[strlen(there)] == '/')
			return xasprintf("%s%s", here, wanted + strlen(there));
	}
	return TAKE(wanted);
}

bool path_means_other_file(const char *local, const char *recorded)
{
	AUTO_FREE char *root = repository_find_top(local);
	AUTO_FREE char *path = with_slashes(recorded);
	const char *end = root ? repository_existing_end(root, path) : NULL;

	if (!end || text_ends_with(local, end - 1))
		return false;

	AUTO_FREE char *found = xasprintf("%s/%s", root, end);
	return !io_is_same_file(found, local);
}

/* Gives the nearest folder above the path that has projects, and adds them. */
static char *find_projects(const char *path, struct text_list *projects)
{
	AUTO_FREE char *folder = xstrdup(path);

	while (climb(folder) && *folder) {
		folder_list_projects(folder, projects);
		if (projects->count > 0)
			return TAKE(folder);
	}
	return NULL;
}

char *project_folder_of(const char *path)
{
	AUTO_TEXT_LIST struct text_list projects = { 0 };

	return find_projects(path, &projects);
}

/* An assembly has its project's name, perhaps with a prefix, unless the project names it. */
static bool may_build(const char *project, const char *assembly)
{
	AUTO_FREE char *name = xasprintf(".%s", path_file_name(project));
	AUTO_FREE char *dotted = xasprintf(".%s", assembly);
	AUTO_FREE char *value = xasprintf(">%s<", assembly);
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_BUFFER struct buffer room = { 0 };

	if (io_read_file(AT_FDCWD, project, PROJECT_BYTES_MAX, &content) < 0)
		return true;
	*strrchr(name, '.') = '\0';

	struct span text = utf8_of_file(buffer_span(&content), &room);
	return text_ends_with(dotted, name) ||
	       (text.size > 0 && memmem(text.data, text.size, value, strlen(value)));
}

bool path_is_in_other_project(const char *local, const char *recorded, const char *assembly)
{
	AUTO_TEXT_LIST struct text_list projects = { 0 };
	AUTO_FREE char *folder = find_projects(local, &projects);

	if (!folder || compare_paths(local + (path_file_name(folder) - folder), recorded) != UNLIKE)
		return false;
	for (size_t i = 0; i < projects.count; i++) {
		if (may_build(projects.items[i], assembly))
			return false;
	}
	return true;
}
