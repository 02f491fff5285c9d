/* Prints each method of the assemblies given: token, hash of its signature, and name. */
#include "common/io.h"
#include "dotnet/names/method_name.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

static void list_methods(const struct assembly *assembly)
{
	struct token_range methods = metadata_all(&assembly->metadata, TABLE_METHOD_DEF);
	struct method_namer *namer = method_namer_new(assembly);
	AUTO_ARENA struct arena arena = { 0 };
	struct method_name name;

	for (uint32_t method = methods.first; method < methods.end; method++) {
		if (method_name_of_token(namer, method, &arena, &name))
			printf("%s\t%08x\t%016" PRIx64 "\t%s.%s%s%s\n", assembly->name, method,
			       name.signature_hash, name.type, name.name, name.signature,
			       name.part);
		arena_reset(&arena);
	}
	method_namer_free(namer);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		CLEANUP(assembly_freep) struct assembly *assembly = NULL;
		AUTO_CLOSE int fd = open(argv[i], O_RDONLY | O_CLOEXEC);
		struct error error;
		struct image image;

		if (image_of_file(fd, &image, &error) < 0 ||
		    assembly_open(&image, &assembly, &error) < 0) {
			fprintf(stderr, "%s: %s\n", argv[i], error.text);
			return 1;
		}
		list_methods(assembly);
	}
	return 0;
}
