/* The daemon's settings: inlinewatch.conf(5), overridden by the command line. */
#pragma once

#include "common/error.h"
#include "common/span.h"
#include "common/text.h"
#include "daemon/config_value.h"

#include <sys/types.h>

#define CONFIG_DEFAULT_PATH SYSCONFDIR "/inlinewatch/inlinewatch.conf"
#define CONFIG_DEFAULT_LISTEN "127.0.0.1:8185"

/* Owns its texts. What is not set is NULL, except that config_load fills in `db` and `listen`. */
struct config {
	struct text_list include;
	struct text_list exclude;
	char *diagnostic_port;
	int64_t sample_hz;
	enum setting rundown;
	struct text_list own;
	struct text_list source_roots;

	char *db;
	int64_t max_age;  /* microseconds; 0 is no limit */
	int64_t max_size; /* bytes; 0 is no limit */
	bool keep_source;

	char *listen;
	char *token_file;
	bool trust_loopback;
	char *cors_origin;

	char *accept_file;

	/* What token_file and accept_file hold. */
	char *token;
	char *accepted_rules;

	struct text_list warnings; /* about doubtful spellings, with their lines */
};

struct setting_option {
	size_t key; /* as config_key_name counts */
	const char *value;
};

/* The command line. Texts are borrowed from argv. */
struct daemon_options {
	const char *config;
	struct setting_option *settings;
	size_t setting_count;
	size_t setting_capacity;
	pid_t *pids;
	size_t pid_count;
	size_t pid_capacity;
	bool no_attach;
	bool check_config;
	bool quiet;
};

#define AUTO_CONFIG CLEANUP(config_free)

void config_init(struct config *config);
void config_free(struct config *config);

/* Reads INI text over what `config` has. `path` names it in errors, and anchors relative paths. */
int config_parse(struct config *config, struct span content, const char *path, struct error *error);

/* The name of each key in turn, and then NULL. Every key is also an option. */
const char *config_key_name(size_t key);
/* An option's value is one item, taken as it is. Those of a list replace the file's. */
int config_apply_options(struct config *config, const struct daemon_options *options,
			 struct error *error);

/*
 * The defaults, the file, then the options, and the files that these name. Sets it on success, and
 * logs the warnings.
 */
int config_load(const struct daemon_options *options, struct config *loaded, struct error *error);

/* Prints the settings as a file that reads back the same. */
void config_print(const struct config *config);
