/* One input is a signature blob. It needs no seeds. */
#include "dotnet/names/method_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void print_and_check(const struct sig_type *type)
{
	static const struct metadata no_tables;
	AUTO_BUFFER struct buffer text = { 0 };

	type_name_print(&no_tables, type, 0, &text);
	if (text.size == 0 || text.size > (size_t)2 * METHOD_NAME_PART_MAX)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span blob = span_of(data, size);
	AUTO_ARENA struct arena arena = { 0 };
	struct sig_method method;
	struct sig_shape shape;
	struct sig_type type;
	struct sig_list list;

	if (signature_parse_method(blob, &arena, &method)) {
		if (!signature_shape(blob, &shape) || shape.n_params != method.params.count)
			abort();
		print_and_check(&(struct sig_type){ .kind = ELEMENT_FNPTR, .method = &method });
	}
	if (signature_parse_type(blob, &arena, &type))
		print_and_check(&type);
	if (signature_parse_field(blob, &arena, &type))
		print_and_check(&type);
	if (signature_parse_list(blob, &arena, &list) && list.count > 0)
		print_and_check(&list.types[list.count - 1]);
	signature_head_type(blob);
	return 0;
}
