/* SQLite uses an index on an expression only where a statement repeats it, so both come from here.
 */
#pragma once

/* What follows the path's last slash or backslash, in lower case. */
#define FILE_NAME_KEY                                                                              \
	"lower(substr(path, length(rtrim(path, replace(replace(path, '/', ''), '\\', ''))) + 1))"
/* The checksum's first eight digits. */
#define FILE_CHECKSUM_KEY "hex(substr(checksum, 1, 4))"

#define CREATE_FILE_INDEXES                                                                        \
	"CREATE INDEX file_by_name ON file (" FILE_NAME_KEY ");"                                   \
	"CREATE INDEX file_by_checksum ON file (" FILE_CHECKSUM_KEY ")"
