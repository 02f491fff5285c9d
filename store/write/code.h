/*
 * Writes what is known of the code itself: names, modules, source files and bodies. Builds
 * share these rows. Ids hold until store_generation changes; see sql.h for failures.
 */
#pragma once

#include "store/call_list.h"
#include "store/write/methods.h"

struct module_record {
	struct span hash;
	const char *assembly;
	uint32_t flags;
	const char *no_lines;
	const char *version; /* may be NULL */
	struct span content; /* the assembly's own hash */
};

struct file_record {
	int64_t module;
	const char *path;
	const char *link;
	struct span checksum; /* empty if the PDB has none that we know */
};

struct body_record {
	int64_t method;
	int64_t module; /* 0, like token, for an unresolved method */
	uint32_t token;
	bool has_il;
	uint32_t il_size;
	uint32_t flags;
	struct source_range source;
	const char *compiled_name; /* for what Visual Basic and F# generate */
};

struct body_row {
	int64_t id;
	int64_t method;
	uint32_t flags;
};

/*
 * Reasons are never pruned, so invented ones could otherwise crowd out all history. The runtime has
 * about 200. Past the limit, a new one is stored under the text below.
 */
#define STORE_REASONS_MAX 4096
#define STORE_SURPLUS_REASON "(too many distinct reasons)"

/* Each of these finds the row, or adds it. NULL text gives 0. */
int64_t store_reason(struct store *store, const char *text);
int64_t store_instantiation(struct store *store, const char *arguments);
int64_t store_unresolved_body(struct store *store, int64_t method);
/* `flags` gets the stored ones. The module becomes one of the build's. */
int64_t store_module(struct store *store, int64_t build, const struct module_record *module,
		     uint32_t *flags);
/* Its row, or 0. */
int64_t store_find_file(struct store *store, int64_t module, const char *path);
int64_t store_file(struct store *store, const struct file_record *file, bool *is_new);

/* The row of a file that is stored without its text, or 0. */
int64_t store_find_file_without_text(struct store *store, int64_t module, const char *path);

void store_module_scanned(struct store *store, int64_t module);
/* `text` is UTF-8 without a byte order mark. */
void store_file_text(struct store *store, int64_t file, struct span text);
void store_file_no_text(struct store *store, int64_t file, const char *cause);

bool store_find_body(struct store *store, int64_t module, uint32_t token, struct body_row *found);
int64_t store_add_body(struct store *store, const struct body_record *body);
/* For a body that was added without BODY_CALLS_LISTED. */
void store_body_calls_listed(struct store *store, int64_t module, uint32_t token);
