/* Tells a nettrace file from the other files that .NET's tools write. */
#pragma once

#include "common/span.h"

#define NETTRACE_PREAMBLE "Nettrace\x14\0\0\0!FastSerialization.1"
#define FILE_FORMAT_PREFIX 512 /* as much of a file's start as detection looks at */

enum file_format {
	FILE_FORMAT_NETTRACE, /* versions 4 and 5, or a start too short to be anything else */
	FILE_FORMAT_NETTRACE_6,
	FILE_FORMAT_NETTRACE_AS_TEXT,
	FILE_FORMAT_NETPERF,
	FILE_FORMAT_ETL,
	FILE_FORMAT_ETLX,
	FILE_FORMAT_GCDUMP,
	FILE_FORMAT_GZIP,
	FILE_FORMAT_ZIP,
	FILE_FORMAT_PE,
	FILE_FORMAT_JSON,
	FILE_FORMAT_EMPTY,
	FILE_FORMAT_UNKNOWN,
};

enum file_format file_format_detect(struct span start);

/* Static text for an error message: what the file is, and what to do about it. */
const char *file_format_advice(enum file_format format);
