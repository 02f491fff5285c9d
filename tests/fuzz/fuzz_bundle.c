/*
 * One input is a bundle less its host: a manifest, and then any bytes. It needs no seeds, since the
 * host's marker is put before it here.
 */
#include "common/hash.h"
#include "dotnet/assembly/bundle.h"

#define HOST_SIZE (sizeof(uint64_t) + SHA256_SIZE)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(bundle_freep) struct bundle *bundle = NULL;
	AUTO_BUFFER struct buffer file = { 0 };
	uint8_t digest[SHA256_SIZE];

	hash_sha256(span_of_text(".net core bundle\n"), digest);
	buffer_add_u64(&file, HOST_SIZE);
	buffer_add(&file, digest, sizeof(digest));
	buffer_add(&file, data, size);

	struct image executable = image_of_bytes(buffer_span(&file));
	int result = bundle_open(&executable, &bundle, NULL);
	if (result == -ENOEXEC)
		abort();
	for (size_t i = 0; result == 0 && i < bundle->n_files; i++) {
		AUTO_FREE uint8_t *inflated = NULL;
		AUTO_FREE uint8_t *content = NULL;
		struct image image;

		if (!bundle_find(bundle, bundle->files[i].path))
			abort();
		if (bundle_file_image(&executable, &bundle->files[i], &image, &inflated, NULL) ==
			    0 &&
		    image_read_new(&image, 0, image.size, &content, "content", NULL) < 0)
			abort();
	}
	return 0;
}
