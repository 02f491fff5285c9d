/* One input is taken for a whole image, for each kind of section, and for a stored row. */
#include "dotnet/assembly/native_format.h"
#include "store/precompiled_row.h"

#define ROWS 5000
#define ELEMENTS_ASKED 100

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_rows(struct precompiled_inlines inlines, size_t rows)
{
	LIST_FOREACH (item, inlines) {
		if (item->root > rows || item->callee > rows)
			abort();
	}
}

static void check_round_trip(const struct precompiled_code *code, struct arena *arena)
{
	AUTO_BUFFER struct buffer packed = { 0 };
	struct precompiled_code again;
	size_t size = code->inlines.count * sizeof(*code->inlines.items);

	precompiled_pack(code, &packed);
	if (!precompiled_unpack(buffer_span(&packed), arena, &again) || again.kind != code->kind ||
	    !span_equal(again.methods, code->methods) ||
	    again.inlines.count != code->inlines.count ||
	    !span_equal(span_of(again.inlines.items, size), span_of(code->inlines.items, size)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(assembly_freep) struct assembly *assembly = NULL;
	AUTO_ARENA struct arena arena = { 0 };
	const struct span input = span_of(data, size);
	const struct image image = image_of_bytes(input);
	struct precompiled_code code;
	bool has_element;

	if (assembly_open(&image, &assembly, NULL) == 0 &&
	    precompiled_read(&image, assembly, &arena, &code, NULL) == 0)
		check_round_trip(&code, &arena);
	for (enum inlining_format format = 0; format <= INLINING_OF_MODULES; format++) {
		if (precompiled_parse_inlines(input, format, ROWS, &arena, &code.inlines) == 0)
			check_rows(code.inlines, ROWS);
	}
	for (uint32_t index = 0; index < ELEMENTS_ASKED; index++)
		native_array_has(input, index, &has_element);
	if (precompiled_unpack(input, &arena, &code))
		check_rows(code.inlines, code.methods.size);
	return 0;
}
