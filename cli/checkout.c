#include "cli/checkout.h"

#include "common/io.h"
#include "common/text.h"
#include "dotnet/assembly/pdb.h"
#include "dotnet/source/checksum.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Outside a repository the search starts in the current folder, which may be / or a home. */
#define ENTRIES_LISTED_MAX 200000

struct search {
	struct checkout *checkout;
	const char *checksum;
	struct buffer *content;
	struct local_file found;
};

void checkout_free(struct checkout *checkout)
{
	map_free(&checkout->paths);
	repository_free(&checkout->repository);
}

/* Its files hold no source, there are very many, and reading some of them blocks or consumes. */
static bool is_of_the_kernel(const char *path)
{
	struct statfs system;

	if (statfs(path, &system) < 0)
		return false;
	return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC;
}

bool read_local_source(const char *path, struct buffer *content)
{
	struct stat status;

	buffer_clear(content);
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && !is_of_the_kernel(path) &&
	       io_read_file(AT_FDCWD, path, PDB_SOURCE_MAX, content) == 0;
}

static bool try_path(struct search *search, const char *path)
{
	struct arena *arena = &search->checkout->repository.arena;

	if (!path || !read_local_source(path, search->content))
		return false;
	if (source_has_checksum(buffer_span(search->content), search->checksum))
		search->found.path = arena_strdup(arena, path);
	else if (!search->found.namesake)
		search->found.namesake = arena_strdup(arena, path);
	return search->found.path != NULL;
}

static bool try_ends(struct search *search, const char *recorded_path)
{
	AUTO_FREE char *path = xasprintf("/%s", recorded_path);

	for (char *backslash = path; (backslash = strchr(backslash, '\\'));)
		*backslash = '/';
	for (const char *end = path + (path[1] == '/'); end; end = strchr(end + 1, '/')) {
		AUTO_FREE char *joined = xasprintf("%s%s", search->checkout->repository.root, end);

		if (try_path(search, joined))
			return true;
	}
	return false;
}

/* Windows builds do not keep the letter case that Git has. */
static struct texts *paths_named(struct checkout *checkout, const char *name)
{
	AUTO_FREE char *key = xstrdup(name);

	for (char *at = key; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return map_ensure_text(&checkout->paths, key, sizeof(struct texts), NULL);
}

static bool is_folder(DIR *parent, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(parent), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

/* Returns how many entries it has read. */
static size_t list_folder(struct checkout *checkout, const char *path, struct texts *folders)
{
	struct arena *arena = &checkout->repository.arena;
	DIR *folder = is_of_the_kernel(path) ? NULL : opendir(path);
	size_t count = 0;

	if (!folder)
		return 0;
	for (struct dirent *entry; count < ENTRIES_LISTED_MAX && (entry = readdir(folder));
	     count++) {
		if (entry->d_name[0] == '.' || text_equal(entry->d_name, "node_modules"))
			continue;

		struct texts *list =
			is_folder(folder, entry) ? folders : paths_named(checkout, entry->d_name);
		LIST_ADD(arena, *list, arena_printf(arena, "%s/%s", path, entry->d_name));
	}
	closedir(folder);
	return count;
}

/* Breadth first, so that the limit leaves out what lies deepest. */
static void list_checkout(struct checkout *checkout)
{
	struct texts folders = { 0 };
	size_t count = 0;

	checkout->is_listed = true;
	LIST_ADD(&checkout->repository.arena, folders, checkout->repository.root);
	for (size_t i = 0; i < folders.count && count < ENTRIES_LISTED_MAX; i++)
		count += list_folder(checkout, folders.items[i], &folders);
}

struct local_file checkout_find(struct checkout *checkout, const char *recorded_path,
				const char *checksum, const char *first_guess,
				struct buffer *content)
{
	struct search search = { checkout, checksum, .content = content };

	if (try_path(&search, first_guess) || try_ends(&search, recorded_path) ||
	    try_path(&search, recorded_path))
		return search.found;

	/* A Containerfile often copies one project's folder, so the path lacks the ones above. */
	if (!checkout->is_listed)
		list_checkout(checkout);

	const struct texts *namesakes = paths_named(checkout, path_file_name(recorded_path));
	for (size_t i = 0; i < namesakes->count && !search.found.path; i++)
		try_path(&search, namesakes->items[i]);
	return search.found;
}
