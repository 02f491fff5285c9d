#include "collector/placing/assembly_file.h"
#include "common/clock.h"
#include "common/map.h"

#include <sys/stat.h>
#include <unistd.h>

/* Well within the usual limit of 1,024. Further files are opened again by their paths. */
#define KEPT_DESCRIPTORS_MAX 384

struct file_version {
	uint64_t device;
	uint64_t inode;
	uint64_t size;
	struct timespec modified;
	struct timespec changed;
	uint64_t entry_offset;
};

struct assembly_file {
	int fd;
	bool kept; /* `fd` stays open after the read */
	bool bundled;
	bool hashed;
	struct bundle_file entry; /* without its path */
	uint8_t hash[ASSEMBLY_HASH_SIZE];
	size_t holders;
};

struct content {
	struct assembly *assembly;
	size_t pins;
	int64_t released; /* when it last lost a pin, by clock_monotonic */
};

struct assembly_cache {
	struct map files;    /* struct file_version -> struct assembly_file */
	struct map contents; /* hash -> struct content */
	size_t kept_descriptors;
	size_t memory;
};

struct assembly_cache *assembly_cache_new(void)
{
	return xcalloc(1, sizeof(struct assembly_cache));
}

void assembly_cache_free(struct assembly_cache *cache)
{
	if (!cache)
		return;
	assembly_cache_trim(cache);
	map_free(&cache->files);
	map_free(&cache->contents);
	free(cache);
}

static void drop_content(struct assembly_cache *cache, struct content *content)
{
	cache->memory -= content->assembly->memory;
	assembly_free(content->assembly);
	map_remove(&cache->contents, content);
}

void assembly_cache_drop_unused(struct assembly_cache *cache, int64_t since)
{
	MAP_FOREACH (struct content, content, &cache->contents) {
		if (content->pins == 0 && content->released <= since)
			drop_content(cache, content);
	}
}

size_t assembly_cache_memory(const struct assembly_cache *cache)
{
	return cache->memory;
}

void assembly_cache_trim(struct assembly_cache *cache)
{
	assembly_cache_drop_unused(cache, INT64_MAX);
	MAP_FOREACH (struct assembly_file, file, &cache->files) {
		if (file->holders == 0)
			map_remove(&cache->files, file);
	}
}

static void close_file(struct assembly_cache *cache, struct assembly_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	if (file->kept)
		cache->kept_descriptors--;
	file->fd = -1;
	file->kept = false;
}

int assembly_file_hold(struct assembly_cache *cache, int fd, const struct bundle_file *entry,
		       struct assembly_file **ret, struct error *error)
{
	struct stat status;
	bool added;

	if (fstat(fd, &status) < 0) {
		int result = error_errno(error, "cannot examine the file");

		close(fd);
		return result;
	}
	struct file_version version = {
		.device = status.st_dev,
		.inode = status.st_ino,
		.size = (uint64_t)status.st_size,
		.modified = status.st_mtim,
		.changed = status.st_ctim,
		.entry_offset = entry ? entry->offset + 1 : 0,
	};
	struct assembly_file *file =
		map_ensure(&cache->files, &version, sizeof(version), sizeof(*file), &added);

	if (!added)
		close_file(cache, file);
	file->fd = fd;
	file->kept = cache->kept_descriptors < KEPT_DESCRIPTORS_MAX;
	cache->kept_descriptors += file->kept;
	if (entry) {
		file->bundled = true;
		file->entry = *entry;
		file->entry.path = "a bundled assembly";
	}
	file->holders++;
	*ret = file;
	return 0;
}

void assembly_file_release(struct assembly_cache *cache, struct assembly_file *file)
{
	/* It stays until the next trim, so a restarted program's files are not read again. */
	if (file && --file->holders == 0)
		close_file(cache, file);
}

static int read_assembly(const struct assembly_file *file, struct assembly **ret,
			 struct error *error)
{
	AUTO_FREE uint8_t *inflated = NULL;
	struct image whole;
	struct image part;
	int result;

	if (file->fd < 0)
		return error_set(error, -EBADF, "the file is no longer open");
	result = image_of_file(file->fd, &whole, error);
	if (result < 0)
		return result;
	if (!file->bundled)
		return assembly_open(&whole, ret, error);
	result = bundle_file_image(&whole, &file->entry, &part, &inflated, error);
	return result < 0 ? result : assembly_open(&part, ret, error);
}

static int load_content(struct assembly_cache *cache, struct assembly_file *file,
			struct content **ret, struct error *error)
{
	CLEANUP(assembly_freep) struct assembly *assembly = NULL;
	int result = read_assembly(file, &assembly, error);

	if (result < 0)
		return result;
	if (file->hashed && memcmp(file->hash, assembly->hash, sizeof(file->hash)) != 0)
		return error_set(error, -ESTALE, "it was overwritten after the process loaded it");
	memcpy(file->hash, assembly->hash, sizeof(file->hash));
	file->hashed = true;
	*ret = map_ensure(&cache->contents, file->hash, sizeof(file->hash), sizeof(**ret), NULL);
	if (!(*ret)->assembly) {
		cache->memory += assembly->memory;
		(*ret)->assembly = TAKE(assembly);
	}
	return 0;
}

int assembly_file_pin(struct assembly_cache *cache, struct assembly_file *file,
		      struct assembly **ret, struct error *error)
{
	struct content *content =
		file->hashed ? map_find(&cache->contents, file->hash, sizeof(file->hash)) : NULL;
	int result = content ? 0 : load_content(cache, file, &content, error);

	if (!file->kept)
		close_file(cache, file);
	if (result < 0)
		return result;
	content->pins++;
	*ret = content->assembly;
	return 0;
}

void assembly_file_unpin(struct assembly_cache *cache, const struct assembly *assembly)
{
	struct content *content = map_find(&cache->contents, assembly->hash, ASSEMBLY_HASH_SIZE);

	content->pins--;
	content->released = clock_monotonic();
}
