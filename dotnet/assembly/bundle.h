/* Single-file applications: the host executable with the application's files appended. */
#pragma once

#include "dotnet/assembly/image.h"

#define BUNDLE_FILES_MAX 65536
#define BUNDLE_INFLATED_MAX (512U << 20)

enum bundle_file_type {
	BUNDLE_UNKNOWN,
	BUNDLE_ASSEMBLY,
	BUNDLE_NATIVE,
	BUNDLE_DEPS_JSON,
	BUNDLE_RUNTIME_CONFIG,
	BUNDLE_SYMBOLS,
};

struct bundle_file {
	char *path; /* relative, "Shop.dll"; valid UTF-8 */
	enum bundle_file_type type;
	uint64_t offset;
	uint64_t size;
	uint64_t compressed_size; /* 0 if stored as it is */
};

/* The table of contents alone: it keeps no descriptor. */
struct bundle {
	struct bundle_file *files;
	size_t n_files;
};

/* -ENOEXEC if the executable is no bundle. */
int bundle_open(const struct image *executable, struct bundle **ret, struct error *error);
void bundle_free(struct bundle *bundle);
DEFINE_CLEANUP(struct bundle *, bundle_free)

const struct bundle_file *bundle_find(const struct bundle *bundle, const char *path);

/* One file as an image: a range of `executable`, or inflated bytes. The caller frees
 * *ret_inflated, which is NULL for a range, when done with the image. */
int bundle_file_image(const struct image *executable, const struct bundle_file *file,
		      struct image *ret, uint8_t **ret_inflated, struct error *error);
/* The same by its name in the open executable. With a NULL `entry`, it is the whole file. */
int image_of_entry(int fd, const char *entry, uint64_t size_max, struct image *ret,
		   uint8_t **ret_inflated, struct error *error);
