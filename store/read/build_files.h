/* Where a build's assemblies lay when it was recorded, and their precompiled code. */
#pragma once

#include "dotnet/assembly/precompiled.h"
#include "store/read/code.h"

struct file_place {
	const char *path;  /* as the process saw it */
	const char *entry; /* within a bundle, or NULL */
	int64_t pid;	   /* of a process that still runs it; or 0 */
};

struct file_places LIST_OF(struct file_place);

struct build_file {
	int64_t id;
	struct span content; /* the assembly's hash */
	struct file_place place;
	int64_t size;
	unsigned flags; /* BUILD_FILE_* */
};

/* These two give zeroes if the file is not known. The second also if the build has several. */
const struct build_file *file_of_module(struct reader *reader, int64_t build,
					int64_t module) NEVER_NULL;
const struct build_file *file_of_assembly(struct reader *reader, int64_t build,
					  const char *assembly) NEVER_NULL;
/* Where the two newest running processes of any build have that content. */
struct file_places live_places_of(struct reader *reader, const struct build_file *file);
/* NULL unless it is stored, as it is for own code. */
const struct precompiled_code *stored_precompiled(struct reader *reader,
						  const struct build_file *file);
/* Its id is 0 if the module has no body of that MethodDef. */
const struct stored_body *body_of_token(struct reader *reader, int64_t module,
					uint32_t token) NEVER_NULL;
/* The build's module of that file, or 0. */
int64_t module_of_file(struct reader *reader, int64_t build, const struct build_file *file);
