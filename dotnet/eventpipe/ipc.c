#include "dotnet/eventpipe/ipc.h"

#include "common/utf.h"
#include "dotnet/eventpipe/runtime_events.h"

#define IPC_MAGIC "DOTNET_IPC_V1"
#define ADVERTISE_MAGIC "ADVR_V1"
#define FORMAT_NETTRACE 1
#define SESSION_STREAMING 0
#define LEVEL_MAX 5
#define RUNDOWN_KEYWORDS_MODULES 0x108
#define RUNDOWN_KEYWORDS_METHODS 0x138
#define RUNDOWN_KEYWORDS_FULL 0x80020139

/* A command's set, then its id. */
enum ipc_command {
	COMMAND_STOP_TRACING = 0x0201,
	COMMAND_COLLECT_2 = 0x0203,
	COMMAND_COLLECT_4 = 0x0205,
	COMMAND_COLLECT_5 = 0x0206,
	COMMAND_RESUME = 0x0401,
	COMMAND_PROCESS_INFO_2 = 0x0404,
	REPLY_OK = 0xff00,
	REPLY_ERROR = 0xffff,
};

static const uint32_t inlining_event_ids[] = {
	EVENT_ID_METHOD_LOAD,	      EVENT_ID_METHOD_UNLOAD,	 EVENT_ID_JIT_STARTED,
	EVENT_ID_MODULE_LOAD,	      EVENT_ID_MODULE_UNLOAD,	 EVENT_ID_ASSEMBLY_LOAD,
	EVENT_ID_INLINING_SUCCEEDED,  EVENT_ID_INLINING_FAILED,	 EVENT_ID_RUNTIME_INFORMATION,
	EVENT_ID_TAIL_CALL_SUCCEEDED, EVENT_ID_TAIL_CALL_FAILED,
};

const struct ipc_provider ipc_inlining_provider = {
	.name = RUNTIME_PROVIDER_NAME,
	.keywords = RUNTIME_INLINING_KEYWORDS,
	.level = RUNTIME_INLINING_LEVEL,
	.event_ids = inlining_event_ids,
	.n_event_ids = ARRAY_LENGTH(inlining_event_ids),
};

static void add_header(struct buffer *out, enum ipc_command command, size_t payload_size)
{
	buffer_add(out, IPC_MAGIC, sizeof(IPC_MAGIC));
	buffer_add_u16(out, (uint16_t)(IPC_HEADER_SIZE + payload_size));
	buffer_add_char(out, (char)(command >> 8));
	buffer_add_char(out, (char)(command & 0xff));
	buffer_add_u16(out, 0);
}

static void add_boolean(struct buffer *out, bool value)
{
	buffer_add_char(out, value ? 1 : 0);
}

static void add_string(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer units = { 0 };

	if (!text || !*text) {
		buffer_add_u32(out, 0);
		return;
	}
	buffer_add_u32(out, (uint32_t)buffer_add_as_utf16(&units, text) + 1);
	buffer_add(out, units.data, units.size);
	buffer_add_u16(out, 0);
}

static void add_provider(struct buffer *out, enum ipc_collect_version version,
			 const struct ipc_provider *provider)
{
	buffer_add_u64(out, provider->keywords);
	buffer_add_u32(out, provider->level);
	add_string(out, provider->name);
	add_string(out, provider->arguments);
	if (version != IPC_COLLECT_5)
		return;

	/* An allow list, or else an empty deny list. */
	add_boolean(out, provider->n_event_ids > 0);
	buffer_add_u32(out, (uint32_t)provider->n_event_ids);
	for (size_t i = 0; i < provider->n_event_ids; i++)
		buffer_add_u32(out, provider->event_ids[i]);
}

static void add_session(struct buffer *out, enum ipc_collect_version version,
			const struct ipc_session *session)
{
	static const uint64_t rundown_keywords[] = {
		[IPC_RUNDOWN_NONE] = 0,
		[IPC_RUNDOWN_MODULES] = RUNDOWN_KEYWORDS_MODULES,
		[IPC_RUNDOWN_METHODS] = RUNDOWN_KEYWORDS_METHODS,
		[IPC_RUNDOWN_FULL] = RUNDOWN_KEYWORDS_FULL,
	};

	if (version == IPC_COLLECT_5)
		buffer_add_u32(out, SESSION_STREAMING);
	buffer_add_u32(out, session->buffer_mb);
	buffer_add_u32(out, FORMAT_NETTRACE);
	if (version == IPC_COLLECT_2) {
		add_boolean(out, session->rundown != IPC_RUNDOWN_NONE);
	} else {
		buffer_add_u64(out, rundown_keywords[session->rundown]);
		add_boolean(out, session->stacks);
	}
	buffer_add_u32(out, (uint32_t)session->n_providers);
	for (size_t i = 0; i < session->n_providers; i++)
		add_provider(out, version, &session->providers[i]);
}

static bool is_blank(const char *text)
{
	return !text || text[strspn(text, " \t\n\v\f\r")] == '\0';
}

static int check_session(const struct ipc_session *session, struct error *error)
{
	if (session->buffer_mb < 1 || session->buffer_mb > IPC_BUFFER_MB_MAX)
		return error_set(error, -EINVAL, "the buffer must have 1 to %u MB",
				 IPC_BUFFER_MB_MAX);
	if (session->n_providers == 0)
		return error_set(error, -EINVAL, "a trace needs at least one provider");
	for (size_t i = 0; i < session->n_providers; i++) {
		const struct ipc_provider *provider = &session->providers[i];

		if (is_blank(provider->name))
			return error_set(error, -EINVAL, "a provider has no name");
		if (provider->level > LEVEL_MAX)
			return error_set(error, -EINVAL, "the level of %s must be 0 to %d",
					 provider->name, LEVEL_MAX);
	}
	return 0;
}

int ipc_request_collect(struct buffer *out, enum ipc_collect_version version,
			const struct ipc_session *session, struct error *error)
{
	static const enum ipc_command commands[IPC_COLLECT_VERSIONS] = {
		[IPC_COLLECT_5] = COMMAND_COLLECT_5,
		[IPC_COLLECT_4] = COMMAND_COLLECT_4,
		[IPC_COLLECT_2] = COMMAND_COLLECT_2,
	};
	AUTO_BUFFER struct buffer payload = { 0 };
	int result = check_session(session, error);

	if (result < 0)
		return result;
	if (version >= IPC_COLLECT_VERSIONS)
		return error_set(error, -EINVAL, "the runtime knows no request to start a trace");
	add_session(&payload, version, session);
	if (payload.size > IPC_MESSAGE_MAX - IPC_HEADER_SIZE)
		return error_set(error, -EINVAL,
				 "the providers do not fit in a request of %d bytes",
				 IPC_MESSAGE_MAX);
	add_header(out, commands[version], payload.size);
	buffer_add(out, payload.data, payload.size);
	return 0;
}

struct ipc_session ipc_inlining_session(uint32_t buffer_mb)
{
	return (struct ipc_session){
		.buffer_mb = buffer_mb,
		.providers = &ipc_inlining_provider,
		.n_providers = 1,
	};
}

struct ipc_session ipc_rundown_session(uint32_t buffer_mb)
{
	/* A session needs a provider, and no runtime has this one. */
	static const struct ipc_provider silent = { .name = "Inlinewatch-Rundown" };

	return (struct ipc_session){
		.buffer_mb = buffer_mb,
		.rundown = IPC_RUNDOWN_METHODS,
		.providers = &silent,
		.n_providers = 1,
	};
}

void ipc_request_stop(struct buffer *out, uint64_t session_id)
{
	add_header(out, COMMAND_STOP_TRACING, sizeof(session_id));
	buffer_add_u64(out, session_id);
}

void ipc_request_process_info(struct buffer *out)
{
	add_header(out, COMMAND_PROCESS_INFO_2, 0);
}

void ipc_request_resume(struct buffer *out)
{
	add_header(out, COMMAND_RESUME, 0);
}

static int read_header(struct span *in, uint16_t *size, bool *failed)
{
	struct span magic;
	uint16_t reserved;
	uint8_t set;
	uint8_t id;
	int command;

	if (!span_take(in, sizeof(IPC_MAGIC), &magic) || !span_u16(in, size) ||
	    !span_u8(in, &set) || !span_u8(in, &id) || !span_u16(in, &reserved))
		return -EAGAIN;
	command = set << 8 | id;
	if (!span_equal(magic, span_of(IPC_MAGIC, sizeof(IPC_MAGIC))) || *size < IPC_HEADER_SIZE ||
	    (command != REPLY_OK && command != REPLY_ERROR))
		return -EBADMSG;
	*failed = command == REPLY_ERROR;
	return 0;
}

int ipc_reply_missing(struct span received)
{
	struct span in = received;
	uint16_t size = IPC_HEADER_SIZE;
	bool failed;

	if (received.size >= IPC_HEADER_SIZE && read_header(&in, &size, &failed) < 0)
		return -EBADMSG;
	return received.size < size ? (int)(size - received.size) : 0;
}

int ipc_reply_parse(struct span *in, struct ipc_reply *ret)
{
	struct ipc_reply reply = { 0 };
	struct span rest = *in;
	uint16_t size;
	bool failed;
	int result = read_header(&rest, &size, &failed);

	if (result < 0)
		return result;
	if (!span_take(&rest, size - IPC_HEADER_SIZE, &reply.payload))
		return -EAGAIN;
	if (failed && (!span_u32(&reply.payload, &reply.hresult) || reply.hresult == 0))
		return -EBADMSG;
	*in = rest;
	*ret = reply;
	return 0;
}

bool ipc_reply_session_id(const struct ipc_reply *reply, uint64_t *ret)
{
	struct span in = reply->payload;

	return reply->hresult == 0 && span_u64(&in, ret);
}

static bool read_string(struct span *in, struct span *text)
{
	struct span units;
	uint32_t n_units;

	if (!span_u32(in, &n_units) || n_units > in->size / 2 ||
	    !span_take(in, (size_t)n_units * 2, &units))
		return false;
	*text = units;
	return n_units == 0 || span_utf16z(&units, text);
}

bool ipc_reply_process_info(const struct ipc_reply *reply, struct ipc_process_info *ret)
{
	struct span in = reply->payload;

	return reply->hresult == 0 && span_u64(&in, &ret->pid) &&
	       span_copy(&in, ret->cookie, sizeof(ret->cookie)) &&
	       read_string(&in, &ret->command_line) && read_string(&in, &ret->os) &&
	       read_string(&in, &ret->architecture) && read_string(&in, &ret->entry_assembly) &&
	       read_string(&in, &ret->runtime_version);
}

const char *ipc_error_text(uint32_t hresult)
{
	switch (hresult) {
	case IPC_ERROR_BAD_ENCODING:
		return "bad encoding";
	case IPC_ERROR_UNKNOWN_COMMAND:
		return "unknown command";
	case IPC_ERROR_UNKNOWN_MAGIC:
		return "unknown protocol";
	case IPC_ERROR_NOT_SUPPORTED:
		return "not supported";
	case IPC_ERROR_FAILED:
		return "general failure, as when all 64 trace sessions are in use";
	case IPC_ERROR_NOT_YET_AVAILABLE:
		return "not yet available";
	case IPC_ERROR_UNINITIALIZED:
		return "the runtime has not started";
	case IPC_ERROR_INVALID_ARGUMENT:
		return "invalid argument";
	default:
		return "unknown error";
	}
}

int ipc_advertise_parse(struct span bytes, struct ipc_advertise *ret)
{
	struct span magic;
	uint16_t unused;

	if (!span_take(&bytes, sizeof(ADVERTISE_MAGIC), &magic) ||
	    !span_copy(&bytes, ret->cookie, sizeof(ret->cookie)) || !span_u64(&bytes, &ret->pid) ||
	    !span_u16(&bytes, &unused))
		return -EAGAIN;
	return span_equal(magic, span_of(ADVERTISE_MAGIC, sizeof(ADVERTISE_MAGIC))) ? 0 : -EBADMSG;
}
