#include "dotnet/eventpipe/file_format.h"

#include "common/memory.h"

#include <sys/param.h>

#define LITERAL(text)                                                                              \
	{                                                                                          \
		(const uint8_t *)(text), sizeof(text) - 1                                          \
	}
#define FAST_SERIALIZATION "\x14\0\0\0!FastSerialization.1"

static const struct {
	struct span bytes;
	enum file_format format;
} signatures[] = {
	{ LITERAL("Nettrace\0\0\0\0"), FILE_FORMAT_NETTRACE_6 },
	{ LITERAL("\xff\xfeN\0e\0t\0t\0r\0a\0c\0e\0"), FILE_FORMAT_NETTRACE_AS_TEXT },
	{ LITERAL("\xef\xbb\xbfNettrace"), FILE_FORMAT_NETTRACE_AS_TEXT },
	{ LITERAL(FAST_SERIALIZATION), FILE_FORMAT_NETPERF },
	{ LITERAL("\x1f\x8b"), FILE_FORMAT_GZIP },
	{ LITERAL("PK\x03\x04"), FILE_FORMAT_ZIP },
	{ LITERAL("MZ"), FILE_FORMAT_PE },
	{ LITERAL("{"), FILE_FORMAT_JSON },
};

static bool contains(struct span bytes, const char *text)
{
	return memmem(bytes.data, bytes.size, text, strlen(text)) != NULL;
}

/* Three formats share one serializer, and differ in the type of their first object. */
static enum file_format serialized_format(struct span start)
{
	if (contains(start, "GCHeapDump"))
		return FILE_FORMAT_GCDUMP;
	if (contains(start, "TraceLog"))
		return FILE_FORMAT_ETLX;
	return FILE_FORMAT_NETPERF;
}

/* An ETL file has no magic number. It starts with the size of its first buffer, and after that
 * buffer's header comes a system trace header, 32-bit or 64-bit. */
static bool is_etl(struct span start)
{
	const size_t buffer_header_size = 72;
	struct span first_event;
	uint32_t buffer_size;
	uint32_t marker;

	if (!span_from(start, buffer_header_size, &first_event) ||
	    !span_u32(&first_event, &marker) || !span_u32(&start, &buffer_size))
		return false;
	return buffer_size > buffer_header_size &&
	       (marker >> 16 == 0xc001 || marker >> 16 == 0xc002);
}

enum file_format file_format_detect(struct span start)
{
	static const struct span preamble = LITERAL(NETTRACE_PREAMBLE);

	start.size = MIN(start.size, FILE_FORMAT_PREFIX);
	if (start.size == 0)
		return FILE_FORMAT_EMPTY;
	if (span_starts_with(start, preamble) || span_starts_with(preamble, start))
		return FILE_FORMAT_NETTRACE;
	for (size_t i = 0; i < ARRAY_LENGTH(signatures); i++) {
		enum file_format format = signatures[i].format;

		if (span_starts_with(start, signatures[i].bytes))
			return format == FILE_FORMAT_NETPERF ? serialized_format(start) : format;
	}
	return is_etl(start) ? FILE_FORMAT_ETL : FILE_FORMAT_UNKNOWN;
}

const char *file_format_advice(enum file_format format)
{
	static const char *const advice[] = {
		[FILE_FORMAT_NETTRACE] = "this is a nettrace file",
		[FILE_FORMAT_NETTRACE_6] =
			"this is nettrace version 6, which cannot be read; record with `inlinewatch record` or `dotnet-trace collect`, not `collect-linux`",
		[FILE_FORMAT_NETTRACE_AS_TEXT] =
			"this nettrace file was re-encoded as text, as PowerShell's `>` does; copy the original as a binary file",
		[FILE_FORMAT_NETPERF] =
			"this is a netperf file, the format of .NET Core 2; record a .nettrace with `inlinewatch record`",
		[FILE_FORMAT_ETL] =
			"this is an ETL file of Windows event tracing; record a .nettrace with `dotnet-trace collect`",
		[FILE_FORMAT_ETLX] =
			"this is an ETLX file, PerfView's index of a trace; use the .nettrace that it was made from",
		[FILE_FORMAT_GCDUMP] = "this is a gcdump file, not a nettrace file",
		[FILE_FORMAT_GZIP] = "this is gzip data, not a nettrace file; unpack it first",
		[FILE_FORMAT_ZIP] = "this is a zip archive; unpack the .nettrace in it first",
		[FILE_FORMAT_PE] =
			"this is an assembly or a Windows program, not a nettrace file; `inlinewatch analyze` takes assemblies",
		[FILE_FORMAT_JSON] =
			"this is JSON, perhaps a converted trace; use the .nettrace that it was made from",
		[FILE_FORMAT_EMPTY] = "this is empty, not a nettrace file",
		[FILE_FORMAT_UNKNOWN] = "this is not a nettrace file",
	};

	return advice[format];
}
