/* The layouts are those that the precompiler, crossgen2, writes for .NET 6 to 11. */
#include "dotnet/assembly/precompiled.h"

#include "dotnet/assembly/native_format.h"
#include "dotnet/assembly/pe.h"

#define HEADER_FLAGS_AT 8
#define SECTION_ENTRY_SIZE 12
#define FLAG_COMPONENT 0x20
#define FLAG_SEVERAL_MODULES 0x40

#define SECTION_ENTRY_POINTS 103
#define SECTION_INLINING_OF_NET_6 114
#define SECTION_INLINING 119

#define CALLEE_IS_IMPORTED 1
#define HAS_IMPORTED_ROOTS 2
#define HAS_MODULE 1
#define THIS_MODULE 0

/* An entry of the inlining table: a count, and that many numbers on one callee and its roots. */
struct entry {
	struct span in;
	uint32_t left;
	uint32_t callee;
	bool roots_have_flag;
	bool roots_are_foreign; /* unless they name their module */
};

static bool take(struct entry *entry, uint32_t *ret)
{
	if (entry->left == 0)
		return false;
	entry->left--;
	return native_unsigned(&entry->in, ret);
}

static bool read_callee_of_net_6(struct entry *entry)
{
	uint32_t module = THIS_MODULE;
	uint32_t code;

	if (!take(entry, &code) || (code & HAS_MODULE && !take(entry, &module)))
		return false;
	entry->callee = code & HAS_MODULE ? 0 : code >> 1;
	return true;
}

/* Imported methods are those of other assemblies, which the runtime checks against their IL. */
static bool read_callee(struct entry *entry)
{
	uint32_t module = THIS_MODULE;
	uint32_t imported_roots = 0;
	uint32_t code;

	if (!take(entry, &code) ||
	    (entry->roots_have_flag && !(code & CALLEE_IS_IMPORTED) && !take(entry, &module)) ||
	    (code & HAS_IMPORTED_ROOTS && !take(entry, &imported_roots)))
		return false;
	for (uint32_t skipped; imported_roots > 0; imported_roots--) {
		if (!take(entry, &skipped))
			return false;
	}

	bool is_foreign = code & CALLEE_IS_IMPORTED || module != THIS_MODULE;
	entry->callee = is_foreign ? 0 : code >> 2;
	entry->roots_are_foreign = is_foreign && entry->roots_have_flag;
	return true;
}

/* Each root is the step from the row before. */
static int read_roots(struct entry *entry, uint32_t rows, struct arena *arena,
		      struct precompiled_inlines *inlines)
{
	uint64_t root = 0;

	while (entry->left > 0) {
		bool is_foreign = entry->roots_are_foreign;
		uint32_t module;
		uint32_t step;

		if (!take(entry, &step))
			return -EBADMSG;
		if (entry->roots_have_flag && step & HAS_MODULE) {
			if (!take(entry, &module))
				return -EBADMSG;
			is_foreign = module != THIS_MODULE;
		}
		root += entry->roots_have_flag ? step >> 1 : step;
		if (is_foreign)
			continue;
		if (root == 0 || root > rows)
			return -EBADMSG;
		if (inlines->count == PRECOMPILED_INLINES_MAX)
			return -EFBIG;
		LIST_ADD(arena, *inlines,
			 (struct precompiled_inline){ (uint32_t)root, entry->callee });
	}
	return 0;
}

static int compare_inlines(const void *a, const void *b)
{
	const struct precompiled_inline *left = a;
	const struct precompiled_inline *right = b;

	return COMPARE(left->root, right->root) ?: COMPARE(left->callee, right->callee);
}

/* With runtime async, each form of a callee has an entry. */
static void sort_without_repeats(struct precompiled_inlines *inlines)
{
	size_t kept = 0;

	LIST_SORT(*inlines, compare_inlines);
	LIST_FOREACH (item, *inlines) {
		if (kept == 0 || !item->callee || compare_inlines(item, &inlines->items[kept - 1]))
			inlines->items[kept++] = *item;
	}
	inlines->count = kept;
}

int precompiled_parse_inlines(struct span section, enum inlining_format format, uint32_t rows,
			      struct arena *arena, struct precompiled_inlines *ret)
{
	/* Entries may share a value, so a small section could otherwise take very long. */
	size_t numbers_left = 2 * section.size;
	struct entry entry = { .roots_have_flag = format != INLINING_OF_ONE_MODULE };
	struct native_table table;
	int r;

	*ret = (struct precompiled_inlines){ 0 };
	if (!native_table_open(section, &table))
		return -EBADMSG;
	while ((r = native_table_next(&table, &entry.in)) > 0) {
		if (!native_unsigned(&entry.in, &entry.left) || entry.left > numbers_left)
			return -EBADMSG;
		numbers_left -= entry.left;
		if (!(format == INLINING_OF_NET_6 ? read_callee_of_net_6 : read_callee)(&entry) ||
		    entry.callee > rows)
			return -EBADMSG;
		r = read_roots(&entry, rows, arena, ret);
		if (r < 0)
			return r;
	}
	sort_without_repeats(ret);
	return r;
}

struct native_image {
	const struct image *image;
	struct pe pe;
	struct arena scratch;
	uint32_t flags;
	struct span sections; /* each is a type, an address and a size */
};

static int read_part(struct native_image *native, struct pe_directory part, const char *what,
		     struct span *ret, struct error *error)
{
	if (part.size > PRECOMPILED_SECTION_MAX)
		return error_set(error, -EFBIG, "its %s has over %u MiB", what,
				 PRECOMPILED_SECTION_MAX >> 20);

	uint8_t *bytes = arena_alloc(&native->scratch, part.size);
	*ret = span_of(bytes, part.size);
	return pe_read_range(native->image, &native->pe, part.rva, part.size, bytes, what, error);
}

static int damaged(const char *what, struct error *error)
{
	return error_set(error, -EBADMSG, "its %s is damaged, or of an unknown format", what);
}

static int read_header(struct native_image *native, struct error *error)
{
	static const char what[] = "ReadyToRun header";
	struct span header;
	uint32_t count;
	int r = pe_read(native->image, &native->pe, error);

	if (r < 0)
		return r;
	if (!native->pe.ready_to_run)
		return error_set(error, -ENOEXEC, "it has no precompiled code");
	r = read_part(native, native->pe.native_header, what, &header, error);
	if (r < 0)
		return r;
	if (!span_skip(&header, HEADER_FLAGS_AT) || !span_u32(&header, &native->flags) ||
	    !span_u32(&header, &count) || count > header.size / SECTION_ENTRY_SIZE)
		return damaged(what, error);
	native->sections = span_of(header.data, (size_t)count * SECTION_ENTRY_SIZE);
	return 0;
}

static bool find_section(const struct native_image *native, uint32_t type, struct pe_directory *ret)
{
	struct span rest = native->sections;
	uint32_t found;

	while (span_u32(&rest, &found) && span_u32(&rest, &ret->rva) &&
	       span_u32(&rest, &ret->size)) {
		if (found == type)
			return true;
	}
	return false;
}

/* Sorted by owner, so a type with several parameters is marked once. */
static void mark_generic(const struct metadata *md, uint8_t *methods)
{
	struct token_range params = metadata_all(md, TABLE_GENERIC_PARAM);
	size_t marks_left = 2 * (size_t)metadata_rows(md, TABLE_METHOD_DEF);
	uint32_t previous = 0;

	for (uint32_t param = params.first; param < params.end; param++) {
		uint32_t owner = metadata_token(md, param, COL_GENERIC_PARAM_OWNER);
		struct token_range owned = { owner, owner + 1 };

		if (!owner || owner == previous)
			continue;
		previous = owner;
		if (token_table(owner) == TABLE_TYPE_DEF)
			owned = metadata_list(md, owner, COL_TYPE_METHODS);
		/* Only a damaged table marks a method more than twice. */
		for (; owned.first < owned.end && marks_left > 0; owned.first++, marks_left--)
			methods[token_row(owned.first) - 1] = NATIVE_CODE_BY_FORM;
	}
}

static void mark_only_inlined(struct precompiled_inlines inlines, uint8_t *methods)
{
	LIST_FOREACH (item, inlines) {
		if (item->callee && methods[item->callee - 1] == NATIVE_CODE_NONE)
			methods[item->callee - 1] = NATIVE_CODE_ONLY_INLINED;
	}
}

static int read_methods(struct native_image *native, const struct metadata *md, struct arena *arena,
			struct precompiled_code *code, struct error *error)
{
	static const char what[] = "table of entry points";
	uint32_t rows = metadata_rows(md, TABLE_METHOD_DEF);
	uint8_t *methods = arena_alloc(arena, rows);
	struct pe_directory place;
	struct span section;

	if (!find_section(native, SECTION_ENTRY_POINTS, &place))
		return damaged(what, error);

	int r = read_part(native, place, what, &section, error);
	if (r < 0)
		return r;
	for (uint32_t index = 0; index < rows; index++) {
		bool has_entry;

		if (!native_array_has(section, index, &has_entry))
			return damaged(what, error);
		if (metadata_number(md, token_make(TABLE_METHOD_DEF, index + 1),
				    COL_METHOD_IMPL_FLAGS) &
		    METHOD_IMPL_ASYNC)
			methods[index] = NATIVE_CODE_BY_FORM;
		else
			methods[index] = has_entry ? NATIVE_CODE_WHOLE : NATIVE_CODE_NONE;
	}
	mark_generic(md, methods);
	mark_only_inlined(code->inlines, methods);
	code->methods = span_of(methods, rows);
	return 0;
}

static int read_inlines(struct native_image *native, uint32_t rows, struct arena *arena,
			struct precompiled_code *code, struct error *error)
{
	static const char what[] = "table of inlines";
	enum inlining_format format =
		native->flags & FLAG_SEVERAL_MODULES ? INLINING_OF_MODULES : INLINING_OF_ONE_MODULE;
	struct pe_directory place;
	struct span section;

	if (find_section(native, SECTION_INLINING_OF_NET_6, &place)) {
		format = INLINING_OF_NET_6;
	} else if (!find_section(native, SECTION_INLINING, &place)) {
		code->kind = IMAGE_WITHOUT_INLINES;
		return 0;
	}

	int r = read_part(native, place, what, &section, error);
	if (r < 0)
		return r;
	r = precompiled_parse_inlines(section, format, rows, arena, &code->inlines);
	if (r == -EFBIG)
		return error_set(error, r, "it lists over %u inlines", PRECOMPILED_INLINES_MAX);
	return r < 0 ? damaged(what, error) : 0;
}

int precompiled_read(const struct image *image, const struct assembly *assembly,
		     struct arena *arena, struct precompiled_code *ret, struct error *error)
{
	const struct metadata *md = &assembly->metadata;
	struct native_image native = { .image = image };
	int r = read_header(&native, error);

	*ret = (struct precompiled_code){ 0 };
	if (r == 0 && native.flags & FLAG_COMPONENT) {
		ret->kind = IMAGE_IN_COMPOSITE;
	} else if (r == 0) {
		r = read_inlines(&native, metadata_rows(md, TABLE_METHOD_DEF), arena, ret, error);
		r = r ?: read_methods(&native, md, arena, ret, error);
	}
	arena_free(&native.scratch);
	return r;
}

enum native_code precompiled_method(const struct precompiled_code *code, uint32_t row)
{
	if (row == 0 || row > code->methods.size)
		return NATIVE_CODE_BY_FORM;
	return code->methods.data[row - 1];
}
