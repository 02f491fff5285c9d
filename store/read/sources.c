#include "store/read/sources.h"

#include "store/read/internal.h"

int stored_listing(struct reader *reader, int64_t body, struct listing *listing)
{
	AUTO_SQL struct sql *row =
		reader_query(reader, "SELECT packed FROM listing WHERE body = ?1", body);
	struct span packed;

	if (!sql_read(row, &packed))
		return -ENOENT;
	if (packed.size > 0)
		packed.data = arena_memdup(reader_arena(reader), packed.data, packed.size);
	return listing_unpack(packed, reader_arena(reader), listing) ? 0 : -EBADMSG;
}
