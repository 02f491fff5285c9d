#include "dotnet/names/overloads.h"

#include "common/hash.h"
#include "dotnet/names/stable.h"

/* Of one type's overloads. Past it they are only numbered, which bounds the work. */
#define SIGNATURE_BYTES_MAX (1U << 20)
#define STYLE_FULLEST (STYLE_QUALIFIED | STYLE_RESULT)

struct overload {
	uint64_t key;
	uint32_t method;
};

bool is_conversion(const char *name)
{
	return strcmp(name, "op_Explicit") == 0 || strcmp(name, "op_Implicit") == 0 ||
	       strcmp(name, "op_CheckedExplicit") == 0;
}

void print_signature(struct type_printer *printer, const struct member *method,
		     struct signature_style style, uint32_t n_inherited)
{
	struct sig_method signature;

	printer->qualified |= (style.flags & STYLE_QUALIFIED) != 0;
	if (!signature_parse_method(method->signature, printer->scratch, &signature)) {
		buffer_add_text(printer->out, "(?)");
	} else {
		print_type_parameters(printer, n_inherited, signature.n_type_params);
		print_parameters(printer, &signature);
		if (style.flags & STYLE_RESULT || is_conversion(method->name)) {
			buffer_add_char(printer->out, '~');
			print_type(printer, &signature.result);
		}
	}
	if (style.number)
		buffer_printf(printer->out, "~%u", style.number);
}

/* Methods whose keys differ cannot print alike. This spares printing most of them. */
static uint64_t key_by_shape(const struct metadata *md, uint32_t method)
{
	struct span name = stable_method_name(metadata_string(md, method, COL_METHOD_NAME));
	struct sig_shape shape = { 0 };

	signature_shape(metadata_blob(md, method, COL_METHOD_SIGNATURE), &shape);
	return hash_fast(name.data, name.size) + ((uint64_t)shape.n_type_params << 32) +
	       shape.n_params;
}

static void key_by_print(const struct metadata *md, uint8_t flags, struct overload *overloads,
			 size_t count)
{
	AUTO_ARENA struct arena scratch = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct member member;

		buffer_clear(&text);
		arena_reset(&scratch);
		if (!metadata_member(md, overloads[i].method, &member))
			continue;

		struct type_printer printer = type_printer_new(md, member.token, &scratch, &text);
		print_identifier(&printer, stable_method_name(member.name));
		print_signature(&printer, &member, (struct signature_style){ flags, 0 }, 0);
		overloads[i].key = hash_fast(buffer_text(&text), text.size);
	}
}

static int compare_overloads(const void *left, const void *right)
{
	const struct overload *a = left;
	const struct overload *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return (a->method > b->method) - (a->method < b->method);
}

static void set_style(struct overloads *overloads, uint32_t method, struct signature_style style)
{
	struct signature_style *slot =
		map_ensure_id(&overloads->styles, method, sizeof(*slot), NULL);

	*slot = style;
}

/* Gives the style to the methods with a key of their own, and keeps the rest, sorted. */
static size_t settle_unique(struct overloads *overloads, uint8_t flags, struct overload *methods,
			    size_t count)
{
	bool like_previous = false;
	size_t n_kept = 0;

	qsort(methods, count, sizeof(*methods), compare_overloads);
	for (size_t i = 0; i < count; i++) {
		bool like_next = i + 1 < count && methods[i + 1].key == methods[i].key;

		if (like_previous || like_next)
			methods[n_kept++] = methods[i];
		else if (flags)
			set_style(overloads, methods[i].method,
				  (struct signature_style){ flags, 0 });
		like_previous = like_next;
	}
	return n_kept;
}

static bool are_worth_printing(const struct metadata *md, const struct overload *methods,
			       size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += metadata_blob(md, methods[i].method, COL_METHOD_SIGNATURE).size + 1;
	return size <= SIGNATURE_BYTES_MAX;
}

static void compare_methods(struct overloads *overloads, uint32_t type)
{
	struct token_range range = metadata_list(overloads->md, type, COL_TYPE_METHODS);
	size_t count = range.end - range.first;
	AUTO_FREE struct overload *methods = xcalloc(count, sizeof(*methods));

	for (uint32_t i = 0; i < count; i++)
		methods[i] = (struct overload){ key_by_shape(overloads->md, range.first + i),
						range.first + i };
	count = settle_unique(overloads, 0, methods, count);

	bool by_print = are_worth_printing(overloads->md, methods, count);
	for (uint8_t flags = 0; by_print && flags <= STYLE_FULLEST; flags++) {
		key_by_print(overloads->md, flags, methods, count);
		count = settle_unique(overloads, flags, methods, count);
	}

	struct signature_style style = { STYLE_FULLEST, 0 };
	for (size_t i = 0; i < count; i++) {
		style.number = i > 0 && methods[i - 1].key == methods[i].key ? style.number + 1 : 1;
		set_style(overloads, methods[i].method, style);
	}
}

struct signature_style overloads_style(struct overloads *overloads, uint32_t method)
{
	uint32_t type = metadata_declaring_type(overloads->md, method);
	bool added;

	map_ensure_id(&overloads->compared, type, 0, &added);
	if (added)
		compare_methods(overloads, type);

	const struct signature_style *style = map_find_id(&overloads->styles, method);
	return style ? *style : (struct signature_style){ 0 };
}

void overloads_clear(struct overloads *overloads)
{
	map_free(&overloads->compared);
	map_free(&overloads->styles);
}
