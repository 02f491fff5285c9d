#include "store/write/id_table.h"

#include "common/hash.h"

#define CAPACITY_MIN 64

static struct id_slot *slot_for(const struct id_table *table, uint64_t key)
{
	size_t index = hash_fast(&key, sizeof(key)) % table->capacity;

	while (table->slots[index].key && table->slots[index].key != key)
		index = (index + 1) % table->capacity;
	return &table->slots[index];
}

static void grow(struct id_table *table)
{
	struct id_table old = *table;

	table->capacity = old.capacity ? old.capacity + old.capacity / 2 : CAPACITY_MIN;
	table->slots = xcalloc(table->capacity, sizeof(*table->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].key)
			*slot_for(table, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

struct id_slot *id_table_ensure(struct id_table *table, uint64_t key)
{
	if (table->count >= table->capacity / 5 * 4)
		grow(table);

	struct id_slot *slot = slot_for(table, key);
	table->count += slot->key == 0;
	slot->key = key;
	return slot;
}

void id_table_free(struct id_table *table)
{
	free(table->slots);
	*table = (struct id_table){ 0 };
}
