#include "collector/cpu/sample.h"

#include "common/memory.h"

/* The kernel writes in the machine's own byte order. */
static bool read_word(struct span *record, uint64_t *word)
{
	return span_copy(record, word, sizeof(*word));
}

static bool parse_call_chain(struct span *record, struct sample *sample)
{
	uint64_t count;
	uint64_t address;

	if (!read_word(record, &count))
		return false;
	for (; count > 0; count--) {
		if (!read_word(record, &address))
			return false;
		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		if (!sample->address)
			sample->address = address;
		else if (!sample->frame_return)
			sample->frame_return = address;
		else if (!sample->outer_return)
			sample->outer_return = address;
	}
	return sample->address != 0;
}

static void parse_unframed(struct span record, struct sample *sample)
{
	uint64_t abi;
	uint64_t frame_pointer;

	if (!read_word(&record, &abi) || abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !read_word(&record, &frame_pointer))
		return;
#if defined(__aarch64__)
	/* Only a leaf goes without a frame here, and it leaves the link register alone. */
	read_word(&record, &sample->unframed[0]);
#else
	uint64_t stack_pointer;
	uint64_t size;
	uint64_t filled;
	struct span stack;

	if (!read_word(&record, &stack_pointer) || !read_word(&record, &size) ||
	    !span_take(&record, size, &stack) || !read_word(&record, &filled))
		return;
	if (filled < stack.size)
		stack.size = filled;
	if (frame_pointer - stack_pointer < stack.size)
		stack.size = frame_pointer - stack_pointer;
	for (size_t i = 0; i < SAMPLE_STACK_WORDS; i++)
		read_word(&stack, &sample->unframed[i]);
#endif
}

bool sample_parse(struct span record, struct sample *sample)
{
	*sample = (struct sample){ 0 };
	if (!read_word(&record, &sample->nanoseconds) || !parse_call_chain(&record, sample))
		return false;
	parse_unframed(record, sample);
	return true;
}

static void copy_from_ring(const struct perf_event_mmap_page *ring, uint64_t position,
			   void *destination, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t offset = position % ring->data_size;
	size_t before_wrap = ring->data_size - offset < size ? ring->data_size - offset : size;

	memcpy(destination, data + offset, before_wrap);
	memcpy((char *)destination + before_wrap, data, size - before_wrap);
}

void sample_drain_ring(void *mapping, struct sample_list *samples)
{
	struct perf_event_mmap_page *ring = mapping;
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header;

	for (uint64_t at = ring->data_tail; at < head; at += header.size) {
		uint8_t record[SAMPLE_RECORD_MAX];
		struct sample sample;

		copy_from_ring(ring, at, &header, sizeof(header));
		if (header.size < sizeof(header))
			break;

		size_t size = header.size - sizeof(header);
		if (header.type != PERF_RECORD_SAMPLE || size > sizeof(record))
			continue;
		copy_from_ring(ring, at + sizeof(header), record, size);
		if (sample_parse(span_of(record, size), &sample))
			ARRAY_APPEND(samples->items, samples->count, samples->capacity, sample);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}
