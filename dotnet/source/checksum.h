/*
 * Compares a file with the checksum that a PDB has of it. A checkout may have other line ends than
 * the compiler saw, or differ in its byte order mark. Neither moves a line or a column.
 */
#pragma once

#include "common/memory.h"
#include "common/span.h"

/* Every checksum that the file could have had, in hex and with commas. The caller frees it. */
char *source_checksums(struct span content) NEVER_NULL;
/* `checksum` is in hex. */
bool source_has_checksum(struct span content, const char *checksum);
