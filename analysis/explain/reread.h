/* Reads a recorded assembly again, for what is too much to store of every library. */
#pragma once

#include "analysis/explain/subject.h"
#include "common/map.h"
#include "dotnet/names/method_name.h"
#include "store/read/build_files.h"

/* Returns a descriptor for the caller to close, or a negative errno. */
typedef int assembly_opener(const struct file_place *place, struct error *error);

/* Starts as { reader, open }. Without `open`, no file can be read. */
struct rereader {
	struct reader *reader;
	assembly_opener *open;
	struct map files; /* of struct reread_file, by the id of the build_file */
	uint64_t bytes_read;
};

#define AUTO_REREADER CLEANUP(rereader_free)

void rereader_free(struct rereader *rereader);

/* It lasts as long as its rereader. */
struct reread_file {
	const char *problem; /* why it cannot be read, with its path. Then the rest is unset */
	struct assembly *assembly;
	struct method_namer *namer;
	struct image image;

	/* Private. */
	int fd;
	uint8_t *inflated;
};

/* The file with the subject's code, even if the build has no body of it. Zeroes if unknown. */
const struct build_file *subject_file(struct reader *reader, const struct subject *subject);
/* It is read only from where it was recorded, and only if its content is still the same. */
const struct reread_file *reread(struct rereader *rereader,
				 const struct build_file *stored) NEVER_NULL;
/* The subject's MethodDef in its file, which has no problem; 0 if that cannot be told. */
uint32_t subject_token(const struct reread_file *file, const struct subject *subject);
