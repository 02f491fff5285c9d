#include "cli/review/repository.h"

#include "cli/command.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

/* What ContinuousIntegrationBuild puts in place of the repository's folder. */
#define MAPPED_ROOT "/_/"

static bool exists_in(const char *folder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);

	return access(path, F_OK) == 0;
}

char *repository_find_top(const char *path)
{
	AUTO_FREE char *folder = realpath(path, NULL);

	for (char *slash; folder && (slash = strrchr(folder, '/')); *slash = '\0') {
		if (exists_in(folder, ".git"))
			return TAKE(folder);
	}
	return NULL;
}

int repository_open(struct repository *repository, const char *root)
{
	AUTO_FREE char *folder = realpath(root ?: ".", NULL);
	struct stat status;

	if (!folder)
		return command_error("--repository: %s: %s", root ?: ".", strerror(errno));
	if (stat(folder, &status) < 0 || !S_ISDIR(status.st_mode))
		return command_error("--repository: %s is not a folder", folder);

	AUTO_FREE char *top = root ? NULL : repository_find_top(folder);
	repository->root = arena_strdup(&repository->arena, top ?: folder);
	return EXIT_OK;
}

void repository_free(struct repository *repository)
{
	map_free(&repository->builds);
	map_free(&repository->paths);
	arena_free(&repository->arena);
}

/* With slashes, and without empty parts, . and .. ; NULL if it climbs above its start. */
static const char *normalized(struct arena *arena, const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	AUTO_BUFFER struct buffer clean = { 0 };
	char *rest = copy;

	for (const char *part; (part = strsep(&rest, "/\\"));) {
		bool climbs = text_equal(part, "..");

		if (climbs && (!clean.data || clean.size == 0))
			return NULL;
		if (climbs)
			buffer_truncate(&clean, (size_t)(strrchr(clean.data, '/') - clean.data));
		else if (*part && !text_equal(part, "."))
			buffer_printf(&clean, "/%s", part);
	}
	return clean.size > 0 ? arena_strdup(arena, clean.data) : NULL;
}

static const char *below_root(const struct repository *repository, const char *path)
{
	size_t length = strlen(repository->root);

	if (!text_starts_with(path, repository->root) || path[length] != '/')
		return NULL;
	return path + length + 1;
}

/* Most hosts put the path after the commit's hash, and Azure DevOps puts it in the query. */
static const char *path_in_link(const char *link)
{
	const char *in_query = strstr(link, "&path=") ?: strstr(link, "?path=");

	if (in_query)
		return in_query + strlen("&path=");
	for (const char *slash = link; (slash = strchr(slash, '/')); slash++) {
		size_t digits = strspn(slash + 1, "0123456789abcdef");

		if ((digits == 2 * 20 || digits == 2 * 32) && slash[1 + digits] == '/')
			return slash + 1 + digits;
	}
	return NULL;
}

static const char *linked_path(struct arena *arena, const char *link)
{
	const char *at = link ? path_in_link(link) : NULL;
	AUTO_BUFFER struct buffer decoded = { 0 };

	for (; at && *at && *at != '&' && *at != '?'; at++) {
		if (*at == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			const char digits[] = { at[1], at[2], '\0' };

			buffer_add_char(&decoded, (char)strtol(digits, NULL, 16));
			at += 2;
		} else {
			buffer_add_char(&decoded, *at);
		}
	}

	const char *path = normalized(arena, buffer_text(&decoded));
	return path ? path + 1 : NULL;
}

const char *repository_existing_end(const char *root, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		if (exists_in(root, slash + 1))
			return slash + 1;
	}
	return NULL;
}

static const char *resolve(struct repository *repository, const char *named, const char *link)
{
	const char *path = normalized(&repository->arena, named);

	if (!path)
		return NULL;
	if (below_root(repository, path))
		return below_root(repository, path);
	if (text_starts_with(path, MAPPED_ROOT))
		return path + strlen(MAPPED_ROOT);

	const char *linked = linked_path(&repository->arena, link);
	const char *existing = repository_existing_end(repository->root, path);

	/* A submodule's link starts at the submodule, so the path on the disk is the longer one. */
	if (linked && !(existing && text_ends_with(existing, linked)))
		return linked;
	return existing;
}

int repository_add_build(struct repository *repository, struct client *client, const char *build)
{
	AUTO_ARGUMENTS struct arguments arguments = { 0 };
	AUTO_JSON json_t *reply = NULL;
	bool is_new = false;

	if (build)
		map_ensure_text(&repository->builds, build, 1, &is_new);
	if (!is_new)
		return EXIT_OK;
	arguments_set(&arguments, "build", build);
	arguments_set(&arguments, "scope", "own");
	arguments_set(&arguments, "limit", "all");

	int status = client_fetch(client, "files", NULL, &arguments, &reply);
	JSON_FOREACH (file, json_object_get(reply, "items")) {
		const char *named = member_text(file, "file", "");
		const char **path = map_ensure_text(&repository->paths, named, sizeof(*path), NULL);

		*path = resolve(repository, named, member_text(file, "link", NULL));
	}
	return status;
}

const char *repository_path(const struct repository *repository, const char *path)
{
	const char *const *found = path ? map_find_text(&repository->paths, path) : NULL;

	return found ? *found : NULL;
}

const char *repository_local_path(struct repository *repository, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real ? arena_strdup(&repository->arena, below_root(repository, real)) : NULL;
}
