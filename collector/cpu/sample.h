/* What we ask the kernel to put in a sample, and reading samples from its ring buffer. */
#pragma once

#include "common/span.h"

#include <linux/perf_event.h>

#define SAMPLE_TYPE                                                                                \
	(PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |                      \
	 PERF_SAMPLE_STACK_USER)
#define SAMPLE_FRAMES 3
#define SAMPLE_STACK_WORDS 8
#define SAMPLE_RECORD_MAX ((size_t)160)

/* Registers come in the order of their bits (asm/perf_regs.h). */
#if defined(__aarch64__)
#define SAMPLE_REGISTERS (1ULL << 29 | 1ULL << 30 | 1ULL << 31) /* frame, link, stack */
#else
#define SAMPLE_REGISTERS (1ULL << 6 | 1ULL << 7) /* frame, stack */
#endif

/* An address that is not known is 0. */
struct sample {
	uint64_t address;
	/* Of the nearest frame. It skips a level if the method keeps no frame. */
	uint64_t frame_return;
	uint64_t outer_return; /* of the frame after that */
	/* Where such a method has its return address, nearest first: the stack below that frame. */
	uint64_t unframed[SAMPLE_STACK_WORDS];
	uint64_t nanoseconds; /* of CPU time that the sample stands for */
};

struct sample_list {
	struct sample *items;
	size_t count;
	size_t capacity;
};

/* Reads what follows the header of a PERF_RECORD_SAMPLE. */
bool sample_parse(struct span record, struct sample *sample);
/* Moves every sample of a mapped ring buffer to the list. */
void sample_drain_ring(void *mapping, struct sample_list *samples);
