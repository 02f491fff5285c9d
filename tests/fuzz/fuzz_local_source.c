/* The input is a daemon's reply about a file without text, a line end, and the local file. */
#include "cli/local_source.h"
#include "dotnet/source/checksum.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span content = span_of(data, size);
	struct span reply;

	if (!span_line(&content, &reply))
		return 0;

	AUTO_JSON json_t *file = json_loadb((const char *)reply.data, reply.size, 0, NULL);
	if (!json_is_object(file))
		return 0;

	AUTO_JSON json_t *method = json_deep_copy(file);
	AUTO_FREE char *checksums = source_checksums(content);
	json_object_set_new(file, "checksum", json_stringn(checksums, strcspn(checksums, ",")));
	json_object_set_new(file, "no_source", json_string("it is missing"));
	if (!local_source_apply(file, content))
		abort();
	local_source_cut_method(file, method);
	return 0;
}
