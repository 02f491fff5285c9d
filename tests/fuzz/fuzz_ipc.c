/* The input is what a runtime sends on a diagnostics connection: a reply, or an advertisement. */
#include "common/utf.h"
#include "dotnet/eventpipe/ipc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_payload(const struct ipc_reply *reply)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct ipc_process_info info;
	uint64_t session;

	ipc_reply_session_id(reply, &session);
	if (!ipc_reply_process_info(reply, &info))
		return;
	buffer_add_utf16(&text, info.command_line);
	buffer_add_utf16(&text, info.os);
	buffer_add_utf16(&text, info.architecture);
	buffer_add_utf16(&text, info.entry_assembly);
	buffer_add_utf16(&text, info.runtime_version);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span input = span_of(data, size);
	int missing = ipc_reply_missing(input);
	struct ipc_advertise advertise;
	struct ipc_reply reply;
	int result;

	ipc_advertise_parse(input, &advertise);
	read_payload(&(struct ipc_reply){ .payload = input });
	result = ipc_reply_parse(&input, &reply);
	if ((result == -EAGAIN) != (missing > 0))
		abort();
	if (result == 0)
		read_payload(&reply);
	return 0;
}
