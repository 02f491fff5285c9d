/* The content of a nettrace stream's blocks. Private to the reader. */
#pragma once

#include "common/arena.h"
#include "dotnet/eventpipe/nettrace.h"
#include "dotnet/eventpipe/thread_sequences.h"

/* What one block leaves for the next. Zero it, then set the sink. */
struct block_decoder {
	struct nettrace_sink sink;
	struct nettrace_counts counts;
	struct thread_sequences sequences;
	struct arena type_memory;
	const struct event_type **types_by_id;
	size_t n_ids;
	size_t ids_capacity;
	uint32_t n_types;
};

void block_decoder_free(struct block_decoder *decoder);

/* Each returns 0, -EBADMSG or a callback's result. A `cut` block may end anywhere. */
int block_decode_events(struct block_decoder *decoder, struct span block, bool cut,
			struct error *error);
int block_decode_metadata(struct block_decoder *decoder, struct span block, struct error *error);
int block_decode_sequence_point(struct block_decoder *decoder, struct span block,
				struct error *error);
