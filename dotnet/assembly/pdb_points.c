/* The "Sequence Points Blob" of the Portable PDB format. */
#include "dotnet/assembly/pdb_private.h"

#define HIDDEN_LINE 0xfeefee
#define SWITCH_POINTS_MAX 256 /* how far a switch expression is followed, each way */
#define POSITION_LIMIT 0x20000000

struct point_reader {
	struct span in;
	uint32_t n_documents;
	uint32_t document;
	bool has_offset;
	int64_t offset;
	bool has_start; /* whether a visible point came before */
	int64_t line;
	int64_t column;
};

/* The first value of a series is unsigned, and the rest are signed differences. */
static bool read_delta(struct span *in, bool is_signed, int64_t *sum)
{
	uint32_t plain;
	int32_t difference;

	if (is_signed ? !blob_signed(in, &difference) : !blob_unsigned(in, &plain))
		return false;
	*sum += is_signed ? (int64_t)difference : (int64_t)plain;
	return true;
}

static bool in_range(int64_t position)
{
	return position >= 0 && position < POSITION_LIMIT;
}

/* Past the first record, an offset difference of zero announces another document. */
static bool read_offset(struct point_reader *reader)
{
	uint32_t delta;

	for (;;) {
		if (!blob_unsigned(&reader->in, &delta))
			return false;
		if (delta != 0 || !reader->has_offset)
			break;
		if (!blob_unsigned(&reader->in, &reader->document))
			return false;
	}
	reader->has_offset = true;
	reader->offset += delta;
	return in_range(reader->offset) && reader->document >= 1 &&
	       reader->document <= reader->n_documents;
}

static bool read_point(struct point_reader *reader, struct sequence_point *point)
{
	int64_t n_lines = 0;
	int64_t n_columns = 0;

	if (!read_offset(reader) || !read_delta(&reader->in, false, &n_lines) ||
	    !read_delta(&reader->in, n_lines != 0, &n_columns))
		return false;
	*point = (struct sequence_point){ .il_offset = (uint32_t)reader->offset,
					  .document = reader->document };
	if (n_lines == 0 && n_columns == 0)
		return true;

	if (!read_delta(&reader->in, reader->has_start, &reader->line) ||
	    !read_delta(&reader->in, reader->has_start, &reader->column))
		return false;
	reader->has_start = true;
	if (!in_range(reader->line) || !in_range(reader->line + n_lines) ||
	    !in_range(reader->column) || !in_range(reader->column + n_columns))
		return false;
	if (reader->line == HIDDEN_LINE)
		return true;

	point->line = (uint32_t)reader->line;
	point->column = (uint32_t)reader->column;
	point->end_line = (uint32_t)(reader->line + n_lines);
	point->end_column = (uint32_t)(reader->column + n_columns);
	return true;
}

struct sequence_points pdb_sequence_points(const struct pdb *pdb, uint32_t method)
{
	static const struct sequence_points none;
	uint32_t row = token_make(TABLE_METHOD_DEBUG_INFORMATION, token_row(method));
	struct point_reader reader = {
		.in = metadata_blob(&pdb->metadata, row, COL_METHOD_DEBUG_POINTS),
		.n_documents = pdb_document_count(pdb),
		.document = metadata_number(&pdb->metadata, row, COL_METHOD_DEBUG_DOCUMENT),
	};
	AUTO_FREE struct sequence_point *points = NULL;
	size_t count = 0;
	size_t capacity = 0;
	uint32_t locals;

	if (token_table(method) != TABLE_METHOD_DEF || !blob_unsigned(&reader.in, &locals))
		return none;
	if (reader.document == 0 && !blob_unsigned(&reader.in, &reader.document))
		return none;

	while (reader.in.size > 0) {
		struct sequence_point point;

		if (count == PDB_POINTS_MAX || !read_point(&reader, &point))
			return none;
		ARRAY_APPEND(points, count, capacity, point);
	}
	return (struct sequence_points){ TAKE(points), count };
}

const struct sequence_point *sequence_point_covering(struct sequence_points points,
						     uint32_t il_offset)
{
	size_t low = 0;
	size_t high = points.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (points.points[middle].il_offset <= il_offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 ? &points.points[low - 1] : NULL;
}

const struct sequence_point *sequence_point_at(struct sequence_points points, uint32_t il_offset)
{
	const struct sequence_point *point = sequence_point_covering(points, il_offset);

	return point && point->line != 0 ? point : NULL;
}

static uint64_t position(uint32_t line, uint32_t column)
{
	return (uint64_t)line << 32 | column;
}

static bool encloses(const struct sequence_point *outer, const struct sequence_point *inner)
{
	return outer->line != 0 && inner->line != 0 && outer->document == inner->document &&
	       position(outer->line, outer->column) < position(inner->line, inner->column) &&
	       position(outer->end_line, outer->end_column) >=
		       position(inner->end_line, inner->end_column);
}

static const struct sequence_point *enclosing_before(struct sequence_points points, size_t index,
						     const struct sequence_point *arm)
{
	for (size_t back = 1; back <= index && back <= SWITCH_POINTS_MAX; back++) {
		if (encloses(&points.points[index - back], arm))
			return &points.points[index - back];
	}
	return NULL;
}

/*
 * Only a switch expression's arms lie within another statement. The tests of its patterns are
 * hidden and come before an arm; the rest of the statement is hidden and follows the last arm.
 */
const struct sequence_point *sequence_point_around(struct sequence_points points,
						   const struct sequence_point *hidden)
{
	size_t index = (size_t)(hidden - points.points);
	size_t next = index;
	const struct sequence_point *statement;

	while (next + 1 < points.count && next - index < SWITCH_POINTS_MAX &&
	       points.points[next].line == 0)
		next++;
	statement = enclosing_before(points, index, &points.points[next]);
	if (!statement && index > 0)
		statement = enclosing_before(points, index, hidden - 1);
	return statement;
}

bool sequence_points_extent(struct sequence_points points, struct sequence_point *ret)
{
	struct sequence_point extent = { 0 };

	for (size_t i = 0; i < points.count; i++) {
		const struct sequence_point *point = &points.points[i];

		if (extent.line == 0)
			extent = *point;
		if (point->line == 0 || point->document != extent.document)
			continue;
		if (position(point->line, point->column) < position(extent.line, extent.column)) {
			extent.line = point->line;
			extent.column = point->column;
		}
		if (position(point->end_line, point->end_column) >
		    position(extent.end_line, extent.end_column)) {
			extent.end_line = point->end_line;
			extent.end_column = point->end_column;
		}
	}
	*ret = extent;
	return extent.line != 0;
}
