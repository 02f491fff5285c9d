#include "analysis/coverage/native_use.h"

#include "store/read/recording.h"

enum image_use image_use(struct reader *reader, int64_t build, const struct build_file *file)
{
	if (!(file->flags & BUILD_FILE_READY_TO_RUN))
		return IMAGE_UNUSED;
	if (file->flags & BUILD_FILE_NATIVE_USED)
		return IMAGE_USED;
	if (file->flags & BUILD_FILE_NATIVE_IGNORED ||
	    build_recording(reader, build)->may_run_precompiled == 0)
		return IMAGE_UNUSED;
	return IMAGE_MAYBE_USED;
}

bool may_run_precompiled(struct reader *reader, int64_t build, const struct stored_body *body)
{
	if (!(stored_module(reader, body->module)->flags & MODULE_READY_TO_RUN))
		return false;

	const struct build_file *file = file_of_module(reader, build, body->module);

	/* Release 1.0.0 stored no files. */
	if (!file->id)
		return true;
	if (image_use(reader, build, file) == IMAGE_UNUSED)
		return false;

	const struct precompiled_code *code = stored_precompiled(reader, file);

	return !code || code->kind != IMAGE_LISTS_INLINES ||
	       precompiled_method(code, token_row(body->token)) != NATIVE_CODE_NONE;
}
