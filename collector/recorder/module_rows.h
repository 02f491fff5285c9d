/* The rows of one process's modules and of their source files. */
#pragma once

#include "collector/placing/placer.h"
#include "collector/recorder/application.h"
#include "collector/recorder/symbols.h"
#include "common/hash.h"
#include "dotnet/names/method_name.h"
#include "store/write/code.h"

/* Fill in the fields before `rows`; the pointers are borrowed. */
struct module_rows {
	struct store *store;
	struct file_source *files;
	const struct application *application;
	const struct process_ids *ids;
	struct text_list own;
	bool drop_source;
	bool runs_nothing_precompiled;

	struct map rows; /* struct module_row, by the address of the code_module */
	size_t pdb_count;
};

struct module_row {
	struct code_module *module;
	bool identified;
	uint8_t hash[SHA256_SIZE];
	uint32_t flags;
	char *no_lines;
	struct symbols symbols;
	struct {		/* of file_row.c */
		bool is_stored; /* until module_rows_forget_ids */
		bool was_stored;
		bool is_unreadable;
		uint8_t content[SHA256_SIZE];
		enum native_use use;
	} file;

	/* Until module_rows_trim. */
	int64_t id;
	struct method_namer *namer;
	struct map documents; /* to file ids */
};

/*
 * In these, module->assembly must be set. Those that open a file do so before they write, and take
 * no id across it: see recorder_step_aside.
 */
struct method_namer *module_rows_namer(struct module_rows *rows, struct code_module *module);
/* Stores the module, as one of the build's. */
struct module_row *module_rows_get(struct module_rows *rows, struct code_module *module);
/* Stores only where its file lies. */
void module_rows_note_file(struct module_rows *rows, struct code_module *module);
/* 0 until module_rows_get has stored it. */
int64_t module_rows_id(struct module_rows *rows, struct code_module *module);
/* Stores a document of the module's PDB, with its text if it is own code. */
int64_t module_rows_file(struct module_rows *rows, struct module_row *row, uint32_t document);
/* Looks again for the text of a document that was stored without. False past the last one. */
bool module_rows_retry_file(struct module_rows *rows, struct module_row *row, uint32_t document);

void module_rows_forget_ids(struct module_rows *rows);
/* Forgets ids, PDBs and namers. Call it before placer_trim. */
void module_rows_trim(struct module_rows *rows);
void module_rows_free(struct module_rows *rows);
