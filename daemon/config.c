#include "daemon/config.h"

#include "analysis/site_rules.h"
#include "common/io.h"
#include "common/log.h"
#include "common/system.h"
#include "common/utf.h"
#include "web/server.h"

#include <sys/un.h>

#define CONFIG_FILE_MAX (1 << 20)
#define TOKEN_FILE_MAX 4096

static int load_file(const char *named, struct config *config, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	const char *path = named ? named : CONFIG_DEFAULT_PATH;
	int r = io_read_path(path, CONFIG_FILE_MAX, &content, error);

	if (r < 0)
		return r == -ENOENT && !named ? 0 : r;
	return config_parse(config, buffer_span(&content), path, error);
}

static int load_token(struct config *config, struct error *error)
{
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_BUFFER struct buffer room = { 0 };

	/* Room in advance, so that growing leaves no copy of the secret behind. */
	buffer_reserve(&content, 1 << 17);
	int r = io_read_path(config->token_file, TOKEN_FILE_MAX, &content, error);
	if (r < 0)
		return r;

	/* Either buffer ends the text with a NUL. */
	struct span decoded = utf8_of_file(buffer_span(&content), &room);
	char *text = (char *)decoded.data;
	bool is_text = strlen(text) == decoded.size;

	config->token = xstrdup(text_trim(text));
	explicit_bzero(text, decoded.size);
	explicit_bzero(content.data, content.size);

	if (!*config->token)
		return error_set(error, -EINVAL, "%s is empty", config->token_file);
	for (const char *at = config->token; *at; at++)
		is_text = is_text && *at > ' ' && *at <= '~';
	if (!is_text)
		return error_set(error, -EINVAL, "%s must hold one word of printable ASCII",
				 config->token_file);
	return 0;
}

static int complete(struct config *config, struct error *error)
{
	struct sockaddr_un address;

	if (!config->listen)
		config->listen = xstrdup(CONFIG_DEFAULT_LISTEN);
	if (!config->db)
		config->db = state_file_path("inlinewatch.db");
	if (!config->db)
		return error_set(error, -EINVAL,
				 "no place for the database: give --db, or set HOME");
	if (config->diagnostic_port && strlen(config->diagnostic_port) >= sizeof(address.sun_path))
		return error_set(error, -EINVAL,
				 "diagnostic_port: a socket's path is at most %zu bytes",
				 sizeof(address.sun_path) - 1);
	if (config->token_file && load_token(config, error) < 0) {
		error_prefix(error, "token_file");
		return -EINVAL;
	}
	if (config->accept_file &&
	    accepted_rules_read_text(config->accept_file, &config->accepted_rules, error) < 0) {
		error_prefix(error, "accept_file");
		return -EINVAL;
	}
	if (!config->trust_loopback && !config->token)
		return error_set(error, -EINVAL,
				 "trust_loopback = no lets nobody in without a token_file");
	return web_check_address(config->listen, config->token != NULL, error);
}

int config_load(const struct daemon_options *options, struct config *loaded, struct error *error)
{
	AUTO_CONFIG struct config config;

	config_init(&config);
	int r = load_file(options->config, &config, error);
	if (r < 0)
		return r;
	r = config_apply_options(&config, options, error);
	if (r < 0)
		return r;
	/* Serving an old backup must not prune it. */
	if (options->no_attach) {
		config.max_age = 0;
		config.max_size = 0;
	}
	r = complete(&config, error);
	if (r < 0)
		return r;
	for (size_t i = 0; i < config.warnings.count; i++)
		log_warning("%s", config.warnings.items[i]);
	*loaded = config;
	config = (struct config){ 0 };
	return 0;
}
