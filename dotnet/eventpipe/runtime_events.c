#include "dotnet/eventpipe/runtime_events.h"

#define TIER_SHIFT 7
#define TIER_MASK 0x7
#define INSTANCE_ID_SIZE 2
#define EVENTPIPE_ID_PROCESS_INFO 1

enum rundown_event_id {
	RUNDOWN_ID_METHOD_AT_START = 143,
	RUNDOWN_ID_METHOD_AT_END = 144,
	RUNDOWN_ID_MODULE_AT_START = 153,
	RUNDOWN_ID_MODULE_AT_END = 154,
	RUNDOWN_ID_ASSEMBLY_AT_START = 155,
	RUNDOWN_ID_ASSEMBLY_AT_END = 156,
};

static const enum runtime_event_kind live_kinds[EVENT_ID_LIMIT] = {
	[EVENT_ID_INLINING_SUCCEEDED] = RUNTIME_EVENT_INLINING,
	[EVENT_ID_INLINING_FAILED] = RUNTIME_EVENT_INLINING,
	[EVENT_ID_TAIL_CALL_SUCCEEDED] = RUNTIME_EVENT_TAIL_CALL,
	[EVENT_ID_TAIL_CALL_FAILED] = RUNTIME_EVENT_TAIL_CALL,
	[EVENT_ID_JIT_STARTED] = RUNTIME_EVENT_JIT_STARTED,
	[EVENT_ID_METHOD_LOAD] = RUNTIME_EVENT_METHOD_LOAD,
	[EVENT_ID_METHOD_UNLOAD] = RUNTIME_EVENT_METHOD_UNLOAD,
	[EVENT_ID_MODULE_LOAD] = RUNTIME_EVENT_MODULE_LOAD,
	[EVENT_ID_MODULE_UNLOAD] = RUNTIME_EVENT_MODULE_UNLOAD,
	[EVENT_ID_ASSEMBLY_LOAD] = RUNTIME_EVENT_ASSEMBLY,
	[EVENT_ID_RUNTIME_INFORMATION] = RUNTIME_EVENT_INFORMATION,
	[EVENT_ID_TIERED_SETTINGS] = RUNTIME_EVENT_TIERED_SETTINGS,
};

static const enum runtime_event_kind rundown_kinds[EVENT_ID_LIMIT] = {
	[RUNDOWN_ID_METHOD_AT_START] = RUNTIME_EVENT_METHOD_RUNDOWN,
	[RUNDOWN_ID_METHOD_AT_END] = RUNTIME_EVENT_METHOD_RUNDOWN,
	[RUNDOWN_ID_MODULE_AT_START] = RUNTIME_EVENT_MODULE_RUNDOWN,
	[RUNDOWN_ID_MODULE_AT_END] = RUNTIME_EVENT_MODULE_RUNDOWN,
	[RUNDOWN_ID_ASSEMBLY_AT_START] = RUNTIME_EVENT_ASSEMBLY,
	[RUNDOWN_ID_ASSEMBLY_AT_END] = RUNTIME_EVENT_ASSEMBLY,
	[EVENT_ID_RUNTIME_INFORMATION] = RUNTIME_EVENT_INFORMATION,
	[EVENT_ID_TIERED_SETTINGS] = RUNTIME_EVENT_TIERED_SETTINGS,
};

enum runtime_event_kind runtime_event_kind(const struct event_type *type)
{
	if (type->provider == PROVIDER_RUNTIME && type->id < EVENT_ID_LIMIT)
		return live_kinds[type->id];
	if (type->provider == PROVIDER_RUNDOWN && type->id < EVENT_ID_LIMIT)
		return rundown_kinds[type->id];
	if (type->provider == PROVIDER_EVENTPIPE && type->id == EVENTPIPE_ID_PROCESS_INFO)
		return RUNTIME_EVENT_PROCESS;
	return RUNTIME_EVENT_OTHER;
}

static bool read_name(struct span *in, struct event_method_name *name)
{
	struct span start = *in;

	return span_utf16z(in, &name->type) && span_utf16z(in, &name->name) &&
	       span_utf16z(in, &name->signature) &&
	       span_take(&start, start.size - in->size, &name->whole);
}

/* Mostly it is the root, and comparing is faster than looking for the ends of three texts. */
static bool read_caller(struct span *in, const struct event_method_name *root,
			struct event_method_name *caller)
{
	if (!span_starts_with(*in, root->whole))
		return read_name(in, caller);
	*caller = *root;
	return span_skip(in, root->whole.size);
}

static bool read_boolean(struct span *in, bool *value)
{
	uint32_t word;

	if (!span_u32(in, &word))
		return false;
	*value = word != 0;
	return true;
}

static bool decode_jit_started(struct span in, struct jit_started_event *started)
{
	return span_u64(&in, &started->method_id) && span_u64(&in, &started->module_id) &&
	       span_u32(&in, &started->token) && span_u32(&in, &started->il_size) &&
	       read_name(&in, &started->name);
}

static bool decode_inlining(struct span in, bool succeeded, struct inlining_event *inlining)
{
	inlining->succeeded = succeeded;
	inlining->fail_always = false;
	inlining->reason = span_of(in.data, 0);
	if (!read_name(&in, &inlining->root) ||
	    !read_caller(&in, &inlining->root, &inlining->inliner) ||
	    !read_name(&in, &inlining->inlinee))
		return false;
	return succeeded ||
	       (read_boolean(&in, &inlining->fail_always) && span_utf16z(&in, &inlining->reason));
}

static bool decode_tail_call(struct span in, bool succeeded, struct tail_call_event *call)
{
	call->succeeded = succeeded;
	call->type = TAIL_CALL_TYPE_OPTIMIZED;
	call->reason = span_of(in.data, 0);
	if (!read_name(&in, &call->root) || !read_caller(&in, &call->root, &call->caller) ||
	    !read_name(&in, &call->callee) || !read_boolean(&in, &call->prefixed))
		return false;
	return succeeded ? span_u32(&in, &call->type) : span_utf16z(&in, &call->reason);
}

static bool decode_method(struct span in, struct method_event *method)
{
	if (!span_u64(&in, &method->method_id) || !span_u64(&in, &method->module_id) ||
	    !span_u64(&in, &method->address) || !span_u32(&in, &method->size) ||
	    !span_u32(&in, &method->token) || !span_u32(&in, &method->flags))
		return false;
	method->tier = (enum jit_tier)((method->flags >> TIER_SHIFT) & TIER_MASK);
	return read_name(&in, &method->name);
}

static bool decode_module(struct span in, uint32_t version, struct module_event *module)
{
	struct span native_path;
	uint32_t reserved;

	*module = (struct module_event){ .pdb_path = span_of(in.data, 0) };
	if (!span_u64(&in, &module->module_id) || !span_u64(&in, &module->assembly_id) ||
	    !span_u32(&in, &module->flags) || !span_u32(&in, &reserved) ||
	    !span_utf16z(&in, &module->path) || !span_utf16z(&in, &native_path))
		return false;
	if (version < 2)
		return true;
	return span_skip(&in, INSTANCE_ID_SIZE) &&
	       span_copy(&in, module->pdb_id, sizeof(module->pdb_id)) &&
	       span_u32(&in, &module->pdb_age) && span_utf16z(&in, &module->pdb_path);
}

static bool decode_assembly(struct span in, uint32_t version, struct assembly_event *assembly)
{
	uint64_t domain_id;
	uint64_t binding_id;

	return span_u64(&in, &assembly->assembly_id) && span_u64(&in, &domain_id) &&
	       (version < 1 || span_u64(&in, &binding_id)) && span_u32(&in, &assembly->flags) &&
	       span_utf16z(&in, &assembly->full_name);
}

static bool read_version(struct span *in, uint16_t parts[4])
{
	return span_u16(in, &parts[0]) && span_u16(in, &parts[1]) && span_u16(in, &parts[2]) &&
	       span_u16(in, &parts[3]);
}

static bool decode_information(struct span in, struct information_event *information)
{
	struct span command_line;
	uint32_t startup_flags;
	uint8_t startup_mode;

	return span_skip(&in, INSTANCE_ID_SIZE) && span_u16(&in, &information->sku) &&
	       read_version(&in, information->product_version) &&
	       read_version(&in, information->file_version) && span_u32(&in, &startup_flags) &&
	       span_u8(&in, &startup_mode) && span_utf16z(&in, &command_line) &&
	       span_skip(&in, NETTRACE_GUID_SIZE) && span_utf16z(&in, &information->runtime_path);
}

static bool decode_process(struct span in, uint32_t version, struct process_event *process)
{
	process->os = span_of(in.data, 0);
	process->architecture = process->os;
	if (!span_utf16z(&in, &process->command_line))
		return false;
	return version < 1 ||
	       (span_utf16z(&in, &process->os) && span_utf16z(&in, &process->architecture));
}

bool runtime_event_decode(const struct nettrace_event *event, struct runtime_event *ret)
{
	const struct event_type *type = event->type;
	struct span in = event->payload;

	ret->kind = runtime_event_kind(type);
	switch (ret->kind) {
	case RUNTIME_EVENT_JIT_STARTED:
		return decode_jit_started(in, &ret->jit_started);
	case RUNTIME_EVENT_INLINING:
		return decode_inlining(in, type->id == EVENT_ID_INLINING_SUCCEEDED, &ret->inlining);
	case RUNTIME_EVENT_TAIL_CALL:
		return decode_tail_call(in, type->id == EVENT_ID_TAIL_CALL_SUCCEEDED,
					&ret->tail_call);
	case RUNTIME_EVENT_METHOD_LOAD:
	case RUNTIME_EVENT_METHOD_UNLOAD:
	case RUNTIME_EVENT_METHOD_RUNDOWN:
		return decode_method(in, &ret->method);
	case RUNTIME_EVENT_MODULE_LOAD:
	case RUNTIME_EVENT_MODULE_UNLOAD:
	case RUNTIME_EVENT_MODULE_RUNDOWN:
		return decode_module(in, type->version, &ret->module);
	case RUNTIME_EVENT_ASSEMBLY:
		return decode_assembly(in, type->version, &ret->assembly);
	case RUNTIME_EVENT_INFORMATION:
		return decode_information(in, &ret->information);
	case RUNTIME_EVENT_TIERED_SETTINGS:
		return span_skip(&in, INSTANCE_ID_SIZE) && span_u32(&in, &ret->tiered_flags);
	case RUNTIME_EVENT_PROCESS:
		return decode_process(in, type->version, &ret->process);
	case RUNTIME_EVENT_OTHER:
		break;
	}
	return true;
}
