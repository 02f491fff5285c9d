#include "dotnet/assembly/bundle.h"

#include "common/compress.h"
#include "common/utf.h"

#define SEARCH_CHUNK (256U << 10)
#define HOST_SIZE_MAX (128U << 20)
#define MANIFEST_SIZE_MAX (16U << 20)
#define PATH_SIZE_MAX 4096
#define OFFSET_SIZE 8

/* The host holds this SHA-256 of ".net core bundle\n" after the offset of the manifest. */
static const uint8_t marker[] = {
	0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
	0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
	0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae,
};

void bundle_free(struct bundle *bundle)
{
	if (!bundle)
		return;
	for (size_t i = 0; i < bundle->n_files; i++)
		free(bundle->files[i].path);
	free(bundle->files);
	free(bundle);
}

/* Gives 0 for a host without a bundle, and for any other program. */
static int find_manifest(const struct image *executable, uint64_t *ret, struct error *error)
{
	const size_t room = SEARCH_CHUNK + OFFSET_SIZE + sizeof(marker);
	AUTO_FREE uint8_t *chunk = xmalloc(room);

	*ret = 0;
	for (uint64_t at = 0; at < executable->size && at < HOST_SIZE_MAX; at += SEARCH_CHUNK) {
		size_t size = executable->size - at < room ? executable->size - at : room;
		if (size <= OFFSET_SIZE)
			break;

		int r = image_read(executable, at, size, chunk, "host", error);
		if (r < 0)
			return r;

		const uint8_t *found =
			memmem(chunk + OFFSET_SIZE, size - OFFSET_SIZE, marker, sizeof(marker));
		if (found) {
			struct span offset = span_of(found - OFFSET_SIZE, OFFSET_SIZE);

			span_u64(&offset, ret);
			break;
		}
	}
	return 0;
}

static bool read_string(struct span *in, struct span *text)
{
	uint64_t size;

	return span_varint(in, &size) && size <= PATH_SIZE_MAX && span_take(in, size, text);
}

static bool read_file(struct span *in, uint32_t version, uint64_t executable_size,
		      struct bundle_file *file)
{
	struct span path;
	uint8_t type;

	/* Compression came with version 6, in .NET 6. */
	if (!span_u64(in, &file->offset) || !span_u64(in, &file->size) ||
	    (version >= 6 && !span_u64(in, &file->compressed_size)) || !span_u8(in, &type) ||
	    !read_string(in, &path))
		return false;

	uint64_t stored = file->compressed_size ? file->compressed_size : file->size;
	if (file->offset > executable_size || stored > executable_size - file->offset)
		return false;
	file->path = text_of_utf8(path);
	file->type = type <= BUNDLE_SYMBOLS ? type : BUNDLE_UNKNOWN;
	return true;
}

static int parse_manifest(struct span in, uint64_t executable_size, struct bundle *bundle,
			  struct error *error)
{
	uint32_t version;
	uint32_t count;
	struct span id;

	/* From version 2 the header also locates two JSON files, which are listed anyway. */
	if (!span_u32(&in, &version) || !span_skip(&in, 4) || !span_u32(&in, &count) ||
	    !read_string(&in, &id) || !span_skip(&in, version >= 2 ? 40 : 0))
		return error_set(error, -EBADMSG, "damaged bundle: its manifest is cut short");
	if (version != 1 && version != 2 && version != 6)
		return error_set(error, -ENOTSUP, "the bundle has the unknown version %u", version);
	if (count > BUNDLE_FILES_MAX)
		return error_set(error, -EFBIG, "the bundle lists over %u files", BUNDLE_FILES_MAX);

	bundle->files = xcalloc(count, sizeof(*bundle->files));
	for (; bundle->n_files < count; bundle->n_files++) {
		if (!read_file(&in, version, executable_size, &bundle->files[bundle->n_files]))
			return error_set(error, -EBADMSG, "damaged bundle: entry %zu is invalid",
					 bundle->n_files + 1);
	}
	return 0;
}

int bundle_open(const struct image *executable, struct bundle **ret, struct error *error)
{
	CLEANUP(bundle_freep) struct bundle *bundle = xcalloc(1, sizeof(*bundle));
	AUTO_FREE uint8_t *manifest = NULL;
	uint64_t offset;

	int r = find_manifest(executable, &offset, error);
	if (r < 0)
		return r;
	if (offset == 0)
		return error_set(error, -ENOEXEC, "not a single-file .NET application");
	if (offset >= executable->size)
		return error_set(error, -EBADMSG,
				 "the bundle is truncated: its manifest is missing");

	uint64_t rest = executable->size - offset;
	size_t size = rest < MANIFEST_SIZE_MAX ? rest : MANIFEST_SIZE_MAX;
	r = image_read_new(executable, offset, size, &manifest, "manifest", error);
	if (r < 0)
		return r;
	r = parse_manifest(span_of(manifest, size), executable->size, bundle, error);
	if (r < 0)
		return r;
	*ret = TAKE(bundle);
	return 0;
}

const struct bundle_file *bundle_find(const struct bundle *bundle, const char *path)
{
	for (size_t i = 0; i < bundle->n_files; i++) {
		if (strcmp(bundle->files[i].path, path) == 0)
			return &bundle->files[i];
	}
	return NULL;
}

static int inflate_file(const struct image *executable, const struct bundle_file *file,
			uint8_t **ret, struct error *error)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	AUTO_FREE uint8_t *packed = NULL;

	if (file->size > BUNDLE_INFLATED_MAX || file->compressed_size > BUNDLE_INFLATED_MAX)
		return error_set(error, -EFBIG, "the compressed file is over %u MiB",
				 BUNDLE_INFLATED_MAX >> 20);
	int r = image_read_new(executable, file->offset, file->compressed_size, &packed,
			       "compressed content", error);
	if (r < 0)
		return r;

	r = decompress_bytes(COMPRESSION_DEFLATE, span_of(packed, file->compressed_size),
			     file->size, &plain);
	if (r < 0 || plain.size != file->size)
		return error_set(error, -EBADMSG, "damaged bundle: the file does not inflate");
	*ret = (uint8_t *)buffer_take(&plain);
	return 0;
}

int bundle_file_image(const struct image *executable, const struct bundle_file *file,
		      struct image *ret, uint8_t **ret_inflated, struct error *error)
{
	*ret_inflated = NULL;
	if (file->compressed_size > 0) {
		int r = inflate_file(executable, file, ret_inflated, error);
		if (r < 0)
			return r;
		*ret = image_of_bytes(span_of(*ret_inflated, file->size));
		return 0;
	}

	if (file->offset > executable->size || file->size > executable->size - file->offset)
		return error_set(error, -EBADMSG,
				 "the bundle is truncated: it ends within the file");
	*ret = *executable;
	ret->offset += file->offset;
	ret->size = file->size;
	return 0;
}

static int check_size(uint64_t size, uint64_t size_max, struct error *error)
{
	return size > size_max ? error_set(error, -EFBIG, "it is too large") : 0;
}

int image_of_entry(int fd, const char *entry, uint64_t size_max, struct image *ret,
		   uint8_t **ret_inflated, struct error *error)
{
	CLEANUP(bundle_freep) struct bundle *bundle = NULL;
	int r = image_of_file(fd, ret, error);

	if (r < 0 || !entry)
		return r ?: check_size(ret->size, size_max, error);

	const struct image executable = *ret;
	r = bundle_open(&executable, &bundle, error);
	if (r < 0)
		return r;

	const struct bundle_file *file = bundle_find(bundle, entry);
	if (!file)
		return error_set(error, -ENOENT, "the bundle has no %s", entry);
	r = check_size(file->size, size_max, error);
	return r ?: bundle_file_image(&executable, file, ret, ret_inflated, error);
}
