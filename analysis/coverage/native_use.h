/* Whether a build's processes run the precompiled code of an assembly, or of one method. */
#pragma once

#include "store/read/build_files.h"

enum image_use {
	IMAGE_UNUSED,	  /* it has no such code, that is turned off, or the runtime rejected it */
	IMAGE_MAYBE_USED, /* no process was seen to load it */
	IMAGE_USED,
};

enum image_use image_use(struct reader *reader, int64_t build, const struct build_file *file);
/* False if the body cannot run precompiled, neither by itself nor inlined. */
bool may_run_precompiled(struct reader *reader, int64_t build, const struct stored_body *body);
