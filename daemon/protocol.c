#include "daemon/protocol.h"

#include "common/io.h"

#define SETTINGS_SIZE_MAX (16 << 20)

struct setting_numbers {
	int64_t max_age;
	int64_t max_size;
	int64_t sample_hz;
	int64_t keep_source;
	int64_t trust_loopback;
	uint64_t own_count;
};

enum {
	JIT_TIERING_OFF = 1 << 0,
	JIT_READY_TO_RUN_OFF = 1 << 1,
	JIT_DEFAULT_TIERS = 1 << 2,
};

void process_facts_encode(const struct process_facts *facts, struct buffer *payload)
{
	buffer_add_u32(payload, (uint32_t)facts->pid);
	buffer_add_u64(payload, (uint64_t)facts->started);
	buffer_add_u32(payload, (facts->jit.tiering_off ? JIT_TIERING_OFF : 0) |
					(facts->jit.ready_to_run_off ? JIT_READY_TO_RUN_OFF : 0) |
					(facts->jit.default_tiers ? JIT_DEFAULT_TIERS : 0));
	buffer_add_u32(payload, facts->access.is_known);
	buffer_add_u32(payload, facts->access.uid);
	buffer_add_u32(payload, facts->access.gid);
	buffer_add_u32(payload, facts->access.missing_capabilities);
	for (size_t i = 0; i < PROCESS_FACT_TEXTS; i++)
		payload_add_text(payload, *process_fact_text(facts, i));
}

static bool decode_access(struct span *payload, struct process_access *access)
{
	uint32_t is_known;

	if (!span_u32(payload, &is_known))
		return false;
	access->is_known = is_known;
	return span_u32(payload, &access->uid) && span_u32(payload, &access->gid) &&
	       span_u32(payload, &access->missing_capabilities);
}

bool process_facts_decode(struct span *payload, struct process_facts *facts)
{
	uint32_t pid;
	uint64_t started;
	uint32_t jit;

	if (!span_u32(payload, &pid) || !span_u64(payload, &started) || !span_u32(payload, &jit) ||
	    !decode_access(payload, &facts->access))
		return false;
	facts->pid = (pid_t)pid;
	facts->started = (int64_t)started;
	facts->jit = (struct jit_settings){
		.tiering_off = jit & JIT_TIERING_OFF,
		.ready_to_run_off = jit & JIT_READY_TO_RUN_OFF,
		.default_tiers = jit & JIT_DEFAULT_TIERS,
	};
	for (size_t i = 0; i < PROCESS_FACT_TEXTS; i++)
		if (!payload_read_text(payload, (char **)process_fact_text(facts, i)))
			return false;
	return true;
}

static void keep_text(const char **told, const char **known)
{
	free((char *)*told);
	*told = TAKE(*known);
}

static bool stays_in_namespace(const char *service, const char *namespace)
{
	return !service || !namespace ||
	       (text_starts_with(service, namespace) && service[strlen(namespace)] == '/');
}

void process_facts_amend(struct span payload, struct process_facts *known)
{
	AUTO_PROCESS_FACTS struct process_facts told = { 0 };

	if (!process_facts_decode(&payload, &told) || told.pid != known->pid ||
	    !text_equal(told.identity, known->identity) ||
	    !stays_in_namespace(told.service, known->namespace))
		return;
	told.started = known->started;
	known->access.missing_capabilities = told.access.missing_capabilities;
	told.access = known->access;
	keep_text(&told.owner, &known->owner);
	keep_text(&told.namespace, &known->namespace);
	keep_text(&told.pod, &known->pod);
	keep_text(&told.node, &known->node);
	process_facts_free(known);
	*known = told;
	told = (struct process_facts){ 0 };
}

void process_view_encode(struct process_view *view, struct message *message)
{
	message_add_fd(message, take_fd(&view->root));
	message_add_fd(message, take_fd(&view->mounts));
	message_add_fd(message, take_fd(&view->maps));
	buffer_add_u64(&message->payload, view->executable_device);
	buffer_add_u64(&message->payload, view->executable_inode);
	payload_add_text(&message->payload, view->root_path);
	payload_add_text(&message->payload, view->socket_path);
}

bool process_view_decode(struct message *message, size_t first_fd, struct process_view *view)
{
	struct span payload = buffer_span(&message->payload);

	view->root = message_take_fd(message, first_fd);
	view->mounts = message_take_fd(message, first_fd + 1);
	view->maps = message_take_fd(message, first_fd + 2);
	return message->fd_count == first_fd + 3 && span_u64(&payload, &view->executable_device) &&
	       span_u64(&payload, &view->executable_inode) &&
	       payload_read_text(&payload, &view->root_path) &&
	       payload_read_text(&payload, &view->socket_path) && view->socket_path;
}

int settings_encode(const struct config *config, struct message *message)
{
	const struct setting_numbers numbers = {
		config->max_age,     config->max_size,	     config->sample_hz,
		config->keep_source, config->trust_loopback, config->own.count,
	};
	AUTO_BUFFER struct buffer content = { 0 };

	buffer_add(&content, &numbers, sizeof(numbers));
	payload_add_text(&content, config->db);
	payload_add_text(&content, config->diagnostic_port);
	payload_add_text(&content, config->cors_origin);
	payload_add_text(&content, config->accepted_rules);
	for (size_t i = 0; i < config->own.count; i++)
		payload_add_text(&content, config->own.items[i]);

	/* Last, and in room that is there already, so that the one copy of the token is wiped. */
	buffer_reserve(&content, (config->token ? strlen(config->token) : 0) + 1);
	payload_add_text(&content, config->token);
	int fd = io_file_in_memory(buffer_span(&content));
	explicit_bzero(content.data, content.size);
	if (fd >= 0)
		message_add_fd(message, fd);
	return fd < 0 ? fd : 0;
}

bool settings_decode(const struct message *message, struct config *config)
{
	AUTO_BUFFER struct buffer bytes = { 0 };
	struct setting_numbers numbers;
	const char *glob;

	if (message_read_content(message, 0, SETTINGS_SIZE_MAX, &bytes) < 0)
		return false;
	struct span content = buffer_span(&bytes);
	if (!span_copy(&content, &numbers, sizeof(numbers)) ||
	    !payload_read_text(&content, &config->db) ||
	    !payload_read_text(&content, &config->diagnostic_port) ||
	    !payload_read_text(&content, &config->cors_origin) ||
	    !payload_read_text(&content, &config->accepted_rules))
		return false;
	config->max_age = numbers.max_age;
	config->max_size = numbers.max_size;
	config->sample_hz = numbers.sample_hz;
	config->keep_source = numbers.keep_source;
	config->trust_loopback = numbers.trust_loopback;
	while (config->own.count < numbers.own_count && span_text(&content, &glob))
		text_list_add(&config->own, glob);
	return payload_read_text(&content, &config->token);
}
