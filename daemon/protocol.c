#include "daemon/protocol.h"

#define SETTINGS_SIZE_MAX (16 << 20)

void process_facts_encode(const struct process_facts *facts, struct buffer *payload)
{
	buffer_add_u32(payload, (uint32_t)facts->pid);
	buffer_add_u64(payload, (uint64_t)facts->started);
	for (size_t i = 0; i < PROCESS_FACT_TEXTS; i++)
		payload_add_text(payload, *process_fact_text(facts, i));
}

bool process_facts_decode(struct span *payload, struct process_facts *facts)
{
	uint32_t pid;
	uint64_t started;

	if (!span_u32(payload, &pid) || !span_u64(payload, &started))
		return false;
	facts->pid = (pid_t)pid;
	facts->started = (int64_t)started;
	for (size_t i = 0; i < PROCESS_FACT_TEXTS; i++)
		if (!payload_read_text(payload, (char **)process_fact_text(facts, i)))
			return false;
	return true;
}

int settings_encode(const struct config *config, struct message *message)
{
	AUTO_BUFFER struct buffer content = { 0 };

	buffer_add_u64(&content, (uint64_t)config->max_age);
	buffer_add_u64(&content, (uint64_t)config->max_size);
	buffer_add_u64(&content, (uint64_t)config->sample_hz);
	buffer_add_char(&content, config->keep_source);
	buffer_add_char(&content, config->trust_loopback);
	payload_add_text(&content, config->db);
	payload_add_text(&content, config->diagnostic_port);
	payload_add_text(&content, config->cors_origin);
	payload_add_text(&content, config->accepted_rules);
	buffer_add_u32(&content, (uint32_t)config->own.count);
	for (size_t i = 0; i < config->own.count; i++)
		payload_add_text(&content, config->own.items[i]);

	/* Last, and in room that is there already, so that the one copy of the token is wiped. */
	buffer_reserve(&content, (config->token ? strlen(config->token) : 0) + 1);
	payload_add_text(&content, config->token);
	int r = message_add_content(message, buffer_span(&content));
	explicit_bzero(content.data, content.size);
	return r;
}

static bool decode_numbers(struct span *content, struct config *config)
{
	uint64_t max_age, max_size, sample_hz;
	uint8_t keep_source, trust_loopback;

	if (!span_u64(content, &max_age) || !span_u64(content, &max_size) ||
	    !span_u64(content, &sample_hz) || !span_u8(content, &keep_source) ||
	    !span_u8(content, &trust_loopback))
		return false;
	config->max_age = (int64_t)max_age;
	config->max_size = (int64_t)max_size;
	config->sample_hz = (int64_t)sample_hz;
	config->keep_source = keep_source;
	config->trust_loopback = trust_loopback;
	return true;
}

static bool decode_list(struct span *content, struct text_list *list)
{
	uint32_t count;
	const char *item;

	if (!span_u32(content, &count))
		return false;
	while (list->count < count && span_text(content, &item))
		text_list_add(list, item);
	return list->count == count;
}

int settings_decode(const struct message *message, struct config *config)
{
	AUTO_BUFFER struct buffer bytes = { 0 };
	int r = message_read_content(message, 0, SETTINGS_SIZE_MAX, &bytes);

	if (r < 0)
		return r;
	struct span content = buffer_span(&bytes);
	bool whole = decode_numbers(&content, config) && payload_read_text(&content, &config->db) &&
		     payload_read_text(&content, &config->diagnostic_port) &&
		     payload_read_text(&content, &config->cors_origin) &&
		     payload_read_text(&content, &config->accepted_rules) &&
		     decode_list(&content, &config->own) &&
		     payload_read_text(&content, &config->token);
	return whole ? 0 : -EBADMSG;
}
