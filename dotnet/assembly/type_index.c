#include "dotnet/assembly/type_index.h"

#include "common/hash.h"

static struct type_label label_of(const struct metadata *md, uint32_t token)
{
	if (token_table(token) == TABLE_TYPE_DEF)
		return metadata_type_label(md, token);
	return (struct type_label){
		.name_space = metadata_string(md, token, COL_EXPORTED_NAMESPACE),
		.name = metadata_string(md, token, COL_EXPORTED_NAME),
	};
}

static bool labels_equal(struct type_label a, struct type_label b)
{
	return a.enclosing == b.enclosing && strcmp(a.name, b.name) == 0 &&
	       strcmp(a.name_space, b.name_space) == 0;
}

/* The slot that holds the type, or the empty one where it belongs. */
static size_t find_slot(const struct type_index *index, const struct metadata *md,
			struct type_label label)
{
	uint64_t parts[] = {
		hash_fast(label.name, strlen(label.name)),
		hash_fast(label.name_space, strlen(label.name_space)),
		label.enclosing,
	};
	size_t mask = index->n_slots - 1;
	size_t slot = hash_fast(parts, sizeof(parts)) & mask;

	while (index->slots[slot] && !labels_equal(label_of(md, index->slots[slot]), label))
		slot = (slot + 1) & mask;
	return slot;
}

static void add_type(struct type_index *index, const struct metadata *md, uint32_t token)
{
	struct type_label label = label_of(md, token);
	size_t slot = find_slot(index, md, label);

	index->has_dotted_names |= !label.enclosing && strchr(label.name, '.');
	if (!index->slots[slot])
		index->slots[slot] = token;
}

static bool spend_on_names(const struct metadata *md, struct token_range types, size_t *spent)
{
	for (uint32_t type = types.first; type < types.end && *spent <= TYPE_NAME_BYTES_MAX;
	     type++) {
		struct type_label label = label_of(md, type);

		*spent += strlen(label.name) + strlen(label.name_space);
	}
	return *spent <= TYPE_NAME_BYTES_MAX;
}

struct type_index *type_index_new(const struct metadata *md)
{
	struct token_range defined = metadata_all(md, TABLE_TYPE_DEF);
	struct token_range exported = metadata_all(md, TABLE_EXPORTED_TYPE);
	size_t count = (size_t)(defined.end - defined.first) + (exported.end - exported.first);
	size_t n_slots = 2;
	size_t spent = 0;

	if (!spend_on_names(md, defined, &spent) || !spend_on_names(md, exported, &spent))
		return NULL;
	while (n_slots < 2 * count)
		n_slots *= 2;

	struct type_index *index = xcalloc(1, sizeof(*index) + n_slots * sizeof(uint32_t));
	index->n_slots = n_slots;
	for (uint32_t type = defined.first; type < defined.end; type++)
		add_type(index, md, type);
	for (uint32_t type = exported.first; type < exported.end; type++) {
		uint32_t home = metadata_token(md, type, COL_EXPORTED_IMPLEMENTATION);

		if (token_table(home) == TABLE_ASSEMBLY_REF)
			add_type(index, md, type);
	}
	return index;
}

uint32_t type_index_find(const struct type_index *index, const struct metadata *md,
			 struct type_label label)
{
	return index->slots[find_slot(index, md, label)];
}
