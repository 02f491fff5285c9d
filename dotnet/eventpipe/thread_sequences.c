#include "dotnet/eventpipe/thread_sequences.h"

#include "dotnet/eventpipe/nettrace.h"

struct thread_sequence {
	uint64_t thread;
	uint64_t last_ticks;
	uint32_t last_number;
	uint32_t last_active; /* in sequence points */
};

void thread_sequences_free(struct thread_sequences *table)
{
	map_free(&table->threads);
	table->latest = NULL;
}

/* A thread that we may have forgotten starts at `assumed`, so that it shows no false loss. */
static struct thread_sequence *find_thread(struct thread_sequences *table, uint64_t thread,
					   uint32_t assumed)
{
	struct thread_sequence *entry = table->latest;
	bool added = false;

	if (!entry || entry->thread != thread) {
		if (map_count(&table->threads) >= NETTRACE_THREADS_MAX) {
			map_free(&table->threads);
			table->overflowed = true;
		}
		entry = map_ensure_id(&table->threads, thread, sizeof(*entry), &added);
		entry->thread = thread;
		if (added)
			entry->last_ticks = table->point_ticks;
		if (added && table->overflowed)
			entry->last_number = assumed;
		table->latest = entry;
	}
	entry->last_active = table->sequence_points;
	return entry;
}

/* Numbers wrap around, so a very large step forward is a step back. */
static bool is_step_back(uint32_t step)
{
	return step > INT32_MAX;
}

struct thread_loss thread_sequences_event(struct thread_sequences *table, uint64_t thread,
					  uint32_t number, uint64_t ticks)
{
	struct thread_sequence *entry = find_thread(table, thread, number - 1);
	struct thread_loss loss = { number - entry->last_number - 1, entry->last_ticks };

	entry->last_number = number;
	entry->last_ticks = ticks;
	/* A new thread has taken the id of one that exited, and counts from 1 again. */
	if (is_step_back(loss.count))
		loss.count = is_step_back(number - 1) ? 0 : number - 1;
	return loss;
}

struct thread_loss thread_sequences_listed(struct thread_sequences *table, uint64_t thread,
					   uint32_t number)
{
	struct thread_sequence *entry = find_thread(table, thread, number);
	uint32_t skipped = number - entry->last_number;

	/* The number is only a lower bound. */
	if (is_step_back(skipped))
		return (struct thread_loss){ 0 };
	entry->last_number = number;
	return (struct thread_loss){ skipped, entry->last_ticks };
}

void thread_sequences_sweep(struct thread_sequences *table, uint64_t ticks)
{
	MAP_FOREACH (struct thread_sequence, entry, &table->threads) {
		if (entry->last_active != table->sequence_points)
			map_remove(&table->threads, entry);
	}
	table->latest = NULL;
	table->sequence_points++;
	table->point_ticks = ticks;
}
