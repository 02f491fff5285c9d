/*
 * Lays a local copy of a source file into replies that lack its text, as those about a container
 * image do. The text stays on this machine.
 */
#pragma once

#include "api/fields.h"

/*
 * `file` is a reply of the routes file or find_file, asked with statements=true. If it has no text
 * and `content` has its checksum, it becomes what it would have been with the text. Otherwise this
 * changes nothing, and returns false.
 */
bool local_source_apply(json_t *file, struct span content);
/* Gives the calls of another reply the positions that they have in such a file. */
void local_source_copy_marks(const json_t *file, json_t *calls);
/* Gives a reply of the route source its lines and marks from such a file. */
void local_source_cut_method(const json_t *file, json_t *method);
