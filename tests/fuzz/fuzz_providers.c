/* The input is the value of `record --providers`. */
#include "dotnet/eventpipe/provider_spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(provider_list_free) struct provider_list list = { 0 };
	AUTO_FREE char *spec = xstrndup((const char *)data, size);
	AUTO_BUFFER struct buffer request = { 0 };
	struct ipc_session session = { .buffer_mb = 1 };

	if (provider_list_parse(&list, spec, NULL) < 0)
		return 0;
	session.providers = list.items;
	session.n_providers = list.count;
	ipc_request_collect(&request, IPC_COLLECT_5, &session, NULL);
	if (request.size > IPC_MESSAGE_MAX)
		abort();
	return 0;
}
