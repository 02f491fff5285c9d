/* Tells a nettrace file from the other things that people take for one. */
#pragma once

#include "common/span.h"

#define NETTRACE_PREAMBLE "Nettrace\x14\0\0\0!FastSerialization.1"
#define FILE_KIND_PREFIX 512 /* as much of a file's start as detection looks at */

enum file_kind {
	FILE_KIND_NETTRACE, /* versions 4 and 5, or a start too short to be anything else */
	FILE_KIND_NETTRACE_6,
	FILE_KIND_NETTRACE_AS_TEXT,
	FILE_KIND_NETPERF,
	FILE_KIND_ETL,
	FILE_KIND_ETLX,
	FILE_KIND_GCDUMP,
	FILE_KIND_PERF_DATA,
	FILE_KIND_GZIP,
	FILE_KIND_ZIP,
	FILE_KIND_OTHER_ARCHIVE,
	FILE_KIND_PE,
	FILE_KIND_ELF,
	FILE_KIND_SQLITE,
	FILE_KIND_JSON,
	FILE_KIND_EMPTY,
	FILE_KIND_UNKNOWN,
};

enum file_kind file_kind_detect(struct span start);

/* Static text for an error message: what the file is, and what to do about it. */
const char *file_kind_advice(enum file_kind kind);
