/* Prints what each ReadyToRun image given says: its methods with code, and its inlines. */
#include "common/io.h"
#include "dotnet/assembly/precompiled.h"

#include <fcntl.h>
#include <stdio.h>

static void print_code(const struct assembly *assembly, const struct precompiled_code *code)
{
	for (uint32_t row = 1; row <= code->methods.size; row++) {
		if (precompiled_method(code, row) == NATIVE_CODE_WHOLE)
			printf("%s\tcode\t%u\n", assembly->name, row);
	}
	LIST_FOREACH (item, code->inlines)
		printf("%s\tinline\t%u\t%u\n", assembly->name, item->root, item->callee);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		CLEANUP(assembly_freep) struct assembly *assembly = NULL;
		AUTO_CLOSE int fd = open(argv[i], O_RDONLY | O_CLOEXEC);
		AUTO_ARENA struct arena arena = { 0 };
		struct precompiled_code code = { 0 };
		struct error error;
		struct image image;

		if (image_of_file(fd, &image, &error) < 0 ||
		    assembly_open(&image, &assembly, &error) < 0 ||
		    (assembly->ready_to_run &&
		     precompiled_read(&image, assembly, &arena, &code, &error) < 0)) {
			fprintf(stderr, "%s: %s\n", argv[i], error.text);
			return 1;
		}
		print_code(assembly, &code);
	}
	return 0;
}
