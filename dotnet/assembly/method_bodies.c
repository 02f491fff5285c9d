#include "dotnet/assembly/method_bodies.h"

#define READ_AHEAD (64U << 10)

struct body_address {
	uint32_t rva;
	uint32_t row;
};

/* Compilers put bodies side by side, so one read serves hundreds. */
struct window {
	const struct image *image;
	uint64_t offset;
	struct buffer bytes;
};

void method_bodies_free(struct method_bodies *bodies)
{
	if (!bodies)
		return;
	buffer_free(&bodies->bytes);
	free(bodies);
}

DEFINE_CLEANUP(struct method_bodies *, method_bodies_free)

/* A radix sort: a large assembly has 100,000 bodies, and is opened for each process. */
static void sort_addresses(struct body_address *addresses, size_t count)
{
	AUTO_FREE struct body_address *spare = xmalloc(count * sizeof(*spare));

	/* The passes are even in number, so the last one ends in `addresses`. */
	for (unsigned pass = 0; pass < sizeof(uint32_t); pass++) {
		const struct body_address *from = pass % 2 ? spare : addresses;
		struct body_address *to = pass % 2 ? addresses : spare;
		uint32_t starts[UINT8_MAX + 2] = { 0 };

		for (size_t i = 0; i < count; i++)
			starts[(uint8_t)(from[i].rva >> 8 * pass) + 1]++;
		for (size_t digit = 0; digit < UINT8_MAX; digit++)
			starts[digit + 1] += starts[digit];
		for (size_t i = 0; i < count; i++)
			to[starts[(uint8_t)(from[i].rva >> 8 * pass)]++] = from[i];
	}
}

static size_t list_addresses(const struct metadata *md, struct body_address *addresses)
{
	struct token_range methods = metadata_all(md, TABLE_METHOD_DEF);
	size_t count = 0;

	for (uint32_t method = methods.first; method < methods.end; method++) {
		uint32_t rva = metadata_number(md, method, COL_METHOD_RVA);
		uint32_t flags = metadata_number(md, method, COL_METHOD_IMPL_FLAGS);

		if (rva != 0 && (flags & METHOD_IMPL_CODE_TYPE) == 0)
			addresses[count++] = (struct body_address){ rva, token_row(method) };
	}
	sort_addresses(addresses, count);
	return count;
}

static int window_move(struct window *window, uint64_t offset, size_t size, struct error *error)
{
	buffer_clear(&window->bytes);
	window->offset = offset;

	char *room = buffer_reserve(&window->bytes, size);
	int r = image_read(window->image, offset, size, room, "IL", error);
	if (r < 0)
		return r;
	buffer_advance(&window->bytes, size);
	return 0;
}

static struct span window_from(const struct window *window, uint64_t offset)
{
	struct span bytes = buffer_span(&window->bytes);

	if (offset < window->offset || !span_skip(&bytes, offset - window->offset))
		bytes.size = 0;
	return bytes;
}

static int damaged_body(struct body_address address, struct error *error)
{
	return error_set(error, -EBADMSG, "damaged assembly: the body of method 0x%08x is invalid",
			 token_make(TABLE_METHOD_DEF, address.row));
}

static int copy_body(struct window *window, const struct pe *pe, struct body_address address,
		     struct buffer *out, struct error *error)
{
	struct il_body body;
	uint64_t offset;
	uint32_t available;

	if (!pe_locate(pe, address.rva, &offset, &available))
		return damaged_body(address, error);

	int r = il_parse_body(window_from(window, offset), &body);
	while (r == -EAGAIN && body.size <= available && body.size <= ASSEMBLY_IL_MAX) {
		size_t size = body.size + READ_AHEAD;

		r = window_move(window, offset, size < available ? size : available, error);
		if (r < 0)
			return r;
		r = il_parse_body(window_from(window, offset), &body);
	}
	/* Only bodies that overlap can add up to more than the file. */
	if (r < 0 || out->size + body.size > window->image->size)
		return damaged_body(address, error);
	if (out->size + body.size > ASSEMBLY_IL_MAX)
		return error_set(error, -EFBIG, "the assembly has over %u MiB of IL",
				 ASSEMBLY_IL_MAX >> 20);
	buffer_add(out, window_from(window, offset).data, body.size);
	return 0;
}

static int copy_bodies(const struct image *image, const struct pe *pe,
		       const struct body_address *addresses, size_t count,
		       struct method_bodies *bodies, struct error *error)
{
	struct window window = { .image = image };
	uint32_t start = 0;
	int r = 0;

	for (size_t i = 0; i < count && r == 0; i++) {
		/* Methods with the same small body share it. */
		if (i == 0 || addresses[i].rva != addresses[i - 1].rva) {
			start = (uint32_t)bodies->bytes.size;
			r = copy_body(&window, pe, addresses[i], &bodies->bytes, error);
		}
		bodies->offsets[addresses[i].row] = start;
	}
	buffer_free(&window.bytes);
	return r;
}

int method_bodies_read(const struct image *image, const struct pe *pe, const struct metadata *md,
		       struct method_bodies **ret, struct error *error)
{
	size_t n_slots = (size_t)metadata_rows(md, TABLE_METHOD_DEF) + 1;
	AUTO_FREE struct body_address *addresses = xcalloc(n_slots, sizeof(*addresses));
	CLEANUP(method_bodies_freep)
	struct method_bodies *bodies = xcalloc(1, sizeof(*bodies) + n_slots * sizeof(uint32_t));

	for (size_t row = 0; row < n_slots; row++)
		bodies->offsets[row] = NO_BODY;
	int r = copy_bodies(image, pe, addresses, list_addresses(md, addresses), bodies, error);
	if (r < 0)
		return r;

	/* It is kept for long, so give back the room for growth. */
	if (bodies->bytes.data) {
		bodies->bytes.capacity = bodies->bytes.size + 1;
		bodies->bytes.data = xrealloc(bodies->bytes.data, bodies->bytes.capacity);
	}
	*ret = TAKE(bodies);
	return 0;
}
